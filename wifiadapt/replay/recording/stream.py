"""What every kind of recording gives: packets in chunks, and totals."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording.errors import naming


class Packets(NamedTuple):
    """Arrays of equal length, with one entry for each packet."""

    time_s: NDArray[np.float64]  # from 0 at the recording's start, never decreasing
    inbound: NDArray[np.bool_]
    size: NDArray[np.int64]  # bytes
    unicast: NDArray[np.bool_]
    flow: NDArray[np.int64]
    order_unknown: NDArray[np.bool_]  # the next entry, outbound, may really have come first


class Recording(ABC):
    """One host's traffic.

    `kind`, `hardware` and `dtim` are known from the start. `end_s`, the byte totals and `notes`,
    which a report must pass on to the user, are complete once `chunks()` is exhausted.
    """

    kind: Literal["packets", "counters"] = "packets"
    hardware: str | None = None
    dtim: int | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rewind()

    def _rewind(self) -> None:
        self.end_s = 0.0
        self.rx_bytes = 0
        self.tx_bytes = 0
        self.notes: list[str] = []
        self.progress = 0.0

    def chunks(self) -> Iterator[Packets]:
        """Read the file from its start, in constant memory. No chunk is empty."""
        self._rewind()
        with naming(self.path), self.path.open("rb") as file:
            file_size = max(self.path.stat().st_size, 1)
            for packets in self._read(file):
                self.rx_bytes += int(packets.size[packets.inbound].sum())
                self.tx_bytes += int(packets.size[~packets.inbound].sum())
                self.progress = min(file.tell() / file_size, 1.0)
                if len(packets.time_s):
                    yield packets
        self.progress = 1.0

    @abstractmethod
    def _read(self, file: BinaryIO) -> Iterator[Packets]:
        """Yield the packets, and keep `end_s` and `notes`."""
