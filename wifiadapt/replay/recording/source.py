"""A recording's file: its bytes, unpacked if need be, and how it is refused."""

import bz2
import io
import lzma
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Idle counters pack about 100 to 1. The limit keeps the work in proportion to the file.
LARGEST_EXPANSION = 1000
LONGEST_QUOTE = 40
_READ_BYTES = 1 << 13
# By a stream's first bytes: gzip, bzip2, xz, and xz's forerunner lzma.
_UNPACKERS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b\x08": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7z": lzma.LZMADecompressor,
    b"]\0\0": lzma.LZMADecompressor,
}
# Damage that hides the end of a stream looks just like a cut, so these messages name both.
_CUT = "The compressed data is cut off or damaged, so the recording's end is missing."
_CUT_AT_START = "its compressed data is cut off or damaged, and none can be unpacked; copy it again"


class RecordingError(Exception):
    """A recording cannot be used. The message says where, why and what to do."""


def quoted(text: str) -> str:
    """Text from a file, made short and harmless to a terminal."""
    return repr(text[:LONGEST_QUOTE]) + ("..." if len(text) > LONGEST_QUOTE else "")


@contextmanager
def opened(path: Path, notes: list[str]) -> Iterator[tuple[io.BufferedReader, Callable[[], float]]]:
    """The content, and the share of it read so far. Complaints get the file's name."""
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        if (name == "-" and not path.exists()) or not stat.S_ISREG(path.stat().st_mode):
            raise RecordingError(
                "this is not a regular file, and standard input or a pipe cannot be read twice; "
                "save the recording as a CSV, pcap or pcapng file, and name that"
            )
        with path.open("rb") as file:
            size, magic = max(path.stat().st_size, 1), file.peek(3)[:3]
            raw = _Unpacked(file, magic, size, notes) if magic in _UNPACKERS else None
            try:
                yield io.BufferedReader(raw) if raw else file, lambda: min(file.tell() / size, 1.0)
            except RecordingError:
                # Damage can unpack as nonsense long before a checksum shows it. Read on to the
                # end, so that the damage is blamed and not the nonsense.
                while raw and raw.read(_READ_BYTES):
                    pass
                raise
    except RecordingError as error:
        raise RecordingError(f"{name}: {error}" + f". {_CUT}" * (_CUT in notes)) from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or "its compressed data is damaged; copy it again"
        raise RecordingError(f"{name}: cannot be read: {cause}") from error


class _Unpacked(io.RawIOBase):
    """The content of every stream in a packed file.

    `bz2.open` and `lzma.open` are not used: they take a later stream that is damaged for trailing
    garbage, and end there without a word. `gzip.open` does the same if it has turned to zeros.
    """

    def __init__(self, file: io.BufferedReader, magic: bytes, size: int, notes: list[str]) -> None:
        self._file, self._magic, self._size, self._notes = file, magic, size, notes
        self._stream, self._unpacked = _UNPACKERS[magic](), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # zlib hands back the input that it had no room to unpack. bz2 and lzma keep theirs.
        packed = getattr(self._stream, "unconsumed_tail", b"")
        while self._unpacked <= LARGEST_EXPANSION * self._size:
            if self._stream.eof:
                if not (packed := self._stream.unused_data + self._file.read(len(self._magic))):
                    return 0
                if not self._magic.startswith(packed[: len(self._magic)]):
                    raise OSError("what follows a stream is not another stream")
                self._stream = _UNPACKERS[self._magic]()
            if content := self._stream.decompress(packed, len(buffer)):
                buffer[: len(content)] = content
                self._unpacked += len(content)
                return len(content)
            if not (self._stream.eof or (packed := self._file.read(_READ_BYTES))):
                if not self._unpacked:
                    raise RecordingError(_CUT_AT_START)
                self._notes += [_CUT] * (_CUT not in self._notes)
                return 0
        raise RecordingError(f"it is packed over {LARGEST_EXPANSION} to 1; unpack it first")
