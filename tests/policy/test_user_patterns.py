"""The default policy on the traffic that users complain about, in the radio model."""

import random
from dataclasses import replace
from statistics import fmean, median

import pytest

from tests.patterns import (
    HOUR_S,
    LAPTOP,
    PI,
    PLAIN_PI,
    Run,
    acknowledged,
    answered,
    at_random,
    every,
    idle_night,
    received,
    sent,
    typing,
)


@pytest.fixture(params=[LAPTOP, PI], ids=["switch", "brcmfmac"])
def radio(request):
    return request.param


@pytest.mark.parametrize("start", [0, 8 * HOUR_S])
def test_a_ping_each_second_is_served_within_a_few_pings(radio, start):
    before = [packet for packet in idle_night() if packet[0] < start]
    run = Run(radio, before + answered(every(1, start + 30, start + 90)))
    assert max(run.delays_ms()[5:]) == 0
    assert not run.changes("dozes")


@pytest.mark.parametrize("seed", range(5))
def test_typing_after_eight_idle_hours_is_served_within_a_few_keys(radio, seed):
    run = Run(radio, idle_night() + answered(typing(seed, 8 * HOUR_S + 30)))
    assert sum(delay > 5 for delay in run.delays_ms()[:25]) <= 5
    assert fmean(delay > 5 for delay in run.delays_ms()[25:]) < 0.08
    assert not run.changes("dozes")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("quick", [True, False], ids=["quick with pauses", "slow"])
def test_long_typing_leaves_no_gaps_between_keys(quick, seed):
    chance, times = random.Random(seed), [5.0]
    while times[-1] < 600:
        pause_s = chance.uniform(1, 4) if quick else chance.uniform(0.3, 1.8)
        key_s = chance.lognormvariate(-1.6, 0.5)
        times.append(times[-1] + (key_s if quick and chance.random() > 0.06 else pause_s))
    delays = Run(LAPTOP, answered(times)).delays_ms(since=90)
    assert sum(delay > 5 for delay in delays) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_a_poll_too_quick_and_loose_for_appointments_is_held_for(seed):
    chance = random.Random(seed)
    run = Run(LAPTOP, answered([3 + n + chance.uniform(-0.3, 0.3) for n in range(1500)]))
    assert run.share_waiting(since=30) < 0.003


def test_typing_with_chaff_never_takes_the_switch(radio):
    spells = [every(0.02, start, start + 25) for start in (5, 33, 70)]
    run = Run(radio, answered([time for spell in spells for time in spell], size=126))
    assert not run.changes("dozes")
    assert run.share_waiting() < 0.01


def test_a_mouse_is_served_through_short_pauses(radio):
    chance, start, times, after_short_pause = random.Random(1), 5.0, [], []
    for _ in range(150):
        pause_s = chance.uniform(4, 10) if chance.random() < 0.15 else chance.uniform(0.2, 1.5)
        start += pause_s
        after_short_pause += [len(times)] * (pause_s < 2)
        times += every(0.01, start, start + chance.uniform(0.3, 2))
        start = times[-1]
    run = Run(radio, received(times))
    delays = run.delays_ms()
    assert fmean(delays[first] > 5 for first in after_short_pause) < 0.2
    assert run.share_waiting() < 0.02
    assert run.score.energy < 0.9


def test_a_call_stays_awake_through_its_silences(radio):
    chance, start, times = random.Random(2), 5.0, []
    while start < 300:
        times += every(0.02, start, start + chance.uniform(1, 4))
        start = times[-1] + chance.uniform(0.15, 0.6)
    run = Run(radio, answered(times))
    assert not run.changes("dozes")
    assert run.share_waiting(since=15) < 0.002


@pytest.mark.parametrize(
    "stream",
    [
        received(every(0.008, 10, 130), size=1000),
        answered(every(1 / 60, 10, 130), size=400),
        answered(every(0.001, 10, 70), size=1500),
        answered(every(0.1, 10, 130), size=9000),
    ],
    ids=["audio", "game", "download", "counters"],
)
def test_a_stream_meets_no_delay_and_is_rarely_looked_at(radio, stream):
    run = Run(radio, stream)
    assert not run.changes("dozes")
    assert max(run.delays_ms(since=11)) == 0
    assert run.score.wakes_per_s * (run.end + 20) < 6 * (run.end - 10)


@pytest.mark.parametrize("period_s", [1.3, 3.2, 10, 60, 240])
def test_a_probe_finds_the_radio_awake_which_dozes_in_between(radio, period_s):
    run = Run(radio, answered(every(period_s, 7, 7 + 100 * period_s, jitter_s=0.01)))
    assert max(run.delays_ms()[5:]) == 0
    assert run.score.energy < 0.04 + 0.3 / period_s


@pytest.mark.parametrize("period_s", [1.1, 2, 5, 30])
def test_an_unpunctual_poll_is_met(radio, period_s):
    run = Run(radio, answered(every(period_s, 7, 7 + 200 * period_s, jitter_s=0.3)))
    assert run.share_waiting(since=20 * period_s) < 0.03
    assert run.score.energy < 0.04 + 1.2 / period_s


@pytest.mark.parametrize("periods_s", [(3, 7), (4, 4), (5, 7.3), (2, 31)])
def test_probes_that_share_a_size_are_met_among_stray_traffic(radio, periods_s):
    first, second = periods_s
    probes = every(first, 1, 600, jitter_s=0.002) + every(second, 2.4, 600, jitter_s=0.002)
    run = Run(radio, answered(probes) + sent(at_random(7, 600)))
    assert run.share_waiting(since=100) < 0.05
    assert run.score.energy < 0.09 + 0.2 * (1 / first + 1 / second)


def test_a_scrape_is_met_beside_telemetry_whatever_its_size(radio):
    chance = random.Random(3)
    scrapes = [(time, True, chance.randint(200, 400)) for time in every(12, 3, 1200, 0.005)]
    run = Run(radio, scrapes + acknowledged(every(7.01, 1, 1200)))
    assert run.score.waiting_ms_per_s < 0.5
    assert run.score.energy < 0.08


def test_heartbeats_do_not_keep_the_radio_awake(radio):
    run = Run(radio, sent(every(2.5, 1, 900, 0.005)) + received(every(2.5, 2.1, 900, 0.005)))
    assert run.score.waiting_ms_per_s < 1
    assert run.score.energy < 0.18


def test_slow_replies_are_met_beside_a_sensor(radio):
    requests = acknowledged(at_random(25, 1800), after_s=0.8, reply_size=900)
    run = Run(radio, requests + acknowledged(every(1.2, 1, 1800)))
    assert run.score.waiting_ms_per_s < 1
    assert run.score.energy < 0.2


def test_a_hold_follows_only_the_kind_of_burst_that_is_answered(radio):
    chance = random.Random(4)
    asked = at_random(20, 2000, seed=1)
    replies = received([time + chance.uniform(0.15, 0.7) for time in asked], size=700)
    run = Run(radio, sent(asked, size=500) + replies + sent(at_random(2, 2000), size=60))
    assert run.share_waiting(since=400) < 0.35
    assert run.score.energy < 0.15


@pytest.mark.parametrize(
    "radio",
    [
        PLAIN_PI,
        replace(PLAIN_PI, timer_s=0.2),
        replace(PI, frames=False),
        replace(LAPTOP, frames=False),
    ],
)
def test_radios_with_fewer_means_meet_probes_and_typing(radio):
    probed = Run(radio, answered(every(15, 7, 1500)))
    assert probed.share_waiting(since=100) == 0
    assert probed.score.energy < 0.07 + radio.timer_s / 15
    assert Run(radio, answered(typing(0, 5))).share_waiting() < 0.08


def test_a_probe_is_slept_through_when_waiting_is_cheap(radio):
    run = Run(radio, answered(every(5, 7, 300)), gamma=0.3)
    assert not run.frames
    assert median(run.delays_ms()) > 20


@pytest.mark.parametrize(
    "packets",
    [
        answered(typing(1, 5, keys=600, pause_s=(10, 40))),
        acknowledged(every(1, 1, 1800)) + answered(at_random(30, 1800)),
    ],
    ids=["typing with pauses", "buttons beside status"],
)
def test_a_large_gamma_is_obeyed(radio, packets):
    usual, patient = (Run(radio, packets, gamma=gamma).score for gamma in (30, 10_000))
    assert usual.waiting_ms_per_s > 1
    assert patient.waiting_ms_per_s < 0.2
    assert patient.energy < 1.05


def test_a_large_gamma_sends_few_frames_through_long_silences():
    run = Run(LAPTOP, answered(at_random(300, 5 * HOUR_S)), gamma=3000)
    assert run.score.frames_per_min < 30


def test_a_large_gamma_still_dozes_where_no_packet_ever_waits(radio):
    assert Run(radio, acknowledged(every(60, 1, 12 * HOUR_S)), gamma=3000).score.energy < 0.25


@pytest.mark.parametrize("gap_s", [0.01, 0.3, 1, 2.5, 5, 7])
def test_the_radio_is_left_in_peace_once_traffic_stops(radio, gap_s):
    run = Run(radio, answered(every(gap_s, 5, 125)), tail_s=600)
    assert run.awake_after_s < 9
    # A regular sender is given three turns.
    assert all(time < run.end + max(9, 3 * gap_s + 1) for time in run.frames)
    assert sum(time > run.end + 30 for time in run.wakes) < 0.05 * 570


@pytest.mark.parametrize("radio", [LAPTOP, PI, PLAIN_PI, replace(LAPTOP, dtim=10)])
@pytest.mark.parametrize("seed", range(6))
def test_the_radio_dozes_within_ten_seconds_of_the_last_key(radio, seed):
    run = Run(radio, answered(typing(seed, 5, keys=500)), tail_s=600)
    assert run.awake_after_s < 10


def test_chatter_wakes_neither_the_radio_nor_the_service(radio):
    run = Run(radio, [], chatter=every(0.3, 1, HOUR_S))
    assert not run.frames
    assert run.score.wakes_per_s < 0.05
    assert run.score.energy < 0.045


def test_an_idle_night_costs_about_what_dozing_does(radio):
    run = Run(radio, idle_night(), chatter=every(1.5, 1, 8 * HOUR_S))
    assert run.score.energy < 0.03
    assert run.score.wakes_per_s < 0.08
    assert not [time for time in run.frames if time > HOUR_S]
