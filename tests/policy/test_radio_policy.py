"""The default policy's losses, and its promises to the service."""

import math
import pickle
import random
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.patterns import LAPTOP, PI, PLAIN_PI, answered, every, received, sent
from wifiadapt.config import Config
from wifiadapt.policy.forecast.contexts import FORECASTERS
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.radio_loss import RadioPolicy
from wifiadapt.radio.types import NEVER, Observation

PI = PI.with_short_timer(0.1)


def hear(policy, packets):
    """One step for each packet. Returns the last plan."""
    for packet in sorted(packets):
        time, last = packet[0], policy._last_packet
        plan = policy.step(Observation(max(last, time - 0.3, policy._planned_at)))
        dozed = time > last + plan.hold_s and not awake_at(plan, time)
        plan = policy.step(Observation(time, [packet], waits={time: 0.2048} if dozed else {}))
    return plan


def last_losses(policy, packets):
    rounds = []
    policy.on_round = lambda *round_: rounds.append(round_)
    hear(policy, packets)
    _, labels, losses, _, _ = rounds[-1]
    return dict(zip(labels, losses, strict=True))


def awake_at(plan, time):
    return any(start < time < end for start, end in plan.windows)


def probed(radio=LAPTOP):
    """A policy that has heard a probe each 15 s, and expects the next at 300 s."""
    policy = RadioPolicy(Config(), radio)
    policy.interrupt("home")
    hear(policy, answered(every(15, 0, 300)))
    return policy


def test_a_loss_is_time_awake_with_its_frames_or_else_the_wait():
    wait_s, frames = 30 * 0.2048 / 2, 1 + 0.01 / 0.09

    def losses(inbound):
        fitted = Fitted(blur=0.03, nats_per_wait=wait_s)
        policy = RadioPolicy(Config(hold_times_ms=[100, 500, 4000]), LAPTOP, fitted)
        by_label = last_losses(policy, [(0, False, 60), (2, inbound, 60)])
        return [by_label[label] for label in ("0.1 s", "0.5 s", "4 s")]

    assert losses(False) == pytest.approx([0, 0.4 * frames, 1.9 * frames], abs=0.12)
    assert losses(True) == pytest.approx([wait_s, wait_s + 0.4 * frames, 1.9 * frames], abs=0.12)


def test_a_hold_that_only_just_covers_a_silence_pays_part_of_the_wait():
    policy = RadioPolicy(Config(hold_times_ms=[100, 1050, 4000]), LAPTOP)
    losses = last_losses(policy, received([0, 1]))
    assert losses["4 s"] + 0.2 < losses["1.05 s"] < losses["0.1 s"]


def test_a_packet_that_an_appointment_meets_charges_the_holds_and_no_forecaster():
    losses = last_losses(probed(), received([300]))
    assert max(losses[name] for name in FORECASTERS) < 0.2 * losses["0.1 s"]


def test_an_appointment_is_made_only_where_the_wait_is_worth_its_window():
    def booked(gamma, jitter_s):
        probes = answered(every(15, 0, 600, jitter_s))
        return bool(hear(RadioPolicy(Config(gamma=gamma), LAPTOP), probes).windows)

    assert [booked(6, 0), booked(6, 0.3), booked(30, 0.3)] == [True, False, True]


def test_a_packet_that_an_appointment_meets_teaches_no_hold():
    plan = hear(RadioPolicy(Config(), LAPTOP), received(every(1, 0, 300)))
    assert plan.hold_s == 0.1
    assert sum(end - start for start, end in plan.windows) < 0.2


@pytest.mark.parametrize(
    ("radio", "holds"),
    [
        (LAPTOP, ["0.1 s", "0.5 s", "4 s"]),
        (PLAIN_PI, ["2 s", "4 s"]),
        (PI, ["0.1 s", "0.5 s", "4 s"]),
    ],
)
def test_holds_that_the_radio_cannot_tell_apart_are_one_expert(radio, holds):
    belief = RadioPolicy(Config(hold_times_ms=[4000, 50, 100, 500]), radio).belief()
    assert [label for label, _ in belief.experts] == [*FORECASTERS, *holds]


@pytest.mark.parametrize(("skip_dtim", "slowest"), [(False, 2), (True, 5)])
def test_polling_is_quick_only_while_inbound_packets_meet_a_dozing_radio(skip_dtim, slowest):
    policy = RadioPolicy(Config(polling_times_ms=[100, 200, 500], skip_dtim=skip_dtim), PI)
    assert hear(policy, received([n * n for n in range(10, 20)])).listen_beacons == 1
    assert hear(policy, sent([n * 900 for n in range(1, 9)])).listen_beacons == slowest
    assert policy.belief().requested_polling_ms == slowest * 100


def test_a_larger_gamma_holds_longer():
    chance = random.Random(0)
    packets = received(accumulate(chance.paretovariate(0.8) / 8 for _ in range(300)))
    short, usual, long = (
        hear(RadioPolicy(Config(gamma=gamma), LAPTOP), packets).hold_s for gamma in (0.3, 30, 3000)
    )
    assert short == 0.1 < usual < 8 < long


@pytest.mark.parametrize("gamma", [0.01, 30, 10_000])
def test_a_single_hold_and_polling_time_are_what_is_played(gamma):
    policy = RadioPolicy(Config(gamma=gamma, hold_times_ms=[500], polling_times_ms=[200]), PI)
    chance = random.Random(0)
    for time in accumulate(chance.expovariate(0.5) for _ in range(100)):
        plan = hear(policy, received([time]))
        assert (plan.hold_s, plan.listen_beacons) == (0.5, 2)


def restless(policy, start, spells):
    """Spells of inbound packets at random, and of outbound ones, so that the best hold changes."""
    chance, time = random.Random(1), start
    for spell in range(spells):
        for _ in range(6):
            time += chance.uniform(5, 9) if spell % 2 else chance.uniform(0.3, 0.7)
            hear(policy, [(time, not spell % 2, 100)])


def test_the_switching_rate_is_learned_and_as_quickly_after_a_long_steady_time():
    def alphas(steady_rounds):
        policy = RadioPolicy(Config(), LAPTOP)
        hear(policy, sent(range(0, 9 * steady_rounds, 9)))
        steady = policy.belief().alpha
        restless(policy, 9 * steady_rounds, spells=20)
        return steady, policy.belief().alpha

    steady, changing = alphas(5000)
    assert changing > 1.15 * steady
    assert changing == pytest.approx(alphas(300)[1], rel=0.2)


def test_a_context_is_relearned_after_a_long_steady_time():
    policy, chance = RadioPolicy(Config(), LAPTOP), random.Random(0)
    # Two kinds of burst swap their parts, so no single hold can take over.
    starts = list(accumulate(chance.uniform(30, 90) for _ in range(2300)))
    for index, start in enumerate(starts):
        asks, tells = (500, 60) if index < 2000 else (60, 500)
        reply = received([start + chance.uniform(0.2, 1)], size=chance.randint(99, 999))
        hear(policy, sent([start], asks) + reply + sent([start + 15], tells))
    for size, time in ((500, starts[-1] + 60), (60, starts[-1] + 90)):
        plan = hear(policy, sent([time], size))
        assert (plan.hold_s > 0.6 or awake_at(plan, time + 0.6)) == (size == 60)


def test_nothing_is_learned_across_an_interruption_or_from_an_overflow():
    policy = RadioPolicy(Config(), LAPTOP)
    policy.on_round = lambda *round_: pytest.fail("a round")
    hear(policy, received([1]))
    policy.interrupt("")
    hear(policy, received([2]))
    policy.step(Observation(4, received([3, 4]), overflowed=True))


def test_status_names_a_regular_sender_until_it_has_stopped():
    policy = probed()
    assert policy.belief().expects == "waking each 15 s for a regular sender"
    plan, turns = policy.step(Observation(290)), 0
    while plan.ask_at < NEVER:
        turns += 1
        assert awake_at(plan, 285 + 15 * turns)
        plan = policy.step(Observation(plan.ask_at))
    assert turns == 3
    assert policy.belief().expects is None
    assert not awake_at(plan, 345)


@pytest.mark.parametrize("back_at", [295, 325])
def test_appointments_survive_a_reconnect_to_the_same_network_only(back_at):
    for network, kept in (("home", True), ("cafe", False)):
        policy = probed()
        weights = policy.belief().experts
        policy.interrupt(network)
        assert awake_at(policy.step(Observation(back_at)), back_at + 5) == kept
        assert policy.belief().experts == weights


def test_another_network_starts_without_the_contexts_of_the_last():
    chance = random.Random(0)
    asked = list(accumulate(chance.uniform(30, 90) for _ in range(200)))
    replies = [
        (time + 0.1 + chance.expovariate(2), True, chance.randint(99, 999)) for time in asked
    ]
    for network, told_apart in (("", True), ("cafe", False)):
        policy = RadioPolicy(Config(), LAPTOP)
        hear(policy, sent(asked, 500) + replies + sent([time + 15 for time in asked], 60))
        policy.interrupt(network)
        request, other = (hear(deepcopy(policy), sent([20_000], size)) for size in (500, 60))
        assert (request != other) == told_apart


def test_a_sender_is_followed_through_other_traffic():
    policy = probed()
    hear(policy, answered(every(15, 300, 360)) + sent(every(0.05, 290, 350), size=1500))
    assert awake_at(policy.step(Observation(355)), 360)


def test_a_large_gamma_remembers_a_rare_wait():
    policy, chance = RadioPolicy(Config(gamma=10_000), LAPTOP), random.Random(0)
    hear(policy, received([chance.uniform(0, 200) for _ in range(20)], size=90) + sent(range(200)))
    assert hear(policy, sent(range(200, 2000))).hold_s > 0.9


@pytest.mark.parametrize(
    ("config", "radio", "same_experts"),
    [
        (Config(gamma=100, on_mains="adapt"), PI, True),
        (Config(), replace(PI, dtim=1), True),
        (Config(), replace(PI, frames=False), True),
        (Config(hold_times_ms=[100, 700]), PI, False),
    ],
)
def test_a_retune_keeps_the_weights_of_the_same_experts_and_any_appointments(
    config, radio, same_experts
):
    policy = probed(PI)
    before = policy.belief()
    policy.retune(config, radio)
    assert (policy.belief()[:2] == before[:2]) == same_experts
    assert awake_at(policy.step(Observation(290)), 300)


def test_a_new_gamma_acts_on_what_was_learned_before():
    policy = probed()
    policy.retune(Config(gamma=0.01), LAPTOP)
    assert not awake_at(policy.step(Observation(290)), 300)


def test_reading_a_belief_changes_nothing():
    read, chance = probed(), random.Random(0)
    unread = deepcopy(read)
    for time in accumulate((chance.expovariate(1) for _ in range(100)), initial=290):
        packets = [(time, chance.random() < 0.5, chance.choice([60, 100]))]
        read.belief()
        assert hear(read, packets) == hear(unread, packets)


def test_memory_is_bounded_whatever_the_traffic():
    policy, chance, time, sizes = RadioPolicy(Config(), PI), random.Random(0), 0.0, []
    for _ in range(3):
        for _ in range(4000):
            time += chance.lognormvariate(0, 1)
            hear(policy, [(time, chance.random() < 0.7, chance.randrange(60_000))])
        sizes.append(len(pickle.dumps(policy)))
    assert sizes[-1] < min(1.1 * sizes[0], 2e6)


times_ms = st.lists(st.floats(10, 60_000), min_size=1, max_size=6)
steps = st.tuples(
    st.floats(0, 6) | st.floats(0, 1e7) | st.just(2),
    st.sampled_from(["nothing", "in", "in", "out", "overflow", "interrupt"]),
)


@settings(derandomize=True, deadline=None)
@given(
    st.builds(
        Config,
        gamma=st.floats(0.01, 10_000),
        hold_times_ms=times_ms,
        polling_times_ms=times_ms,
        skip_dtim=st.booleans(),
    ),
    st.sampled_from([LAPTOP, PI, PLAIN_PI, replace(LAPTOP, frames=False)]),
    st.lists(steps, max_size=40),
)
def test_any_settings_and_traffic_give_sound_plans(config, radio, history):
    policy, now = RadioPolicy(config, radio), 0.0
    least_s = radio.timer_s
    shortest_s, longest_s = (max(end(config.hold_times_ms) / 1000, least_s) for end in (min, max))
    for elapsed_s, event in history:
        now += elapsed_s
        if event == "interrupt":
            policy.interrupt("")
        packets = [] if event in ("nothing", "interrupt") else [(now, event != "out", 60)]
        plan = policy.step(Observation(now, packets, overflowed=event == "overflow"))
        assert plan.ask_at > now
        assert shortest_s <= plan.hold_s <= (longest_s if config.gamma <= 100 else math.inf)
        assert plan.listen_beacons in radio.reachable_beacons(config.skip_dtim)
        assert list(plan.windows) == sorted(plan.windows)
    assert sum(weight for _, weight in policy.belief().experts) == pytest.approx(1)
    silent = policy.step(Observation(now + 10_000))
    assert silent.ask_at == NEVER
