"""The watts that dozing saves against power save off, from pairs of blocks."""

from collections.abc import Sequence

import numpy as np

from wifiadapt.measure.pings import Block

# Whether the radio may doze in each block. Each pair is the reverse of the one before, so that a
# steady drift cancels.
DOZING = (True, False, False, True) * 3
# Student's t for a 95% interval, by the number of pairs.
_T = {4: 3.182, 5: 2.776, 6: 2.571}


def saving(blocks: Sequence[Block]) -> dict[str, float | None]:
    """The watts saved, and their 95% interval. None if too few blocks have fresh readings."""
    watts, dozing = np.array([_watts(block) for block in blocks]), np.array(DOZING)
    saved = watts[~dozing] - watts[dozing]
    saved = saved[np.isfinite(saved)]
    if len(saved) not in _T:
        return dict.fromkeys(("saved_w", "low_w", "high_w"))
    mean, margin = saved.mean(), _T[len(saved)] * saved.std(ddof=1) / len(saved) ** 0.5
    figures = {"saved_w": mean, "low_w": mean - margin, "high_w": mean + margin}
    return {name: round(float(watts), 3) for name, watts in figures.items()}


def _watts(block: Block) -> float:
    """The mean power drawn in a block, or NaN if the battery's gauge does not show it.

    A gauge lags and repeats itself, so only what lies between two of its updates counts.
    """
    readings = np.reshape(block.readings, (-1, 3))
    times, watts, joules = readings[readings[:, 0] > block.start + block.seconds / 4].T
    gauge = watts if watts.all() else joules
    updates = np.flatnonzero(np.diff(gauge)) + 1
    if len(updates) < 2 or not gauge.all():
        return np.nan
    if gauge is watts:
        return float(watts[updates[1] :].mean())
    first, last = updates[[0, -1]]
    return float((joules[first] - joules[last]) / (times[last] - times[first]))
