"""How plans are carried out: the means, the frames and the caps."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.patterns import LAPTOP, PI, PLAIN_PI, Run, answered, every, received, sent
from wifiadapt.core.actuator import Actuator
from wifiadapt.policy.types import Plan
from wifiadapt.radio.limits import FRAMES_PER_SECOND, LISTEN_CHANGES_PER_MINUTE, TOGGLES_PER_MINUTE
from wifiadapt.radio.types import NEVER, Means, Observation, Setting
from wifiadapt.replay.baselines import FixedHold

FRAMELESS = replace(LAPTOP, frames=False)
RADIOS = [LAPTOP, PI, PLAIN_PI, FRAMELESS, replace(PI, frames=False)]


class Scripted(FixedHold):
    """After each packet the next shape: a hold, then windows and glances as times since it."""

    def __init__(self, shapes):
        super().__init__(0, 1)
        self._shapes, self._heard = shapes, 0

    def step(self, observation):
        if observation.packets:
            last = observation.packets[-1][0]
            hold_s, *later = self._shapes[self._heard % len(self._shapes)]
            self._heard += 1
            windows, glances = ([(last + a, last + b) for a, b in each] for each in later)
            self._plan = Plan("", hold_s, windows, 1, heeds_packets=True, glances=glances)
        return self._plan


def follow(radio, packets, *shapes):
    return Run(radio, packets, policy=lambda config, radio: Scripted(shapes), tail_s=100)


def means_of(run):
    return {decision.means for _, decision in run.decisions} - {None, Means.TIMER}


def most_within(times, period_s):
    return max(
        (bisect_right(times, time + period_s) - at for at, time in enumerate(times)), default=0
    )


@pytest.mark.parametrize(
    ("radio", "hold_s", "means"),
    [
        (LAPTOP, 0.1, set()),
        (LAPTOP, 8, {Means.FRAMES}),
        (LAPTOP, 30, {Means.SWITCH}),
        (FRAMELESS, 0.5, {Means.SWITCH}),
        (PLAIN_PI, 2, set()),
        (PI, 1.5, set()),
        (PI, 8, {Means.FRAMES}),
        (PI, 90, {Means.FIRMWARE}),
    ],
)
def test_a_hold_takes_the_cheapest_means_and_ends_on_time(radio, hold_s, means):
    run = follow(radio, sent([5]) + received([5 + hold_s - 0.04]), (hold_s, [], []))
    assert means_of(run) == means
    assert run.delays_ms() == [0]
    assert run.awake_after_s == pytest.approx(hold_s, abs=0.11)


def test_a_hold_takes_one_frame_for_each_timer():
    gaps = [b - a for a, b in pairwise([5, *follow(LAPTOP, sent([5]), (1, [], [])).frames])]
    assert gaps == pytest.approx([0.09] * 10)


@pytest.mark.parametrize("radio", RADIOS)
def test_a_window_is_awake_and_the_time_before_it_is_not(radio):
    def delay_ms(time):
        shapes = (0.1, [(6, 6.5)], []), (0.1, [], [])
        return follow(radio, sent([5]) + received([time]), *shapes).delays_ms()[0]

    assert delay_ms(11.01) == delay_ms(11.45) == 0
    assert delay_ms(10.9) > 0


def test_glances_are_awake_half_the_time():
    run = follow(LAPTOP, sent([5]), (0.1, [], [(0.1, 2.05)]))
    assert run.frames == pytest.approx(every(0.2, 5.2, 7.2))


def test_a_long_timer_is_cut_short_when_the_next_burst_needs_none():
    run = follow(PI, sent([5, 5.01, 10]), *[(2, [], [])] * 2, (0.1, [], []))
    assert run.awake_after_s == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("frames", "before_ms", "hold_s", "after_ms"),
    [(True, 100, 1, 100), (True, 1000, 0.1, 100), (False, 100, 1, 1000), (False, 1000, 0.1, 1000)],
)
def test_the_last_write_is_kept_for_the_timer_that_is_safe_to_be_left_with(
    frames, before_ms, hold_s, after_ms
):
    actuator = Actuator(replace(PI, frames=frames), Setting(True, before_ms, 2), 0)
    for _ in range(LISTEN_CHANGES_PER_MINUTE - 1):
        actuator.tunings.spend(0)
    actuator.observe(Observation(5.095, sent([5])))
    decision = actuator.follow(Plan("", hold_s, heeds_packets=True), 5.095, may_switch=True)
    assert decision.setting.timer_ms == after_ms


def test_a_download_takes_the_switch_and_gives_it_back():
    download = answered(every(0.002, 5, 25), size=1500)
    off_at, on_at = Run(LAPTOP, download).changes("power_save")
    assert 7 <= off_at < 8
    assert 25 < on_at < 27
    assert not Run(PI, download).changes("dozes")


def test_the_switch_is_left_alone_when_it_may_not_be_used():
    actuator = Actuator(LAPTOP, Setting(power_save=True), 0)
    actuator.observe(Observation(1.09, sent([1])))
    decision = actuator.follow(Plan("", NEVER), 1.09, may_switch=False)
    assert (decision.setting.power_save, decision.frame) == (True, True)
    assert not actuator.follow(Plan("", NEVER), 62, may_switch=False).frame


def intervals(edges):
    edges = sorted(edges)
    return list(zip(edges[::2], edges[1::2], strict=False))


spans = st.lists(st.floats(0.1, 3), max_size=6, unique=True).map(intervals)
shapes = st.lists(
    st.tuples(st.sampled_from([0.01, 0.1, 0.19, 0.5, 1.2, 3, 20]), spans, spans),
    min_size=1,
    max_size=5,
)
gaps = st.lists(st.floats(0.001, 0.3) | st.floats(0.3, 4), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=60, phases=[Phase.generate])
@given(st.sampled_from(RADIOS), shapes, gaps)
def test_any_plans_stay_within_the_caps_and_end_in_a_doze(radio, shapes, gaps):
    run = follow(radio, received(accumulate(gaps * (120 // len(gaps)))), *shapes)
    assert most_within(run.frames, 1) <= FRAMES_PER_SECOND
    assert most_within(run.changes("dozes"), 60) <= TOGGLES_PER_MINUTE
    assert most_within(run.changes("timer_ms"), 60) <= LISTEN_CHANGES_PER_MINUTE
    assert not (radio.firmware_switch and run.changes("power_save"))
    assert all(decision.wake_at > time for time, decision in run.decisions)
    assert run.awake_after_s < 65
    assert all(time < run.end + 25 for time in run.frames)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(RADIOS), st.floats(0.15, 10), st.lists(st.floats(0.1, 1), max_size=60))
def test_no_packet_within_a_hold_waits(radio, hold_s, shares):
    # Not in its last few hundredths of a second, nor within a burst, which is looked at lazily.
    times = accumulate((max(share * (hold_s - 0.04), 0.105) for share in shares), initial=5)
    run = follow(radio, sent([4.99]) + received(times), (hold_s, [], []))
    assert max(run.delays_ms()) == 0
