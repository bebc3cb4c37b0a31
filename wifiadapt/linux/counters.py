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
    """Follows a rename. Raises OSError once the interface is gone."""

    def __init__(self, name: str) -> None:
        statistics = NET_DIRECTORY / name / "statistics"
        with ExitStack() as files:
            self._descriptors = [
                files.enter_context((statistics / field).open("rb", buffering=0)).fileno()
                for field in Counts._fields
            ]
            self._last = self._read()
            self._files = files.pop_all()

    def advance(self) -> Counts:
        """The growth since the last call. A counter that wrapped or was reset did not grow."""
        before, self._last = self._last, self._read()
        return Counts(*[max(new - old, 0) for new, old in zip(self._last, before, strict=True)])

    def close(self) -> None:
        self._files.close()

    def _read(self) -> list[int]:
        return [int(os.pread(descriptor, 24, 0)) for descriptor in self._descriptors]
