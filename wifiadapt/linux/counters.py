"""An interface's counters, from sysfs files that stay open."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

NET_DIRECTORY = Path("/sys/class/net")


class Counts(NamedTuple):
    rx_bytes: int
    tx_bytes: int
    rx_packets: int
    tx_packets: int


class Counters:
    """One interface's counters, also after a rename. Raises OSError once it is gone."""

    def __init__(self, name: str) -> None:
        statistics = NET_DIRECTORY / name / "statistics"
        with ExitStack() as files:
            self._descriptors = [
                files.enter_context((statistics / field).open("rb", buffering=0)).fileno()
                for field in Counts._fields
            ]
            self._last = [0] * len(Counts._fields)
            for field in range(len(self._last)):
                self._growth(field)
            self._files = files.pop_all()

    def advance(self, sent: bool) -> Counts:
        """Each counter's growth since it was last read. One that wrapped or was reset did not grow.

        Unless `sent`, the counters of what was sent are not read, and are given as 0.
        """
        rx_packets, tx_packets = self._growth(2), self._growth(3) if sent else 0
        # Each read is a call into the driver, and bytes do not move without packets.
        rx_bytes = self._growth(0) if rx_packets else 0
        tx_bytes = self._growth(1) if tx_packets else 0
        return Counts(rx_bytes, tx_bytes, rx_packets, tx_packets)

    def present_name(self) -> str | None:
        """What the interface is called now. None while it is in another network namespace."""
        ours = os.fstat(self._descriptors[0])
        for path in NET_DIRECTORY.glob(f"*/statistics/{Counts._fields[0]}"):
            if os.path.samestat(path.stat(), ours):
                return path.parent.parent.name
        return None

    def close(self) -> None:
        self._files.close()

    def _growth(self, field: int) -> int:
        before = self._last[field]
        count = self._last[field] = int(os.pread(self._descriptors[field], 24, 0))
        return count - before if count > before else 0
