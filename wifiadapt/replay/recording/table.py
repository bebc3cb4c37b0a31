"""Stream the columns of a CSV file, with errors that name the line."""

import csv
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from wifiadapt.replay.recording import cells
from wifiadapt.replay.recording.errors import RecordingError, quoted

LONGEST_LINE = 4096
HEADER_WITHIN_LINES = 20
BLOCK_CHARACTERS = 1 << 17
DELIMITERS = ",;\t|"
CUT_OFF = "Line {} is cut off and was dropped."


class Column(NamedTuple):
    name: str
    dtype: str
    parse: Callable[[str], object]
    optional: bool = False  # where the column is missing, every cell reads as empty
    numeric: bool = False  # plain cells mean the same to numpy as to `parse`


TIME = Column("time_s", "f8", cells.seconds, numeric=True)
INTERFACE = Column("interface", "O", str, optional=True)


class Block(NamedTuple):
    """One or more rows."""

    columns: dict[str, NDArray[Any]]
    lines: NDArray[np.int64]
    unterminated: bool  # the file's last line, alone, with every cell but no line end


class Table:
    """A CSV file whose header names a `time_s` column. Titles may stand above the header."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file, _as_text(file) as text:
            self._header_line, self._delimiter, self.names = _find_header(text)

    def blocks(
        self, file: BinaryIO, columns: Sequence[Column], notes: list[str]
    ) -> Iterator[Block]:
        """The rows under the header, of which there is at least one."""
        columns = [*columns, INTERFACE]
        self._check_header(columns)
        interfaces: set[str] = set()
        empty = True
        with _as_text(file) as text:
            for _ in range(self._header_line):
                text.readline(LONGEST_LINE + 1)
            for number, lines, terminated in _line_batches(text, self._header_line + 1):
                if terminated:
                    rows, numbers = self._parse(lines, number, columns)
                else:
                    rows, numbers = self._parse_last(lines[0], number, columns, notes)
                if not len(rows):
                    continue
                empty = False
                if INTERFACE.name in self.names:
                    _check_one_interface(interfaces, rows[INTERFACE.name], numbers)
                values = {column.name: self._values(rows, column) for column in columns}
                yield Block(values, numbers, not terminated)
        if empty:
            raise RecordingError("there is no complete row under the header; record for longer")

    def first_row(self, columns: Sequence[Column]) -> dict[str, Any]:
        with self.path.open("rb") as file:
            blocks = self.blocks(file, columns, [])
            return {name: values[0] for name, values in next(blocks).columns.items()}

    def _check_header(self, columns: Sequence[Column]) -> None:
        for column in columns:
            found = self.names.count(column.name)
            if found > 1 or not (found or column.optional):
                raise RecordingError(
                    f"line {self._header_line}: the header {'repeats' if found else 'lacks'} "
                    f"the column {column.name}; {_FORMS}"
                )

    def _values(self, rows: NDArray[np.void], column: Column) -> NDArray[Any]:
        if column.name in self.names:
            return rows[column.name]
        return np.broadcast_to(np.array(column.parse(""), column.dtype), len(rows))

    def _parse(
        self, lines: list[str], number: int, columns: Sequence[Column]
    ) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        present = {self.names.index(each.name): each for each in columns if each.name in self.names}
        rows = self._parse_plain(lines, present)
        if rows is not None and len(rows) == len(lines) and np.isfinite(rows[TIME.name]).all():
            return rows, np.arange(number, number + len(lines), dtype=np.int64)
        # Something is unusual or wrong. Going cell by cell is ten times slower, and finds it.
        parsed = {}
        for at, line in enumerate(lines, number):
            row = _split(line, self._delimiter)
            # A spreadsheet's #VALUE! is no comment: other cells stand beside it.
            if any(row[1:]) or (row and row[0] and not row[0].startswith("#")):
                parsed[at] = self._parse_row(row, at, present)
        dtype = [(column.name, column.dtype) for column in present.values()]
        return np.array(list(parsed.values()), dtype), np.array(list(parsed), np.int64)

    def _parse_plain(self, lines: list[str], present: dict[int, Column]) -> NDArray[np.void] | None:
        # Unused columns are read too, so that a row with too many cells is noticed.
        dtype = [
            (present[at].name, present[at].dtype) if at in present else (f"unused {at}", "U1")
            for at in range(len(self.names))
        ]
        converters: dict[Any, Any] = {
            at: lru_cache(maxsize=64)(lambda text, parse=column.parse: parse(text.strip()))
            for at, column in present.items()
            if not column.numeric
        }
        try:
            # Older numpy only warns as it cuts 1.5 down to the integer 1.
            with warnings.catch_warnings(action="error"):
                return np.loadtxt(
                    lines,
                    dtype,
                    comments=None,
                    delimiter=self._delimiter,
                    converters=converters,
                    ndmin=1,
                    encoding=None,
                    quotechar='"',
                )
        except (ValueError, Warning):
            return None

    def _parse_row(
        self, row: list[str], number: int, present: dict[int, Column]
    ) -> tuple[object, ...]:
        values = []
        for at, column in present.items():
            text = row[at] if at < len(row) else ""
            try:
                values.append(column.parse(text))
            except ValueError as error:
                cause = f"{column.name} is {quoted(text) if text else 'empty'}, {error}"
                if text.lower() == column.name:
                    cause = "a second header starts here; give each recording its own file"
                raise RecordingError(f"line {number}: {cause}") from None
        # Empty cells may be left off the end of a row, but a number there may have been cut.
        last = present.get(len(row) - 1)
        if any(row[len(self.names) :]) or (any(self.names[len(row) :]) and last and last.numeric):
            raise RecordingError(
                f"line {number}: there are {len(row)} cells, but the header has {len(self.names)}; "
                "look for a stray separator, or a line that was cut or joined to another"
            )
        return tuple(values)

    def _parse_last(
        self, line: str, number: int, columns: Sequence[Column], notes: list[str]
    ) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        """A line with no end is either whole, as some editors save it, or was cut by a kill."""
        row = _split(line, self._delimiter)
        try:
            if "\0" not in line and (len(row) >= len(self.names) or not any(row)):
                return self._parse([line], number, columns)
        except RecordingError:
            pass
        notes.append(CUT_OFF.format(number))
        return self._parse([], number, columns)


_FORMS = (
    "a counter recording has the columns time_s,rx_bytes,tx_bytes "
    "and a packet trace has time_s,direction,bytes"
)


def _as_text(file: BinaryIO) -> TextIO:
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")


def _split(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]


def _find_header(text: TextIO) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter, and its column names."""
    for number in range(1, HEADER_WITHIN_LINES + 1):
        line = text.readline(LONGEST_LINE + 1)
        if not line and number == 1:
            raise RecordingError("the file is empty; record again")
        for delimiter in DELIMITERS:
            names = ["_".join(name.lower().split()) for name in _split(line, delimiter)]
            if TIME.name in names and len(names) > 1:
                return number, delimiter, names
    raise RecordingError(
        f"this is not pcap, pcapng or UTF-8 CSV with a header in its first {HEADER_WITHIN_LINES} "
        f"lines; {_FORMS}. Unpack a compressed file, and save a spreadsheet as CSV UTF-8"
    )


def _line_batches(text: TextIO, number: int) -> Iterator[tuple[int, list[str], bool]]:
    """Batches of lines, with the first one's number and whether they have line ends."""
    rest = ""
    while block := text.read(BLOCK_CHARACTERS):
        *lines, rest = (rest + block).split("\n")
        # A power cut can leave any number of zero bytes at the end of a file.
        lengths = [*map(len, lines), len(rest.rstrip("\0"))]
        if max(lengths) > LONGEST_LINE:
            raise RecordingError(
                f"line {number + lengths.index(max(lengths))}: longer than {LONGEST_LINE} "
                "characters; the file is damaged or is not a recording"
            )
        rest = rest[: LONGEST_LINE + 1]
        yield number, lines, True
        number += len(lines)
    if rest:
        yield number, [rest], False


def _check_one_interface(seen: set[str], names: NDArray[Any], lines: NDArray[np.int64]) -> None:
    for name, line in zip(names, lines, strict=True):
        if name and name not in seen:
            seen.add(name)
            if len(seen) > 1:
                raise RecordingError(
                    f"line {line}: there are several interfaces "
                    f"({', '.join(map(quoted, sorted(seen)))}); keep the Wi-Fi interface's rows"
                )
