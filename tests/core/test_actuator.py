"""How plans are carried out: the means, the frames and the caps."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.patterns import LAPTOP, PI, PLAIN_PI, Run, acknowledged, answered, every, received, sent
from wifiadapt.policy.types import Plan
from wifiadapt.radio.limits import FRAMES_PER_SECOND, LISTEN_CHANGES_PER_MINUTE, TOGGLES_PER_MINUTE
from wifiadapt.radio.types import Means
from wifiadapt.replay.baselines import FixedHold

FRAMELESS = replace(LAPTOP, frames=False)
RADIOS = [LAPTOP, PI, PLAIN_PI, FRAMELESS, replace(PI, frames=False)]


class Scripted(FixedHold):
    """After each packet the next shape: a hold, and windows as times since that packet."""

    def __init__(self, shapes):
        super().__init__(0, 1)
        self._shapes, self._heard = shapes, 0

    def step(self, observation):
        if observation.packets:
            last = observation.packets[-1][0]
            hold_s, windows = self._shapes[self._heard % len(self._shapes)]
            self._heard += 1
            windows = [(last + start, last + end) for start, end in windows]
            self._plan = Plan("", hold_s, windows, 1 + self._heard % 2, heeds_packets=True)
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
        (PI, 1.5, {Means.FRAMES}),
        (PI, 8, {Means.FRAMES}),
        (PI, 90, {Means.FIRMWARE}),
    ],
)
def test_a_hold_takes_the_cheapest_means_and_ends_on_time(radio, hold_s, means):
    run = follow(radio, sent([5]) + received([5 + hold_s - 0.04]), (hold_s, []))
    assert means_of(run) == means
    assert run.delays_ms() == [0]
    assert run.awake_after_s == pytest.approx(hold_s, abs=0.11)


@pytest.mark.parametrize("radio", RADIOS)
def test_a_window_is_awake_and_the_time_before_it_is_not(radio):
    def delay_ms(time):
        shapes = (0.1, [(6, 6.5)]), (0.1, [])
        return follow(radio, sent([5]) + received([time]), *shapes).delays_ms()[0]

    assert delay_ms(11.01) == delay_ms(11.45) == 0
    assert delay_ms(10.9) > 0


def test_a_hold_is_one_train_with_a_frame_for_each_timer_and_no_step_between():
    run = follow(LAPTOP, sent([5]), (1, []))
    assert [b - a for a, b in pairwise(run.frames)] == pytest.approx([0.09] * 9)
    assert 5 < run.frames[0] < 5.1
    assert sum(5.05 <= time < 20 for time, _ in run.decisions) == 1


def test_a_packet_ends_the_train():
    run = follow(LAPTOP, sent([5, 5.5]), (8, []), (0.1, []))
    assert max(run.frames) < 5.5


@pytest.mark.parametrize("radio", [LAPTOP, PI])
def test_a_download_leaves_the_switch_alone_with_under_six_wakes_a_second(radio):
    run = follow(radio, answered(every(0.002, 5, 65), size=1500), (2, []))
    assert not run.changes("dozes")
    assert run.score.wakes_per_s * (run.end + 100) < 6 * 60


@pytest.mark.parametrize("gamma", [1, 30, 100])
def test_a_light_upload_lets_the_radio_doze(gamma):
    bursts = [start + 0.001 * n for start in every(0.5, 1, 300) for n in range(20)]
    run = Run(LAPTOP, acknowledged(bursts, size=1400), gamma=gamma, tail_s=1)
    assert run.score.energy < 0.124 / 0.5 + 0.02 + 0.03  # stock's time awake and its polls


def intervals(edges):
    edges = sorted(edges)
    return list(zip(edges[::2], edges[1::2], strict=False))


spans = st.lists(st.floats(0.1, 3), max_size=6, unique=True).map(intervals)
shapes = st.lists(
    st.tuples(st.sampled_from([0.01, 0.1, 0.19, 0.5, 1.2, 3, 20]), spans),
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
    assert most_within(run.changes("listen_beacons"), 60) <= LISTEN_CHANGES_PER_MINUTE
    assert not run.changes("timer_ms")
    assert not (radio.firmware_switch and run.changes("power_save"))
    assert all(decision.step_at > time for time, decision in run.decisions)
    assert run.awake_after_s < 65
    assert all(time < run.end + 25 for time in run.frames)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(RADIOS), st.floats(0.15, 10), st.lists(st.floats(0.1, 1), max_size=60))
def test_no_packet_within_a_hold_waits(radio, hold_s, shares):
    # Not in its last few hundredths of a second, nor within a burst, which is looked at lazily.
    times = accumulate((max(share * (hold_s - 0.04), 0.105) for share in shares), initial=5)
    run = follow(radio, sent([4.99]) + received(times), (hold_s, []))
    assert max(run.delays_ms()) == 0
