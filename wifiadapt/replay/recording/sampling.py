"""Judge whether a counter recording is good enough to score, and say what it cannot show."""

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.errors import RecordingError

# Ten samples a second, with room for jitter.
FINE_S = 0.15
# The longest driver timer is 2 s. Longer samples cannot show whether any radio would have dozed.
COARSEST_S = 2.5
# A logger may leave out silent rows, so a recording is coarse only if nearly all of it is.
NEARLY_ALL = 0.9
# More resets than both of these are no resets: the columns hold something else.
MOST_RESETS = 5
MOST_RESET_SHARE = 0.02

_RECORD = "`wifiadaptctl record`"


class Sampling:
    def __init__(self) -> None:
        self._samples = self._rough = self._coarse = self._resets = self._first_reset_line = 0
        self._seconds = 0.0
        self._cast_unknown = self._order_unknown = False

    def add(
        self,
        seconds: NDArray[np.float64],
        *,
        reset_lines: NDArray[np.int64],
        cast_unknown: bool,
        order_unknown: bool,
    ) -> None:
        self._samples += len(seconds)
        self._seconds += float(seconds.sum())
        self._rough += int(np.count_nonzero(seconds > FINE_S))
        self._coarse += int(np.count_nonzero(seconds > COARSEST_S))
        if len(reset_lines) and not self._resets:
            self._first_reset_line = int(reset_lines[0])
        self._resets += len(reset_lines)
        self._cast_unknown |= cast_unknown
        self._order_unknown |= order_unknown
        if self._samples >= 1000:  # enough to refuse a long file without playing it all
            self._refuse_if_unusable()

    def conclude(self) -> list[str]:
        """The notes for a report."""
        if not self._seconds:
            raise RecordingError("counters need rows at two different times; record for longer")
        self._refuse_if_unusable()
        notes = []
        if self._resets:
            notes.append(
                f"The counters were reset {_times(self._resets)}, first at line "
                f"{self._first_reset_line}. A sample that spans a reset counts as silent."
            )
        if self._rough > self._samples / 2:
            notes.append(
                f"Samples are about {self._seconds / self._samples:.2g} s apart and hide shorter "
                f"silences, so the figures are rough. {_RECORD} takes ten a second."
            )
        if self._coarse:
            notes.append(
                f"Rows are over {COARSEST_S:g} s apart {_times(self._coarse)}. "
                "Traffic in such a pause counts as arriving at its end."
            )
        if self._cast_unknown:
            notes.append(
                "Byte counters cannot tell broadcast from unicast, so light reception with "
                "nothing sent counts as broadcast."
            )
        if self._order_unknown:
            notes.append(
                "Counters do not show who spoke first in a sample, so received bytes count as "
                "first. That can overstate waiting."
            )
        return notes

    def _refuse_if_unusable(self) -> None:
        if self._resets > max(MOST_RESETS, MOST_RESET_SHARE * self._samples):
            raise RecordingError(
                f"line {self._first_reset_line}: the counters fall or leap here and "
                f"{_times(self._resets - 1)} more in {self._samples} samples; rx_bytes and "
                "tx_bytes must be cumulative, and not from several interfaces"
            )
        if self._coarse > NEARLY_ALL * self._samples:
            raise RecordingError(
                f"samples are about {self._seconds / self._samples:.3g} s apart, too coarse to "
                f"judge power save (the limit is {COARSEST_S:g} s); check that time_s is in "
                f"seconds, or use {_RECORD}, which takes ten a second"
            )


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
