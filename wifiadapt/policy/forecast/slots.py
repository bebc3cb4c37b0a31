"""A silence cut into slots, so that outcomes and plans are vectors.

An *outcome* has, for each slot, the time that the silence spent in it; then, for each slot, the
chance that an inbound packet ended it there; then a 1. Outcomes add up, and that counts them.

A *schedule* has two halves of 0s and 1s: the slots in which the radio is awake at least half the
time, and those in which it is awake throughout.
"""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.radio.hardware import USUAL_TIMER_S
from wifiadapt.radio.prices import FRAME_MARGIN_S
from wifiadapt.radio.types import Interval

# Past this, a longer silence changes no choice.
LONGEST_SILENCE_S = 3600.0
# A slot is one frame's worth, or this share of the silence so far. Finer ones are lost in the blur.
_WIDTH_SHARE = 0.2
# Silences within 4% of each other share an outcome, so each is worked out only once.
_STEPS_PER_LOG = 24
_DOUBT_STEPS = 4


class Shape(NamedTuple):
    """A schedule, in seconds since the last packet."""

    hold_s: float
    windows: list[Interval]
    glances: list[Interval]


class Slots:
    """They begin at the shortest hold, and each hold ends one. `timer_s` is what a frame buys."""

    def __init__(self, holds_s: list[float], timer_s: float, fitted: Fitted) -> None:
        self.holds_s, self.timer_s, self._fitted = holds_s, timer_s, fitted
        self.shortest_silence_s = min(USUAL_TIMER_S, holds_s[0])
        self.edges_s = _edges(holds_s, timer_s)
        self._edges = np.array(self.edges_s)
        self._widths = np.diff(self._edges)
        self.count = len(self._widths)
        self._outcomes: dict[tuple[int, int, bool], Floats] = {}

    def usual_outcome(self, hazard: float) -> Floats:
        """Of a silence about which nothing is known. Half of them end with an inbound packet."""
        lasts = (self._edges / self.shortest_silence_s) ** (-2 * hazard)
        return self._outcome(lasts, inbound=0.5)

    def outcome(self, silence_s: float, inbound: bool, doubt_s: float = 0) -> Floats:
        """The packet that ended the silence may have reached the access point `doubt_s` earlier."""
        silence_s = min(max(silence_s - doubt_s / 2, self.shortest_silence_s), LONGEST_SILENCE_S)
        step = round(math.log(silence_s) * _STEPS_PER_LOG)
        doubt = round(min(doubt_s / silence_s, 1) * _DOUBT_STEPS)
        outcome = self._outcomes.get((step, doubt, inbound))
        if outcome is None:
            # A log-logistic length. An even spread is about six logistic scales wide.
            power = 1 / math.hypot(self._fitted.blur, doubt / _DOUBT_STEPS / 6)
            silence_s = math.exp(step / _STEPS_PER_LOG)
            lasts = 1 / (1 + (self._edges / silence_s) ** power)
            lasts *= 1 + (self.shortest_silence_s / silence_s) ** power
            outcome = self._outcomes[step, doubt, inbound] = self._outcome(lasts, inbound)
        return outcome

    def hold(self, hold_s: float) -> Floats:
        """The schedule that is awake for that long."""
        return np.tile(self._edges[1:] <= hold_s, 2).astype(np.float64)

    def shape(self, schedule: bytes) -> Shape:
        halves = map(int.__add__, schedule[: self.count], schedule[self.count :])
        edges, end = self.edges_s, 0
        by_halves: tuple[list[Interval], ...] = [], [], []
        for awake_halves, run in groupby(halves):
            start, end = end, end + len(list(run))
            by_halves[awake_halves].append((edges[start], edges[end]))
        _, glances, windows = by_halves
        hold_s = windows.pop(0)[1] if windows and windows[0][0] == edges[0] else edges[0]
        return Shape(hold_s, windows, glances)

    def _outcome(self, lasts: Floats, inbound: float) -> Floats:
        """`lasts` is the chance that the silence lasts beyond each edge."""
        spent_s = self._widths * np.sqrt(lasts[:-1] * lasts[1:])
        return np.concatenate([spent_s, (lasts[:-1] - lasts[1:]) * inbound, [1]])


def _edges(holds_s: list[float], timer_s: float) -> list[float]:
    edges = holds_s[:1]
    for hold_s in holds_s[1:]:
        while True:
            width_s = max(timer_s - FRAME_MARGIN_S, _WIDTH_SHARE * edges[-1])
            if hold_s - edges[-1] <= 1.5 * width_s:
                break
            edges.append(edges[-1] + width_s)
        edges.append(hold_s)
    while edges[-1] < LONGEST_SILENCE_S:
        edges.append(2 * edges[-1])
    return edges
