"""Turn a file's timestamps into seconds from its start, and refuse impossible ones."""

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.errors import RecordingError

LONGEST_DAYS = 366
LONGEST_S = LONGEST_DAYS * 86_400
# Seconds since 1970 are good to a quarter of a microsecond in a float. Rounding that error away
# makes a recording score the same wherever its clock started.
DECIMALS = 6


class Timeline:
    """`unit` is what the file's entries are called, and `remedy` cures a wrong order."""

    def __init__(self, unit: str, remedy: str) -> None:
        self._unit, self._remedy = unit, remedy
        self._origin: float | None = None
        self.end_s = 0.0

    def place(self, stamps: NDArray[np.float64], numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        """Times for the next entries, whose `numbers` are for messages."""
        if self._origin is None:
            self._origin = float(stamps[0])
        with np.errstate(over="ignore", invalid="ignore"):
            times: NDArray[np.float64] = np.round(stamps - self._origin, DECIMALS)
            steps = np.diff(times, prepend=self.end_s)
        sound = (steps >= 0) & (times <= LONGEST_S)
        if not sound.all():
            at = int(sound.argmin())
            if steps[at] < 0:
                cause = f"time runs backwards by {-steps[at]:g} s; {self._remedy}"
            else:
                cause = (
                    f"time {stamps[at]:.15g} is not within {LONGEST_DAYS} days of the start, "
                    f"{self._origin:.15g}; times must be in seconds, from a clock that did not jump"
                )
            raise RecordingError(f"{self._unit} {numbers[at]}: {cause}")
        self.end_s = float(times[-1])
        return times
