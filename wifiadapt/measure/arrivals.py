"""What arrival times show of a radio.

A packet that met a dozing radio arrives just after a beacon, and any other at any phase.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wifiadapt.radio.hardware import USUAL_BEACON_S

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The clocks of a station and its access point may each be 100 ppm out.
_DRIFT = 2e-4
# Fetching takes from one to ten milliseconds after the beacon.
_SPREAD_S = 0.008
# The rest found the radio awake for a cause that we cannot see, such as a scan.
ON_BEACON = 0.9
SCATTERED = 0.55
# Regular senders can fall on a grid by chance, but give few different intervals.
_DIFFERENT_INTERVALS = 14
_LONGEST_POLL_BEACONS = 10
_STRAY = 0.04
# Linux rounds a sender's long timers, ping's among them, to steps that are five beacons.
_LINUX_STEP = 5
_NEIGHBOURS = 6

TIMERS_S = np.geomspace(0.01, 4, 150)


class Beacons(NamedTuple):
    """When an access point's beacons bring packets, on our clock."""

    origin: float
    period_s: float

    def numbers(self, times: Floats) -> NDArray[np.int64]:
        return np.rint((times - self.origin) / self.period_s).astype(np.int64)

    def bring(self, times: Floats) -> Flags:
        off_s = times - self.origin - self.numbers(times) * self.period_s
        on_beacon: Flags = np.abs(off_s) < _SPREAD_S
        return on_beacon


def on_senders_timers(times: Floats) -> Flags:
    """Which arrivals may be in step with the beacons of their own accord, and so show nothing."""
    intervals = np.rint(np.diff(times) / USUAL_BEACON_S)
    if len(set(intervals.tolist())) <= 3 and (intervals % _LINUX_STEP).all():
        return np.zeros(len(times), np.bool_)  # one sender, and not on those steps
    # Each arrival against each of its next few, since other senders' packets come between.
    earlier = np.repeat(np.arange(len(times)), _NEIGHBOURS)
    later = np.minimum(
        earlier + np.resize(np.arange(1, _NEIGHBOURS + 1), len(earlier)), len(times) - 1
    )
    apart_s = times[later] - times[earlier]
    apart = np.rint(apart_s / USUAL_BEACON_S).astype(np.int64)
    whole = (apart > 0) & (np.abs(apart_s - apart * USUAL_BEACON_S) < _SPREAD_S)
    counts = Counter(apart[whole].tolist())
    marked = np.zeros(len(times), np.bool_)
    for beacons, count in counts.items():
        if beacons % _LINUX_STEP == 0 and count >= max(3, len(times) / 25):
            # A dozing radio makes the lengths on either side of a step as common as the step.
            sides = (
                min(counts[beacons - by], counts[beacons + by]) for by in range(1, _LINUX_STEP)
            )
            if count > 2 * max(sides):
                pairs = whole & (apart == beacons)
                marked[earlier[pairs]] = marked[later[pairs]] = True
    return marked


def fold(times: Floats, beacon_s: float) -> Beacons:
    """The beacons that fit these rising times best."""
    elapsed = times - times[0]
    drifts = np.linspace(-_DRIFT, _DRIFT, 3 + int(4 * _DRIFT * elapsed[-1] / (_SPREAD_S / 2)))
    periods = beacon_s * (1 + drifts)
    sums = np.exp(2j * np.pi * elapsed / periods[:, None]).sum(axis=1)
    best = int(np.abs(sums).argmax())
    return Beacons(times[0] + np.angle(sums[best]) / (2 * np.pi) * periods[best], periods[best])


def polled_beacons(beacons: Beacons, times: Floats, expected: int) -> int | None:
    """How often the radio polls, or 0 if unclear. None if a sender could explain the arrivals."""
    intervals = np.diff(beacons.numbers(times[beacons.bring(times)]))
    steps = np.arange(1, _LONGEST_POLL_BEACONS + 1)
    # One steady sender, seen through the polls, gives two intervals that are one poll apart.
    (first, most), (second, fewer) = [*Counter(intervals.tolist()).most_common(2), (0, 0)][:2]
    apart = abs(first - second)
    if fewer >= 3 and most + fewer >= ON_BEACON * len(intervals):
        steady = apart in steps and first % apart == 0 and min(first, second) > apart
        return apart if steady and (apart % _LINUX_STEP or apart == expected) else None
    # Across a long one, the drift leaves the count of beacons in doubt.
    counted = intervals[intervals * _DRIFT < 0.2]
    if len(set(counted.tolist())) < _DIFFERENT_INTERVALS:
        return None
    shares = (counted % steps[:, None] == 0).mean(axis=1)
    every = int(steps[shares >= ON_BEACON][-1])
    if shares[_LINUX_STEP - 1] > SCATTERED and expected % _LINUX_STEP:
        return None  # irregular, but on those steps
    return every if (shares[2 * every - 1 :: every] < 0.65).all() else 0


def timer_likelihoods(silences_s: Floats, brought: Flags, beacons: Beacons) -> Floats:
    """For each of TIMERS_S, the logarithm of the chance of these arrivals, less a constant."""
    by_chance = min(2 * _SPREAD_S / beacons.period_s, 0.5)
    if_dozing = np.where(
        brought, np.log((1 - _STRAY) / by_chance), np.log(_STRAY / (1 - by_chance))
    )
    total: Floats = (silences_s > TIMERS_S[:, None]).dot(if_dozing)
    return total
