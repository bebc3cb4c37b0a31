"""Caps on how often the radio is written to."""

import math
from collections import deque

TOGGLES_PER_MINUTE = 30
# One a minute on average, with room for a few short spells of traffic in a row.
FRAGILE_TOGGLES, FRAGILE_PERIOD_S = 6, 360
LISTEN_CHANGES_PER_MINUTE = 60
# Keeping a radio awake takes 11 frames a second on a timer of 100 ms.
FRAMES_PER_SECOND = 15


class Cap:
    """Allows a number of events in any period."""

    def __init__(self, limit: int, period_s: float) -> None:
        self._latest = deque([-math.inf] * limit, maxlen=limit)
        # A little over, so that the cap is also kept in a period that includes both its ends.
        self._period_s = period_s * 1.002

    def free_at(self, events: int = 1) -> float:
        """The time from which this many more events fit."""
        return self._latest[events - 1] + self._period_s

    def spend(self, now: float) -> None:
        self._latest.append(now)

    def used(self, now: float) -> int:
        """How many events the last period has had."""
        return sum(now - time < self._period_s for time in self._latest)
