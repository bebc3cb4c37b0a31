"""The model against cases worked by hand, and against one that steps through time."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from wifiadapt.config import Config
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import ACTION_S, WAKE_S
from wifiadapt.radio.types import Decision, Setting
from wifiadapt.replay.baselines import BoundedSlowdown, HifiWifi, Stock, fixed_hold
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.score import Score, corpus_scores, delay_percentiles
from wifiadapt.replay.simulation import Simulation

RADIO = Radio()
IN, OUT = True, False


def packet(time, inbound, flow=0, unicast=True):
    return time, inbound, 100, unicast, flow


def play(events, policy=None, radio=RADIO, duration_s=10):
    simulation = Simulation(policy or Stock(power_save=True), radio)
    simulation.play(events)
    return simulation.finish(duration_s)


def waited_ms(*events):
    return play(events).waiting_ms_per_s * 10


def decisions(events, policy, duration_s):
    seen = []

    def step(observation):
        decision = policy.step(observation)
        seen.append((observation.now, decision.setting))
        return decision

    play(events, SimpleNamespace(step=step, frames_sent=policy.frames_sent), duration_s=duration_s)
    return seen


def test_always_awake_costs_one():
    score = play([packet(1, IN)], Stock(power_save=False))
    assert (score.energy, score.waiting_ms_per_s, score.cost) == (1, 0, 1)


def test_a_silent_link_pays_for_beacons_and_dozing():
    assert play([]).energy == pytest.approx((0.1 + 48 * 0.003 + 9.9 * 0.01) / 10)


def test_an_inbound_packet_waits_for_the_next_dtim():
    assert waited_ms(packet(1.05, IN)) == pytest.approx(1228.8 - 1050)


def test_a_reply_cannot_wake_the_radio_and_another_flow_can():
    assert waited_ms(packet(1.05, IN), packet(1.06, OUT)) == pytest.approx(178.8)
    assert waited_ms(packet(1.05, IN), packet(1.06, OUT, flow=1)) == pytest.approx(10)


def test_group_frames_do_not_restart_the_timer():
    assert play([packet(time / 10, IN, unicast=False) for time in range(90)]) == play([])


def test_samples_at_ten_hertz_keep_the_radio_awake():
    assert waited_ms(*(packet(tick / 10, IN) for tick in range(90))) == 0


def test_a_policy_sees_a_packet_only_once_it_is_delivered():
    seen = decisions([packet(1.05, IN)], fixed_hold(RADIO, 0.25, 2), 10)
    assert [time for time, _ in seen] == pytest.approx([0, 1.2288 + 0.08])


class Scripted:
    """Switches power save at the given times."""

    def __init__(self, times):
        self.times = times

    def step(self, observation):
        later = [time for time in self.times if time > observation.now]
        return Decision(
            Setting((len(self.times) - len(later)) % 2 == 0), "", min(later, default=99)
        )


def stepped(events, switches, timer, ticks):
    """The same rules, in ticks of 0.2 ms, with a listened beacon every 1024."""
    arrivals = dict(events)
    power_save, awake_until, waiting = True, timer, set()
    awake = heard = waited = 0
    for tick in range(ticks):
        dozing = power_save and tick > awake_until
        active = False
        if tick in arrivals:
            inbound, flow = arrivals[tick]
            if dozing and (inbound or flow in waiting):
                waiting.add(flow)
            else:
                active = True
        if dozing and tick % 1024 == 0:
            heard += 1
            active |= bool(waiting)
        if tick in switches:
            power_save, active = not power_save, True
        if active:
            awake_until, waiting = tick + timer, set()
        awake += not power_save or tick < awake_until
        waited += bool(waiting)
    return (awake + 15 * heard + 0.01 * (ticks - awake)) / ticks, waited / ticks * 1000


@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_a_model_that_steps_through_time(seed):
    chance = random.Random(seed)
    ticks, timer = 100_000, chance.choice([500, 1500])
    moments = chance.sample(range(1, ticks - 2000), 66)
    switches = sorted(moments[:6])
    events = sorted((tick, (chance.random() < 0.6, chance.randrange(2))) for tick in moments[6:])
    score = play(
        [packet(tick / 5000, inbound, flow) for tick, (inbound, flow) in events],
        Scripted([tick / 5000 for tick in switches]),
        Radio(timer_s=timer / 5000),
        ticks / 5000,
    )
    energy, waiting = stepped(events, set(switches), timer, ticks)
    energy += 6 * (WAKE_S + ACTION_S) / 20
    assert (score.energy, score.waiting_ms_per_s) == pytest.approx((energy, waiting), abs=1e-6)
    assert score.toggles_per_min == 18


def test_hifi_wifi_changes_after_three_ticks_and_holds_after_a_game():
    game = [packet(tick / 1000, OUT) for tick in range(4000)]
    off = [time for time, setting in decisions(game, HifiWifi(), 60) if not setting.power_save]
    # The smoothed rate is last above 200 a second at 8 s.
    assert (off[0], off[-1]) == (6, 8 + 30 + 2)


def test_bounded_slowdown_sleeps_a_fifth_of_the_time_since_sending():
    seen = decisions([packet(1, OUT)], BoundedSlowdown(RADIO), 10)[1:]
    assert [setting.listen_beacons for _, setting in seen] == [None, 1, 2, 3, 4, 5, 6, 7, 8]
    assert seen[-1][0] == pytest.approx(1 + 8 * 0.1024 * 5)


def test_delay_percentiles_count_the_packets_that_did_not_wait():
    delays = delay_percentiles(Counter({10: 6, 80: 3, 200: 1}), inbound_packets=100)
    assert delays == {"p50": 0, "p95": 10, "p99": 80, "max": 200}


def test_a_corpus_figure_is_a_mean_over_classes():
    def scores(energy):
        return {"x": Score(energy, 0, 0, 0, 0, delay_percentiles(Counter(), 0))}

    by_file = [
        ("a/idle-1.csv", scores(0.1)),
        ("b/idle-2.csv", scores(0.3)),
        ("call-1.csv", scores(1)),
    ]
    assert corpus_scores(by_file)["x"].energy == pytest.approx(0.6)


@pytest.mark.parametrize(("busy_samples", "quiet_samples"), [(5, 25), (2, 2), (20, 100)])
def test_adding_up_the_steps_between_busy_samples_costs_what_playing_them_does(
    busy_samples, quiet_samples
):
    chance, busy, events = random.Random(1), False, []
    for tick in range(6000):
        busy ^= chance.random() < 1 / (busy_samples if busy else quiet_samples)
        events += [packet(tick / 10, IN), packet(tick / 10, not IN)] * busy
    added_up, played = (Simulation(Steered(Config(), RADIO), RADIO, each) for each in (True, False))
    for simulation in (added_up, played):
        simulation.play(events)
    assert added_up.finish(605).cost == pytest.approx(played.finish(605).cost, rel=0.01)
