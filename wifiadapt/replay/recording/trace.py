"""Packet traces: CSV with one packet in each row."""

import zlib
from collections.abc import Iterator
from io import BufferedReader

from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import TIME, Column, Table
from wifiadapt.replay.recording.timeline import Timeline

MAYBE_CUT = "Line {} has no line end and may be cut off. It was read as it stands."


def _flow(text: str) -> int:
    """A flow is a number, read as numpy's fast parser reads it, or any other label."""
    return int(text) % 2**64 if text.isdecimal() else zlib.crc32(text.encode())


_CASTS = {"unicast": True, "group": False, "broadcast": False, "multicast": False, "": True}
_COLUMNS = (
    TIME,
    Column("direction", "?", cells.word({"rx": True, "tx": False})),
    Column("bytes", "u4", lambda text: cells.count(text, most=2**32 - 1), numeric=True),
    Column("cast", "?", cells.word(_CASTS), optional=True),
    Column("flow", "u8", _flow, optional=True, numeric=True),
)


class PacketTrace(Recording):
    def _read(self, file: BufferedReader, timeline: Timeline) -> Iterator[Packets]:
        with Table(file) as table:
            for rows, unterminated in table.blocks(_COLUMNS, self.notes):
                if unterminated:
                    self.notes.append(MAYBE_CUT.format(rows["line"][0]))
                times = timeline.place(rows["time_s"], rows["line"])
                yield Packets.exact(times, *(rows[column.name] for column in _COLUMNS[1:]))
        # Counters in milliseconds are refused as too coarse, but a trace would only seem slow.
        # Times from 1e9 (the year 2001) on are dates, whose unit is not in doubt.
        if table.time_renamed and rows["time_s"][-1] < 1e9:
            self.notes.append("The times are taken to be seconds. If so, name their column time_s.")
