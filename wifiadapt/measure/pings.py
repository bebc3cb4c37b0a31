"""The delay and loss of pings, from what their receiver sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

STAMP_BYTES = 16
# Seconds, then a fraction: iputils on 64 and 32 bits, macOS, FreeBSD.
_STAMP_LAYOUTS = (("<u8", 1e-6), ("<u4", 1e-6), (">u4", 1e-6), (">u4", 1e-9))
# A ping that comes this soon after a change may have been buffered under the setting before.
_SETTLE_S = 1.0
# With more jitter than this while power save is off, a wait for a beacon would not stand out.
_MOST_JITTER_S = 0.01


class Echo(NamedTuple):
    arrived: float
    sender: object  # tells one run of ping from another
    sequence: int
    payload: bytes  # the first STAMP_BYTES, padded


@dataclass
class Block:
    """A stretch of time under one setting."""

    setting: str
    seconds: float
    probed: bool = False  # a frame goes out before each ping
    start: float = 0
    asleep_s: float | None = None  # by the firmware's own count
    readings: list[tuple[float, ...]] = field(default_factory=list)  # time, watts, joules left


def during(blocks: Sequence[Block], times: Array) -> Array:
    inside = np.zeros(len(times), bool)
    for block in blocks:
        inside |= (times >= block.start + _SETTLE_S) & (times <= block.start + block.seconds)
    return inside


class Pings:
    """One sender's pings, as arrays with an entry for each.

    `due` is when each would have come with power save off, whatever the sender's clock says.
    """

    def __init__(self, echoes: Sequence[Echo], blocks: Sequence[Block]) -> None:
        numbers = np.unwrap([echo.sequence for echo in echoes], period=2**16)
        self.sequence, firsts = np.unique(numbers, return_index=True)
        self.arrived = np.array([echo.arrived for echo in echoes])[firsts]
        stamps = _stamps(b"".join(echoes[index].payload for index in firsts), self.arrived)
        self.stamped = stamps is not None
        sent = self.sequence if stamps is None else stamps

        off = during([block for block in blocks if block.setting == "off"], self.arrived)
        x, y, half = sent[off], self.arrived[off], off.sum() // 2
        rate = np.median((y[-half:] - y[:half]) / (x[-half:] - x[:half]))
        self.due = rate * sent + np.median(y - rate * x)
        self.delay = self.arrived - self.due
        jitter_s = float(np.quantile(abs(self.delay[off]), 0.75))
        self.steady = jitter_s < _MOST_JITTER_S
        self.late = self.delay > max(3 * jitter_s, 0.008)
        self.late_when_awake = 0.05 + float(self.late[off].mean())  # with a margin

    def next_due(self) -> float:
        """When the next ping should come, if it does not wait.

        The promptest of the last few corrects for the clocks' drift since power save was last off.
        """
        period_s = np.median(np.diff(self.due[-8:]) / np.diff(self.sequence[-8:]))
        return float(self.due[-1] + self.delay[-8:].min() + period_s)

    def summary(self, blocks: Sequence[Block]) -> dict[str, Any]:
        numbers = np.arange(self.sequence[0], self.sequence[-1] + 1)
        sent = numbers[during(blocks, np.interp(numbers, self.sequence, self.due))]
        ms = 1000 * self.delay[np.isin(self.sequence, sent)].clip(0)
        figures = {"mean": ms.mean(), "p95": np.quantile(ms, 0.95)} if len(ms) else {}
        delay_ms = {name: round(float(value), 1) for name, value in figures.items() if self.steady}
        return {"pings": len(sent), "lost": len(sent) - len(ms), "delay_ms": delay_ms or None}


def _stamps(payloads: bytes, arrived: Array) -> Array | None:
    """When the sender says it sent each, by the first layout that keeps pace with the arrivals."""
    gaps = np.diff(arrived)
    for layout, unit_s in _STAMP_LAYOUTS:
        fields = np.frombuffer(payloads, layout).reshape(len(arrived), -1).astype(float)
        fractions = fields[:, 1] * unit_s
        sent: Array = fields[:, 0] - fields[0, 0] + fractions
        if fractions.max() < 1 and np.median(abs(np.diff(sent) - gaps)) < np.median(gaps) / 2:
            return sent
    return None
