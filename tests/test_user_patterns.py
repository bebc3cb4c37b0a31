"""The default policy on the traffic that users complain about, in the radio model."""

import itertools
import random
from statistics import fmean, median

import pytest
from wifiadapt.policy.controller import Controller

from wifiadapt.config import Config
from wifiadapt.policy.hardware import HARDWARE_NAMES, modelled_radio
from wifiadapt.policy.radio_loss import RadioPolicy
from wifiadapt.replay.simulation import Simulation, Watched

HOUR_S = 3600


class Run:
    """Plays (time, inbound) pairs, and keeps each inbound packet's delay and each toggle's time."""

    def __init__(self, hardware, packets, *, chatter=(), tail_s=20, **settings):
        radio = modelled_radio(hardware, dtim=2)
        self.toggles, self.wakes, self._delivered = [], [], []
        controller = Controller(RadioPolicy(Config(**settings), radio))
        simulation = Simulation(Watched(controller, self._note), radio)
        events = [(time, inbound, 100, True, 0) for time, inbound in packets]
        events = sorted(events + [(time, True, 200, False, 1) for time in chatter])
        simulation.play(events)
        self.end = events[-1][0]
        self.score = simulation.finish(self.end + tail_s)
        self._arrived = [time for time, inbound, _, unicast, _ in events if inbound and unicast]

    def _note(self, observation, decision):
        self.wakes.append(observation.now)
        self._delivered += [time for time, inbound, _ in observation.packets if inbound]
        if decision.setting.power_save != (len(self.toggles) % 2 == 0):
            self.toggles.append(observation.now)

    def delays_ms(self, since=0):
        pairs = zip(self._arrived, self._delivered, strict=True)
        return [(delivered - arrived) * 1000 for arrived, delivered in pairs if arrived >= since]

    def toggles_between(self, start, end):
        return sum(start < time < end for time in self.toggles)


def answered(times):
    return [packet for time in times for packet in ((time, True), (time + 0.001, False))]


def every(period_s, start, end):
    return [start + period_s * n for n in range(round((end - start) / period_s))]


def typing(seed, start, keys=200):
    chance = random.Random(seed)
    gaps = [
        chance.uniform(1.5, 5) if n % 25 == 0 else chance.uniform(0.1, 1) for n in range(1, keys)
    ]
    return list(itertools.accumulate(gaps, initial=start))


def idle_night():
    return [(time, False) for time in every(47, 10, 8 * HOUR_S)]


def share_waiting(delays_ms):
    return fmean(delay > 5 for delay in delays_ms)


@pytest.fixture(params=HARDWARE_NAMES)
def hardware(request):
    return request.param


@pytest.mark.parametrize("start", [0, 8 * HOUR_S])
def test_a_ping_each_second_is_served_within_a_few_pings(hardware, start):
    before = [packet for packet in idle_night() if packet[0] < start]
    run = Run(hardware, before + answered(every(1, start + 30, start + 60)))
    assert max(run.delays_ms()[5:]) == 0
    assert run.toggles_between(start + 36, run.end) == 0


@pytest.mark.parametrize("seed", range(5))
def test_typing_after_eight_idle_hours_is_served_within_a_few_keys(hardware, seed):
    delays = Run(hardware, idle_night() + answered(typing(seed, 8 * HOUR_S + 30))).delays_ms()
    assert sum(delay > 5 for delay in delays[:25]) <= 5
    assert share_waiting(delays[25:]) < 0.08


@pytest.mark.parametrize("period_s", [4.5, 5, 10, 60])
def test_a_sparse_probe_finds_the_radio_awake_which_dozes_in_between(hardware, period_s):
    chance = random.Random(0)
    times = [time + chance.uniform(0, 0.02) for time in every(period_s, 7, 7 + 100 * period_s)]
    run = Run(hardware, answered(times), tail_s=200)
    assert share_waiting(run.delays_ms()[5:]) < 0.03
    assert run.score.energy < 0.15
    assert run.wakes[-1] < run.end + period_s + 1


def test_a_probe_is_still_met_after_a_stray_packet(hardware):
    run = Run(hardware, [*answered(every(5, 7, 100)), (53.5, False)])
    assert max(run.delays_ms(since=58)) == 0


def test_a_probe_is_slept_through_when_waiting_is_cheap(hardware):
    run = Run(hardware, answered(every(5, 7, 300)), gamma=1)
    assert run.toggles_between(30, run.end) == 0
    assert median(run.delays_ms()) > 20


def test_a_mouse_is_served_through_short_pauses(hardware):
    chance, start, times, after_short_pause = random.Random(1), 5.0, [], []
    for _ in range(150):
        pause_s = chance.uniform(4, 10) if chance.random() < 0.15 else chance.uniform(0.2, 1.5)
        start += pause_s
        after_short_pause += [len(times)] * (pause_s < 2)
        times += every(0.01, start, start + chance.uniform(0.3, 2))
        start = times[-1]
    run = Run(hardware, [(time, True) for time in times])
    delays = run.delays_ms()
    assert share_waiting([delays[first] for first in after_short_pause]) < 0.2
    assert share_waiting(delays) < 0.02
    assert run.score.energy < 0.9


@pytest.mark.parametrize(
    "stream",
    [
        [(time, True) for time in every(0.008, 10, 130)],
        answered(every(1 / 60, 10, 130)),
        answered(every(0.001, 10, 70)),
        answered(every(0.1, 10, 130)),
    ],
    ids=["audio", "game", "download", "counters"],
)
def test_a_stream_meets_no_toggle_or_delay_and_is_rarely_looked_at(hardware, stream):
    run = Run(hardware, stream)
    assert run.toggles_between(11, run.end) == 0
    assert max(run.delays_ms(since=11)) == 0
    assert sum(30 < time < run.end for time in run.wakes) <= 0.55 * (run.end - 30)


def test_a_call_stays_awake_through_its_silences(hardware):
    chance, start, times = random.Random(2), 5.0, []
    while start < 300:
        times += every(0.02, start, start + chance.uniform(1, 4))
        start = times[-1] + chance.uniform(0.15, 0.6)
    run = Run(hardware, answered(times))
    assert run.toggles_between(15, run.end) == 0
    assert share_waiting(run.delays_ms(since=15)) < 0.002


@pytest.mark.parametrize("gamma", [30, 10_000])
@pytest.mark.parametrize("gap_s", [0.01, 1, 2.5, 5, 7])
def test_the_radio_dozes_within_ten_seconds_of_the_last_packet(hardware, gap_s, gamma):
    run = Run(hardware, answered(every(gap_s, 5, 125)), tail_s=600, gamma=gamma)
    assert len(run.toggles) % 2 == 0
    assert run.wakes[-1] < run.end + 8


def test_chatter_wakes_neither_the_radio_nor_the_service(hardware):
    run = Run(hardware, [], chatter=every(0.3, 1, HOUR_S))
    assert run.wakes == [0]
    assert run.score.energy < 0.045


def test_an_idle_night_costs_about_what_dozing_does(hardware):
    run = Run(hardware, idle_night(), chatter=every(1.5, 1, 8 * HOUR_S))
    assert run.score.energy < 0.03
    assert run.score.wakes_per_s < 0.05
    assert run.toggles_between(600, run.end) == 0
