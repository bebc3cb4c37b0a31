"""Packet traces: CSV with one packet in each row."""

import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.errors import RecordingError
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import TIME, Column, Table
from wifiadapt.replay.recording.timeline import Timeline

LARGEST_PACKET = 2**32 - 1


def _flow(text: str) -> int:
    """A flow is a number or any other label."""
    try:
        return cells.count(text)
    except ValueError:
        return zlib.crc32(text.encode())


_CASTS = {"unicast": True, "group": False, "broadcast": False, "multicast": False, "": True}
_COLUMNS = (
    TIME,
    Column("direction", "?", cells.word({"rx": True, "tx": False})),
    Column("bytes", "u8", cells.count, numeric=True),
    Column("cast", "?", cells.word(_CASTS), optional=True),
    Column("flow", "u8", _flow, optional=True, numeric=True),
)


class PacketTrace(Recording):
    def __init__(self, table: Table) -> None:
        super().__init__(table.path)
        self._table = table
        table.first_row(_COLUMNS)  # a file that is wrong from the start is refused at once

    def _read(self, file: BinaryIO) -> Iterator[Packets]:
        timeline = Timeline("line", "sort the rows by time_s")
        for columns, lines, unterminated in self._table.blocks(file, _COLUMNS, self.notes):
            sizes = columns["bytes"]
            if sizes.max() > LARGEST_PACKET:
                raise RecordingError(
                    f"line {lines[sizes.argmax()]}: bytes is {sizes.max()}, "
                    f"but must be one packet's size, at most {LARGEST_PACKET}"
                )
            if unterminated:
                self.notes.append(
                    f"Line {lines[0]} has no line end and may be cut off. It was read as it stands."
                )
            times = timeline.place(columns["time_s"], lines)
            self.end_s = timeline.end_s
            yield Packets(
                time_s=times,
                inbound=columns["direction"].copy(),
                size=sizes.astype(np.int64),
                unicast=columns["cast"].copy(),
                flow=columns["flow"].astype(np.int64),
                order_unknown=np.zeros(len(times), np.bool_),
            )
