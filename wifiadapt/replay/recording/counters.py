"""Counter recordings: CSV with an interface's cumulative counters in each row."""

import math
from collections import Counter
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wifiadapt.radio.chatter import SHORTEST_SAMPLE_S, is_traffic
from wifiadapt.radio.drivers import HARDWARE_NAMES
from wifiadapt.radio.hardware import USUAL_TIMER_S
from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.source import RecordingError
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import CUT_OFF, TIME, Column, Rows, Table
from wifiadapt.replay.recording.timeline import Timeline

# No Wi-Fi link carries 10 Gbit/s: a counter that rises faster was replaced by another.
FASTEST_BYTES_PER_S = 1.25e9
# A counter that falls has wrapped only if 2 Gbit/s could have carried it past its maximum.
WRAP_BYTES_PER_S = 2.5e8
# The longest sample that needs no note: ten a second, with room for jitter.
FINE_S = 0.15
# Samples longer than this cannot show whether any radio would have dozed, since the longest driver
# timer is 2 s.
COARSEST_S = 2.5
# A logger may leave out silent rows, so a recording is coarse only if nearly all of it is.
NEARLY_ALL = 0.9
# With more resets than this number and this share, the columns are not one interface's counters.
MOST_RESETS, MOST_RESET_SHARE = 5, 0.02


def _count_if_known(text: str) -> float:
    return cells.count(text) if text else math.nan


_UNKNOWN, _RX, _TX = range(3)
_COUNTS = ("rx_bytes", "tx_bytes", "rx_unicast", "tx_unicast")
_COLUMNS = (
    TIME,
    *(Column(name, "u8", cells.count, numeric=True) for name in _COUNTS[:2]),
    *(Column(name, "f8", _count_if_known, optional=True) for name in _COUNTS[2:]),
    Column("first", "i1", cells.word({"rx": _RX, "tx": _TX, "": _UNKNOWN}), optional=True),
)
_LINK_COLUMNS = (
    Column("hardware", "O", cells.word({name: name for name in HARDWARE_NAMES} | {"": None}), True),
    Column("dtim", "O", lambda text: cells.count(text, 1, 255) if text else None, optional=True),
)
# A note is given if the tally under its key is not zero.
_NOTES = {
    "resets": "The counters were reset {resets}, first at line {line}. "
    "A sample that spans a reset counts as silent.",
    "mostly_rough": "Samples are about {mean_s} s apart and hide shorter silences, "
    "so the figures are rough. `wifiadaptctl record` takes ten a second.",
    "coarse": f"Rows are over {COARSEST_S} s apart {{coarse}}. "
    "Traffic in such a pause counts as arriving at its end.",
    "cast_unknown": "Byte counters cannot tell broadcast from unicast, so light reception with "
    "nothing sent counts as broadcast. Such group packets are not scored.",
    "order_unknown": "Counters do not show who spoke first in a sample, so received bytes count "
    "as first. That can overstate waiting.",
}


class CounterRecording(Recording):
    """A sample, the change from one row to the next, becomes up to two packets at its end."""

    kind = "counters"

    def __init__(self, path: Path, table: Table) -> None:
        super().__init__(path)
        rows, _ = next(table.blocks(_COLUMNS + _LINK_COLUMNS, []))
        self.hardware, self.dtim = rows["hardware"][0], rows["dtim"][0]

    def _read(self, file: BufferedReader, timeline: Timeline) -> Iterator[Packets]:
        tally: Counter[str] = Counter()
        previous: Rows = {}
        busy_s = np.array([-math.inf])
        with Table(file) as table:
            for rows, unterminated in table.blocks(_COLUMNS, self.notes):
                # A counter that was cut off in mid-number is smaller than in the row before.
                if unterminated and previous and any(rows[n] < previous[n] for n in _COUNTS):
                    self.notes.append(CUT_OFF.format(rows["line"][0]))
                    continue
                rows["time_s"] = timeline.place(rows["time_s"], rows["line"])
                if previous:
                    rows = {name: np.append(previous[name], rows[name]) for name in rows}
                previous = {name: values[-1:] for name, values in rows.items()}
                packets = _packets(rows, tally)
                if tally["samples"] >= 1000:  # enough to refuse a long file without playing it all
                    _refuse_if_unusable(tally, timeline.end_s)
                busy_s = np.append(busy_s[-1], packets.time_s[packets.unicast])
                yield _bridged(packets, rows["time_s"], busy_s)
        _refuse_if_unusable(tally, timeline.end_s)
        tally["mostly_rough"] = tally["rough"] > tally["samples"] / 2
        facts = {name: "once" if n == 1 else f"{n} times" for name, n in tally.items()}
        facts.update(line=str(tally["line"]), mean_s=f"{timeline.end_s / tally['samples']:.2g}")
        self.notes += [note.format(**facts) for name, note in _NOTES.items() if tally[name]]


def _refuse_if_unusable(tally: Counter[str], seconds: float) -> None:
    if not seconds:
        raise RecordingError(
            "counters need rows at two different times; record for longer, "
            "or use the original file if the times have lost digits or become serial dates"
        )
    if tally["resets"] > max(MOST_RESETS, MOST_RESET_SHARE * tally["samples"]):
        raise RecordingError(
            f"line {tally['line']}: the counters fall or leap here, and in {tally['resets']} "
            f"of {tally['samples']} samples; rx_bytes and tx_bytes must be cumulative, "
            "and not from several interfaces"
        )
    if tally["coarse"] > NEARLY_ALL * tally["samples"]:
        raise RecordingError(
            f"samples are about {seconds / tally['samples']:.3g} s apart, too coarse to judge "
            f"power save (the limit is {COARSEST_S} s); check that time_s is in seconds, "
            "or use `wifiadaptctl record`, which takes ten a second"
        )


def _packets(rows: Rows, tally: Counter[str]) -> Packets:
    """Arrays here have a row for each sample, and a column each for received and sent."""
    seconds = np.diff(rows["time_s"])
    sizes, reset = _growth(np.column_stack([rows["rx_bytes"], rows["tx_bytes"]]), seconds)
    counted = np.diff(np.column_stack([rows["rx_unicast"], rows["tx_unicast"]]), axis=0)
    known = counted >= 0  # false where a cell is empty, or the count started again
    guessed = is_traffic(sizes[:, 0], sizes[:, 1], seconds)
    unicast = np.where(known, counted > 0, guessed[:, None])
    # `record` can count a unicast packet one sample before the interface counts its bytes.
    happened = ((sizes > 0) | (counted > 0)) & ~reset[:, None]
    first = rows["first"][1:]
    order_unknown = happened[:, 0] & happened[:, 1] & (first == _UNKNOWN)
    if reset.any() and not tally["resets"]:
        tally["line"] = rows["line"][1:][reset][0]  # of the first reset
    tally.update(samples=len(seconds), resets=reset.sum(), order_unknown=order_unknown.sum())
    tally.update(rough=(seconds > FINE_S).sum(), coarse=(seconds > COARSEST_S).sum())
    tally.update(cast_unknown=(happened & ~known).sum())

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
    span = np.maximum(seconds, SHORTEST_SAMPLE_S)[:, None]
    # Given a long enough pause any fall could be a wrap, but a reboot is far more likely.
    most_if_wrapped = WRAP_BYTES_PER_S * np.minimum(span, COARSEST_S)
    reset = np.logical_or(*(growth > np.where(fell, most_if_wrapped, FASTEST_BYTES_PER_S * span)).T)
    growth[reset] = 0
    return growth.astype(np.int64), reset
