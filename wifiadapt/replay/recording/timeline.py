"""Turn a file's timestamps into seconds from its start, and refuse impossible ones."""

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.errors import RecordingError

LONGEST_DAYS = 366
# Seconds since 1970 are good to a quarter of a microsecond in a float. Rounding that error away
# makes a recording score the same wherever its clock started.
DECIMALS = 6


class Timeline:
    """`unit` is what the file's entries are called, and `remedy` cures a wrong order."""

    def __init__(self, unit: str, remedy: str, slack_s: float = 0.0) -> None:
        self._unit, self._remedy, self._slack_s = unit, remedy, slack_s
        self._origin: float | None = None
        self.end_s = 0.0
        self.late = 0

    def place(self, stamps: NDArray[np.float64], numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        """Times for the next entries. One up to `slack_s` out of order takes the latest time."""
        if self._origin is None:
            self._origin = float(stamps[0])
        with np.errstate(over="ignore", invalid="ignore"):
            times = np.round(stamps - self._origin, DECIMALS)
            placed: NDArray[np.float64] = np.maximum.accumulate(np.maximum(times, self.end_s))
            behind = placed - times
        sound = (behind <= self._slack_s) & (times <= LONGEST_DAYS * 86_400)
        if not sound.all():
            at = int(sound.argmin())
            if behind[at] > self._slack_s:
                cause = f"time runs backwards by {behind[at]:g} s; {self._remedy}"
            else:
                cause = (
                    f"time {stamps[at]:.15g} is not within {LONGEST_DAYS} days of the start, "
                    f"{self._origin:.15g}; times must be in seconds, from a clock that did not jump"
                )
            raise RecordingError(f"{self._unit} {numbers[at]}: {cause}")
        self.late += int(np.count_nonzero(behind))
        self.end_s = float(placed[-1])
        return placed
