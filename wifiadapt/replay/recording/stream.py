"""What every kind of recording gives: packets in chunks, and totals."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.source import opened
from wifiadapt.replay.recording.timeline import Timeline

# Group packets in every quarter of a second, for 15 s, are a multicast stream and not chatter.
SLOT_S, STREAM_SLOTS = 0.25, 60
GROUP_NOTE = (
    "Much of this traffic is multicast or broadcast. Such group packets are not scored, and a "
    "dozing radio gets them late or never. If they matter, use `wifiadaptctl mode awake`."
)


class Packets(NamedTuple):
    """Arrays of equal length, with one entry for each packet."""

    time_s: NDArray[np.float64]  # from 0 at the recording's start, never decreasing
    inbound: NDArray[np.bool_]
    size: NDArray[np.int64]  # bytes
    unicast: NDArray[np.bool_]
    flow: NDArray[np.int64]
    order_unknown: NDArray[np.bool_]  # the next entry, outbound, may really have come first

    @staticmethod
    def exact(*columns: NDArray[Any]) -> "Packets":
        """Packets that were seen one by one, so that their order is known."""
        time_s, inbound, size, unicast, flow = columns
        size, flow = size.astype(np.int64), flow.astype(np.int64)
        return Packets(time_s, inbound, size, unicast, flow, np.zeros_like(inbound))


class Recording(ABC):
    """One host's traffic.

    `kind`, `hardware` and `dtim` are known from the start. `end_s`, the byte totals and `notes`,
    which a report must pass on to the user, are complete once `chunks()` is exhausted.
    """

    kind: Literal["packets", "counters"] = "packets"
    hardware: str | None = None
    dtim: int | None = None
    end_s = progress = 0.0
    rx_bytes = tx_bytes = 0
    _entry = "line"  # a message points to "line 7" or "packet 7"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []

    def chunks(self) -> Iterator[Packets]:
        """Read the file from its start, in constant memory. No chunk is empty."""
        self.rx_bytes, self.tx_bytes, self.notes = 0, 0, []
        timeline, slots = Timeline(self._entry), np.zeros(0)
        streamed = any_group = any_scored = False
        with opened(self.path, self.notes) as (file, progress):
            for packets in self._read(file, timeline):
                time_s, inbound, size, unicast, *_ = packets
                self.rx_bytes += int(size[inbound].sum())
                self.tx_bytes += int(size[~inbound].sum())
                self.end_s, self.progress = timeline.end_s, progress()
                slots = np.union1d(slots[-STREAM_SLOTS:], time_s[inbound & ~unicast] // SLOT_S)
                streamed |= STREAM_SLOTS in slots[STREAM_SLOTS:] - slots[:-STREAM_SLOTS]
                any_group |= not unicast.all()
                any_scored |= bool((inbound & unicast).any())
                if len(time_s):
                    yield packets
            self.notes += timeline.conclude(sampled=self.kind == "counters")
        if streamed or (any_group and not any_scored):
            self.notes.append(GROUP_NOTE)
        self.progress = 1.0

    @abstractmethod
    def _read(self, file: BufferedReader, timeline: Timeline) -> Iterator[Packets]:
        """Yield the packets, with times from the timeline, and add to `notes`."""
