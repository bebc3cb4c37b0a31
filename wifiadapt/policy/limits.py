"""Caps on how often the radio is written to."""

import math
from collections import deque

TOGGLES_PER_MINUTE = 30
TUNINGS_PER_MINUTE = 60


class MinuteCap:
    """Allows a number of events in any 60 seconds."""

    # A little over, so that the cap also holds for a minute that includes both its ends.
    WINDOW_S = 60.1

    def __init__(self, limit: int) -> None:
        self._latest = deque([-math.inf] * limit, maxlen=limit)

    def free_at(self, events: int = 1) -> float:
        """The time from which this many more events fit."""
        return self._latest[events - 1] + self.WINDOW_S

    def spend(self, now: float) -> None:
        self._latest.append(now)

    def used(self, now: float) -> int:
        """How many events the last minute holds."""
        return sum(now - time < self.WINDOW_S for time in self._latest)
