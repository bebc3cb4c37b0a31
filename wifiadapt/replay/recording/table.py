"""Stream the columns of a CSV file, with errors that name the line."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.source import RecordingError, quoted

LONGEST_LINE = 4096
HEADER_WITHIN_LINES = 20
BLOCK_CHARACTERS = 1 << 17
DELIMITERS = ",;\t|"
CUT_OFF = "Line {} is cut off and was dropped."

# Loggers' names for our columns: psutil's, Telegraf's, node_exporter's, netstat's and SNMP's among
# them. Names such as `in` or `download` are left out, as they do not say whose side or what unit.
_OTHER_NAMES = {
    "time_s": "time timestamp time_stamp ts datetime date_time epoch unix_time unixtime uptime "
    "elapsed seconds time_sec time_seconds timestamp_s epoch_s uptime_s elapsed_s",
    "rx_bytes": "rxbytes bytes_rx bytes_recv bytes_received received_bytes receive_bytes "
    "node_network_receive_bytes_total ibytes ifinoctets ifhcinoctets",
    "tx_bytes": "txbytes bytes_tx bytes_sent sent_bytes transmit_bytes "
    "node_network_transmit_bytes_total obytes ifoutoctets ifhcoutoctets",
    "interface": "iface ifname",
}
_OUR_NAME = {name: ours for ours, names in _OTHER_NAMES.items() for name in names.split()}
_FORMS = (
    "a counter recording has the columns time_s,rx_bytes,tx_bytes "
    "and a packet trace has time_s,direction,bytes"
)
# Why a file has no usable header. The first pattern that matches its first bytes gives the message.
_MISTAKES = {
    rb"\A\Z": "the file is empty; record again",
    rb"\A(\xff\xfe|\xfe\xff|\0?(\w\0){4})": "this is UTF-16 text; save it as CSV UTF-8",
    # zip and xlsx, xls, zstd, lz4, 7-Zip, gzip twice, and tar.
    rb"\A(PK\x03|\xd0\xcf|\(\xb5/|\x04\x22M|7z\xbc|\x1f\x8b\x08|.{257}ustar)": "this is a "
    "spreadsheet, an archive, or packed with other than gzip, bzip2 or xz; "
    "save it as CSV UTF-8, or unpack it",
    rb"No\.\W+Time\W+Source": "this is Wireshark's packet list, which does not show direction; "
    "save the capture itself, as pcapng, with File > Save As",
    rb"(?i)\bbytes|_bytes|\btime_s\b": "the header lacks the column time_s, or one of bytes; "
    f"{_FORMS}. Rename the columns",
    rb"": "this is damaged, or is not pcap, pcapng or UTF-8 CSV with a header in its first "
    f"{HEADER_WITHIN_LINES} lines; {_FORMS}",
}


class Column(NamedTuple):
    name: str
    dtype: str
    parse: Callable[[str], object]
    optional: bool = False  # where the column is missing, every cell reads as empty
    numeric: bool = False  # numpy's fast parser may stand in for `parse`


TIME = Column("time_s", "f8", cells.seconds, numeric=True)
Rows = dict[str, NDArray[Any]]  # by column, with each row's number under "line"


def _column_names(header: list[str]) -> list[str]:
    """Our names for a header's cells. Beside `time_s`, a `timestamp` is just another column."""
    names = ["_".join(re.findall(r"[^][()\s_-]+", cell.lower())) for cell in header]
    return [name if _OUR_NAME.get(name) in names else _OUR_NAME.get(name, name) for name in names]


class Table(io.TextIOWrapper):
    """A CSV file whose header names a time and bytes. Titles may stand above the header."""

    def __init__(self, file: io.BufferedReader) -> None:
        head = file.peek(512)
        super().__init__(file, encoding="utf-8-sig", errors="replace")
        self._interface = ""
        for self._header_line in range(1, HEADER_WITHIN_LINES + 1):
            line = self.readline(LONGEST_LINE + 1)
            for self._delimiter in DELIMITERS:
                self.names = _column_names(self._split(line))
                if TIME.name in self.names and {"bytes", "rx_bytes", "tx_bytes"} & {*self.names}:
                    self.time_renamed = TIME.name not in line.lower()
                    return
        self.close()
        causes = (cause for sign, cause in _MISTAKES.items() if re.search(sign, head, re.DOTALL))
        raise RecordingError(next(causes))

    def blocks(self, columns: Sequence[Column], notes: list[str]) -> Iterator[tuple[Rows, bool]]:
        """Some rows at a time, and whether they are a last line with every cell but no line end."""
        columns = [*columns, Column("interface", "?", self._same_interface, optional=True)]
        for column in columns:
            found = self.names.count(column.name)
            if found > 1 or not (found or column.optional):
                raise RecordingError(
                    f"line {self._header_line}: the header {'repeats' if found else 'lacks'} "
                    f"the column {column.name}, by this or a logger's name for it; {_FORMS}"
                )
        present = {self.names.index(each.name): each for each in columns if each.name in self.names}
        absent = [each for each in columns if each.name not in self.names]
        number, rest, empty = self._header_line + 1, "", True
        while (block := self.read(BLOCK_CHARACTERS)) or rest:
            *lines, rest = (rest + (block or "\n")).split("\n")
            # A power cut can leave any number of zero bytes at the end of a file.
            lengths = [*map(len, lines), len(rest.rstrip("\0"))]
            if block and max(lengths) > LONGEST_LINE:
                raise RecordingError(
                    f"line {number + lengths.index(max(lengths))}: longer than {LONGEST_LINE} "
                    "characters; the file is damaged or is not a recording"
                )
            rest = rest[: LONGEST_LINE + 1]
            if not block and self._is_cut(lines[0], present):
                notes.append(CUT_OFF.format(number))
                break
            rows = self._plain(lines, number, present) or self._spelled(lines, number, present)
            number += len(lines)
            if count := len(rows["line"]):
                empty = False
                rows |= {each.name: np.full(count, each.parse(""), each.dtype) for each in absent}
                yield rows, not block
        if empty:
            raise RecordingError("there is no complete row under the header; record for longer")

    def _split(self, line: str) -> list[str]:
        row = next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True))
        return [cell.strip() for cell in row]

    def _plain(self, lines: list[str], number: int, present: dict[int, Column]) -> Rows | None:
        """Parse well-formed lines at numpy's speed. None if any line needs a closer look."""
        # Unused columns are read too, so that a row with too many cells is noticed.
        dtype = [
            (present[at].name, present[at].dtype) if at in present else (f"unused {at}", "U1")
            for at in range(len(self.names))
        ]
        converters: dict[Any, Any] = {
            at: lru_cache(maxsize=64)(lambda text, parse=column.parse: parse(text.strip()))
            for at, column in present.items()
            if not column.numeric or (column is TIME and lines and cells.DATE.search(lines[0]))
        }
        layout: dict[str, Any] = {"delimiter": self._delimiter, "quotechar": '"', "comments": None}
        try:
            # Older numpy only warns as it cuts 1.5 down to the integer 1.
            with warnings.catch_warnings(action="error"):
                rows = np.loadtxt(lines, dtype, converters=converters, encoding=None, **layout)
        except (ValueError, Warning):
            return None
        if rows.size != len(lines) or not np.isfinite(rows[TIME.name]).all():
            return None
        columns = {column.name: rows[column.name].flatten() for column in present.values()}
        return columns | {"line": np.arange(number, number + len(lines), dtype=np.int64)}

    def _spelled(self, lines: list[str], number: int, present: dict[int, Column]) -> Rows:
        """Parse cell by cell: ten times slower, but it reads any spelling and names a bad cell."""
        parsed = [
            (*self._parse_row(row, at, present), at)
            for at, row in enumerate(map(self._split, lines), number)
            # Skip empty rows and # remarks, but not a spreadsheet's #VALUE! beside other cells.
            if any(row[1:]) or (row and row[0] and not row[0].startswith("#"))
        ]
        dtype = [*((column.name, column.dtype) for column in present.values()), ("line", "i8")]
        rows = np.array(parsed, dtype)
        return {name: rows[name].copy() for name, _ in dtype}

    def _parse_row(self, row: list[str], number: int, present: dict[int, Column]) -> list[object]:
        values = []
        for at, column in present.items():
            text = row[at] if at < len(row) else ""
            try:
                values.append(column.parse(text))
            except ValueError as error:
                cause = f"{column.name} is {quoted(text) if text else 'empty'}, {error}"
                if _column_names([text]) == [column.name]:
                    cause = "a second header starts here; give each recording its own file"
                raise RecordingError(f"line {number}: {cause}") from None
        # A row may leave off empty cells, but a short row that ends in a number may have been cut.
        last = present.get(len(row) - 1)
        if any(row[len(self.names) :]) or (any(self.names[len(row) :]) and last and last.numeric):
            raise RecordingError(
                f"line {number}: there are {len(row)} cells, but the header has {len(self.names)}; "
                "look for a stray separator, or a line that was cut or joined to another"
            )
        return values

    def _is_cut(self, line: str, present: dict[int, Column]) -> bool:
        """Whether a last line with no line end was cut off. Some editors save a whole one so."""
        try:
            self._spelled([line], 0, present)
        except RecordingError:
            return True
        row = self._split(line)
        return "\0" in line or (any(row) and len(row) < len(self.names))

    def _same_interface(self, name: str) -> bool:
        self._interface = self._interface or name
        if name not in ("", self._interface):
            raise ValueError("so there are several interfaces; keep the Wi-Fi interface's rows")
        return True
