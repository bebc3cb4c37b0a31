"""Turn a file's timestamps into seconds from its start, and report gaps and rounding."""

import math
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.source import RecordingError

LONGEST_S = 366 * 86_400
# Seconds since 1970 are good to a quarter of a microsecond in a float. Rounding that error away
# makes a recording score the same wherever its clock started.
DECIMALS = 6
# A gap gets a note from LONG_GAP_S, or from GAP_S if it is also a tenth of the recording.
GAP_S, LONG_GAP_S = 600, 3600
FEW_ENTRIES = 10  # fewer entries say nothing of what gaps or rounding are usual
# Times count as rounded if all are multiples of one tick, and at least the share REPEATS of them
# equal the one before. Digits can be lost part of the way through a file, so STRETCH entries are
# judged at a time.
REPEATS, STRETCH = 0.1, 1000
# Beside a radio's 100 ms timer, rounding to 0.01 s blurs the figures, and 0.5 s can reverse them.
ROUGH_TICK_S, USELESS_TICK_S = 0.01, 0.5
# A spreadsheet's serial dates count days, and these are the years 1970 to 2099. Uptime in seconds
# passes through the same numbers, so only the pace tells them apart: read as seconds, a day of
# serial dates lasts 1 s, and entries a minute apart are under SERIAL_STEP_S apart.
FIRST_SERIAL, LAST_SERIAL, SERIAL_STEP_S = 25_569, 73_051, 0.001
SERIAL_WEEK_S = 7
# A larger stamp is not in seconds. From 1970, this is the year 5138, or 1973 in milliseconds.
LARGEST_STAMP_S = 1e11

_SERIAL = (
    "like a spreadsheet's serial dates, which count days and not seconds; "
    "if so, subtract the first from each and multiply by 86400, or use the original file"
)
_TOO_LATE = (
    "time {:.15g} is not within 366 days of the start, or is too large for seconds; "
    "give seconds and not milliseconds, or remove this entry"
)
_BACKWARDS = (
    "time runs backwards by {:g} s; split the file here if the clock was set back, "
    "or else sort it (a capture with `reordercap`)"
)


class Timeline:
    _count = _gap_number = 0
    _origin = _last_stamp = _leapt_s = _rough_tick_s = _gap_s = end_s = 0.0
    _leap_note = _lone_leap = ""
    _any_fraction = False

    def __init__(self, entry: str) -> None:
        self._entry = entry  # what a message calls each entry
        self._steps = np.zeros(0)

    def place(self, stamps: NDArray[np.float64], numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        """Times for the next entries, whose `numbers` are for messages."""
        if not self._count:
            self._origin = self._last_stamp = stamps[0]
        with np.errstate(over="ignore", invalid="ignore"):
            steps = np.diff(stamps, prepend=self._last_stamp)
            # A Pi starts in 1970, and its clock leaps when it learns the date. A leap that sets
            # apart only the first or the last entry is more likely damage, and is refused.
            leaps = (steps > LONGEST_S) & (steps < 2**32)
            leaps[: max(2 - self._count, 0)] = False
            leapt = self._leapt_s + np.cumsum(np.where(leaps, steps, 0))
            times: NDArray[np.float64] = np.round(stamps - leapt - self._origin, DECIMALS)
        for at in np.flatnonzero(
            (steps < -5e-7) | ~(times <= LONGEST_S) | (stamps > LARGEST_STAMP_S)
        ):
            cause = _BACKWARDS.format(-steps[at]) if steps[at] < 0 else _TOO_LATE.format(stamps[at])
            raise RecordingError(f"{self._entry} {numbers[at]}: {cause}")
        if leaps.any() and not self._leap_note:
            self._leap_note = (
                f"The clock leaps by over 366 days at {self._entry} {numbers[leaps][0]}. "
                "The two sides of such a leap are joined with no pause."
            )
        last = f"{self._entry} {numbers[-1]}"
        self._lone_leap = f"{last}: {_TOO_LATE.format(stamps[-1])}" if leaps[-1] else ""
        times = np.maximum.accumulate(np.maximum(times, self.end_s))
        steps = np.diff(times, prepend=self.end_s)
        if steps.max() > self._gap_s:
            self._gap_s, self._gap_number = steps.max(), numbers[steps.argmax()]
        self._steps = np.append(self._steps[-STRETCH:], steps if self._count else steps[1:])
        self._count += len(times)
        self._last_stamp, self._leapt_s, self.end_s = stamps[-1], leapt[-1], float(times[-1])
        if self._count > STRETCH:
            self._judge_rounding()
        return times

    def conclude(self, sampled: bool) -> Iterator[str]:
        """The notes for a report. `sampled` entries are on a logger's grid by design."""
        if self._entry == "line" and FIRST_SERIAL <= self._origin < LAST_SERIAL:
            times = f"times start at {self._origin:.15g} and span only {self.end_s:g}, {_SERIAL}"
            # No logger samples a thousand times a second, but a download's packets do come so fast.
            if self.end_s < SERIAL_STEP_S * (self._count - 1) and (sampled or self.end_s < 1):
                raise RecordingError(f"the {times}")
            if not sampled and self.end_s < SERIAL_WEEK_S:
                yield f"The {times}."
        self._judge_rounding()
        if self._lone_leap:
            raise RecordingError(self._lone_leap)
        if self._leap_note:
            yield self._leap_note
        many = self._count >= FEW_ENTRIES
        if self._gap_s >= LONG_GAP_S or (many and self._gap_s >= max(GAP_S, self.end_s / 10)):
            yield (
                f"A gap of {timedelta(seconds=round(self._gap_s))} before {self._entry} "
                f"{self._gap_number}, {self._gap_s / self.end_s:.0%} of the recording, is scored "
                "as silence. If the clock was set or the machine slept there, split the file."
            )
        if self._rough_tick_s or (many and not sampled and not self._any_fraction):
            yield f"Times look rounded to {self._rough_tick_s or 1:g} s. If so, figures are rough."

    def _judge_rounding(self) -> None:
        ticks = np.rint(self._steps * 10**DECIMALS).astype(np.int64)
        tick_s = math.gcd(np.gcd.reduce(ticks), 10**DECIMALS) / 10**DECIMALS
        self._any_fraction |= tick_s < 1
        if tick_s >= ROUGH_TICK_S and (ticks == 0).sum() >= max(3, REPEATS * len(ticks)):
            self._rough_tick_s = max(self._rough_tick_s, tick_s)
        if self._rough_tick_s >= USELESS_TICK_S:
            raise RecordingError(
                f"the times {'are too coarse' if ticks.any() else 'have lost digits'}: "
                f"{(ticks == 0).mean():.0%} repeat the one before, as when 1767400000.25 is saved "
                "in whole seconds, as 1.77E+09 or as a spreadsheet's serial date; use the "
                "original file, or write seconds with at least three decimals"
            )
