"""What a radio does, from which pings came late and how long the link was silent before each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wifiadapt.measure.pings import Array, Block, Pings, during
from wifiadapt.radio.hardware import FETCH_S, LONGEST_TIMER_S

# The share by which a measured timer may be out.
TOLERANCE = 0.2
# The share of the pings to a dozing radio that are late. The others come so near a beacon that they
# hardly wait.
_LATE_WHEN_DOZING = 0.75
_LIKELY, _CERTAIN = 3.0, 8.0  # log odds
_FEWEST_PINGS = 10
# The service's frames could not keep up with a shorter timer.
_SHORTEST_TIMER_S = 0.05


class Dozing(NamedTuple):
    """What the pings showed of a radio under one setting. None is unknown."""

    dozes: bool | None = None
    timer_s: float | None = None
    polling_s: float | None = None
    frames_work: bool | None = None
    timer_bounds_s: tuple[float, float] = (0, math.inf)
    worth_probing_s: tuple[float, float] = (0, math.inf)  # the timer's bounds if frames work


def measure(
    pings: Pings,
    blocks: Sequence[Block],
    traffic: list[float],
    frames: list[float],
    beacon_s: float,
) -> Dozing:
    """`traffic` has the time of each packet either way, and `frames` of each of our own."""
    chosen = during(blocks, pings.arrived)
    if not pings.steady or chosen.sum() < _FEWEST_PINGS:
        return Dozing()
    due, arrived, late = pings.due[chosen], pings.arrived[chosen], pings.late[chosen]
    # A little earlier, so that a ping does not end its own silence.
    met = np.minimum(due, arrived) - 0.002
    traffic = traffic + [block.start for block in blocks]
    quiet, silence = _silences(traffic, met), _silences(traffic + frames, met)

    dozing, awake = _LATE_WHEN_DOZING, pings.late_when_awake
    evidence = np.log(np.where(late, dozing / awake, (1 - dozing) / (1 - awake)))
    odds_without, bounds_without = _fit_timer(quiet, evidence, 0)
    odds_with, bounds_with = _fit_timer(silence, evidence, _SHORTEST_TIMER_S)
    frames_work = odds_with > odds_without if abs(odds_with - odds_without) > _CERTAIN else None
    at_least = min(bounds_with[0], bounds_without[0]), math.inf
    # Other traffic cuts waits short, which would pass for a shorter polling time.
    waited = late & (_silences(traffic, arrived - 0.0005) > arrived - due)
    undisturbed = waited.sum() > 0.8 * late.sum()
    polling_s = _polling(due[waited], arrived[waited], beacon_s) if undisturbed else None
    # Pings can be late for other reasons, but then neither keep to beacons nor yield to frames.
    if max(odds_with, odds_without) > _CERTAIN and (polling_s or frames_work):
        known = {True: bounds_with, False: bounds_without, None: at_least}
        low, high = bounds = known[frames_work]
        timer_s = math.sqrt(low * high) if high < low * (1 + 1.5 * TOLERANCE) else None
        return Dozing(True, timer_s, polling_s, frames_work, bounds, bounds_with)

    # A sender in step with the beacons may always just catch one, and so proves nothing.
    if _off_beat(due, beacon_s) < 0.05:
        return Dozing(worth_probing_s=bounds_with)
    beyond_any_timer = late[silence > 1.1 * LONGEST_TIMER_S]
    never = len(beyond_any_timer) >= _FEWEST_PINGS and beyond_any_timer.mean() <= 0.2
    return Dozing(False if never else None, timer_bounds_s=at_least, worth_probing_s=bounds_with)


def _silences(events: list[float], times: Array) -> Array:
    ordered = np.sort(events)
    silences: Array = times - ordered[np.searchsorted(ordered, times) - 1]
    return silences


def _fit_timer(
    silences: Array, evidence: Array, shortest_s: float
) -> tuple[float, tuple[float, float]]:
    """The log odds of the best timer against none, and the bounds of those nearly as good."""
    order = np.argsort(silences)
    edges = np.concatenate([[0], silences[order], [math.inf]])
    # For a timer between each edge and the next, the pings from there on met a dozing radio.
    odds = np.append(evidence[order][::-1].cumsum()[::-1], 0)
    odds[edges[1:] < shortest_s] = -math.inf
    likely = np.flatnonzero(odds > odds.max() - _LIKELY)
    return float(odds.max()), (float(edges[likely[0]]), float(edges[likely[-1] + 1]))


def _off_beat(times: Array, beat_s: float) -> float:
    """How far most gaps are from whole beats, in beats. Gaps are too short for drift to matter."""
    beats = np.diff(times) / beat_s
    return float(np.quantile(abs(beats - beats.round()), 0.75))


def _polling(due: Array, arrived: Array, beacon_s: float) -> float | None:
    """The fewest beacons that explain both how long late pings waited and when they came."""
    if len(due) < _FEWEST_PINGS:
        return None
    unaligned = _off_beat(due, beacon_s)
    fewest = max(math.ceil((np.quantile(arrived - due, 0.9) - FETCH_S) / beacon_s), 1)
    for beacons in range(fewest, 2 * fewest):
        if unaligned > 0.05 and beacons * _off_beat(arrived, beacons * beacon_s) < unaligned / 2:
            return beacons * beacon_s
    return None
