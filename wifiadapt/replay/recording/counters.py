"""Counter recordings: CSV with an interface's cumulative counters in each row."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from wifiadapt.policy.chatter import is_traffic
from wifiadapt.policy.hardware import HARDWARE_NAMES, USUAL_TIMER_S
from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.sampling import COARSEST_S, FINE_S, Sampling
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import CUT_OFF, TIME, Column, Table
from wifiadapt.replay.recording.timeline import Timeline

# No Wi-Fi link carries 10 Gbit/s: a counter that rises faster was replaced by another.
FASTEST_BYTES_PER_S = 1.25e9
# A fall is a wrap only if 2 Gbit/s could have brought the counter round.
WRAP_BYTES_PER_S = 2.5e8
# Counters and the clock are not read at one instant, so no rate is judged over less than this.
SHORTEST_S = 0.1

_UNKNOWN, _RX, _TX = range(3)


def _unicast_count(text: str) -> float:
    return cells.count(text) if text else math.nan


def _dtim(text: str) -> int | None:
    if text and not 1 <= cells.count(text) <= 255:
        raise ValueError("but must be from 1 to 255, or empty")
    return cells.count(text) if text else None


_COLUMNS = (
    TIME,
    Column("rx_bytes", "u8", cells.count, numeric=True),
    Column("tx_bytes", "u8", cells.count, numeric=True),
    Column("rx_unicast", "f8", _unicast_count, optional=True),
    Column("tx_unicast", "f8", _unicast_count, optional=True),
    Column("first", "i1", cells.word({"rx": _RX, "tx": _TX, "": _UNKNOWN}), optional=True),
)
_HARDWARE = {name: name or None for name in (*HARDWARE_NAMES, "")}
_FIRST_ROW_COLUMNS = (
    *_COLUMNS,
    Column("hardware", "O", cells.word(_HARDWARE), optional=True),
    Column("dtim", "O", _dtim, optional=True),
)


class CounterRecording(Recording):
    """A sample, the change from one row to the next, becomes up to two packets at its end."""

    kind = "counters"

    def __init__(self, table: Table) -> None:
        super().__init__(table.path)
        self._table = table
        first = table.first_row(_FIRST_ROW_COLUMNS)
        self.hardware, self.dtim = first["hardware"], first["dtim"]

    def _read(self, file: BinaryIO) -> Iterator[Packets]:
        timeline = Timeline("line", "sort the rows by time_s, or split the file at a clock step")
        sampling = Sampling()
        previous: dict[str, NDArray[Any]] = {}
        last_unicast_s = -math.inf
        for columns, lines, unterminated in self._table.blocks(file, _COLUMNS, self.notes):
            if unterminated and previous and _any_fell(previous, columns):
                self.notes.append(CUT_OFF.format(lines[0]))
                continue
            rows = columns | {"time_s": timeline.place(columns["time_s"], lines)}
            self.end_s = timeline.end_s
            if previous:
                rows = {name: np.concatenate([previous[name], rows[name]]) for name in rows}
            previous = {name: values[-1:] for name, values in rows.items()}
            packets = _packets(rows, lines, sampling)
            busy_s = np.append(last_unicast_s, packets.time_s[packets.unicast])
            last_unicast_s = busy_s[-1]
            yield _bridged(packets, rows["time_s"], busy_s)
        self.notes += sampling.conclude()


def _any_fell(before: dict[str, NDArray[Any]], after: dict[str, NDArray[Any]]) -> bool:
    """A number that has lost its last digits shows as a fall."""
    names = ("rx_bytes", "tx_bytes", "rx_unicast", "tx_unicast")
    return any(after[name][0] < before[name][0] for name in names)


def _packets(
    rows: dict[str, NDArray[Any]], lines: NDArray[np.int64], sampling: Sampling
) -> Packets:
    """Arrays here have a row for each sample, and a column each for received and sent."""
    seconds = np.diff(rows["time_s"])
    sizes, reset = _growth(np.column_stack([rows["rx_bytes"], rows["tx_bytes"]]), seconds)
    counted = np.diff(np.column_stack([rows["rx_unicast"], rows["tx_unicast"]]), axis=0)
    known = counted >= 0  # not where a cell is empty, or the count started again
    guessed = is_traffic(sizes[:, 0], sizes[:, 1], seconds)
    unicast = np.where(known, counted > 0, guessed[:, None])
    # The socket can count a packet one sample before the interface counts its bytes.
    happened = ((sizes > 0) | (counted > 0)) & ~reset[:, None]
    first = rows["first"][1:]
    order_unknown = happened[:, 0] & happened[:, 1] & (first == _UNKNOWN)
    sampling.add(
        seconds,
        reset_lines=lines[len(lines) - len(seconds) :][reset],
        cast_unknown=bool((happened & ~known).any()),
        order_unknown=bool(order_unknown.any()),
    )

    sent_first = first == _TX
    sample, turn = np.nonzero(np.where(sent_first[:, None], happened[:, ::-1], happened))
    side = turn ^ sent_first[sample]
    return Packets(
        time_s=rows["time_s"][1:][sample],
        inbound=side == 0,
        size=sizes[sample, side],
        unicast=unicast[sample, side],
        flow=np.zeros(len(sample), np.int64),
        order_unknown=order_unknown[sample] & (side == 0),
    )


def _bridged(packets: Packets, rows_s: NDArray[np.float64], busy_s: NDArray[np.float64]) -> Packets:
    """Put an empty packet between two busy samples that are a little over 100 ms apart.

    A logger that sleeps for 0.1 s is always a little late, which would turn a stream into a series
    of silences just long enough to doze in.
    """
    starts, ends = rows_s[:-1], rows_s[1:]
    late = (ends - starts > USUAL_TIMER_S + 5e-7) & (ends - starts <= FINE_S)
    if not late.any():
        return packets
    middles = ((starts + ends) / 2)[late & np.isin(starts, busy_s) & np.isin(ends, busy_s)]
    places = packets.time_s.searchsorted(middles)
    fillers: tuple[Any, ...] = (middles, True, 0, True, 0, False)
    return Packets._make(map(np.insert, packets, [places] * len(fillers), fillers))


def _growth(
    counters: NDArray[np.uint64], seconds: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The bytes in each sample, and which samples span a reset and so count as empty."""
    before, after = counters[:-1], counters[1:]
    fell = after < before
    growth = after - before  # unsigned, so already right for a 64-bit wrap
    growth[fell & (before < 2**32)] &= np.uint64(2**32 - 1)
    span = np.maximum(seconds, SHORTEST_S)[:, None]
    # Given a long enough pause any fall could be a wrap, but a reboot is far more likely.
    most = np.where(
        fell, WRAP_BYTES_PER_S * np.minimum(span, COARSEST_S), FASTEST_BYTES_PER_S * span
    )
    impossible = growth > most
    reset = impossible[:, 0] | impossible[:, 1]
    growth[reset] = 0
    return growth.astype(np.int64), reset
