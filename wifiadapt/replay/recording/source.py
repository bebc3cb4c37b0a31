"""A recording's file: its bytes, unpacked if need be, and how it is refused."""

import bz2
import gzip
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
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip, b"BZh": bz2, b"\xfd7z": lzma, b"]\0\0": lzma}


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
            size, content = max(path.stat().st_size, 1), file
            if packer := _PACKERS.get(file.peek(3)[:3]):
                content = io.BufferedReader(_Unpacked(packer.open(file), size, notes))
            yield content, lambda: min(file.tell() / size, 1.0)
    except RecordingError as error:
        raise RecordingError(f"{name}: {error}") from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or "its compressed data is damaged; copy it again"
        raise RecordingError(f"{name}: cannot be read: {cause}") from error


class _Unpacked(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase, packed_size: int, notes: list[str]) -> None:
        self._stream, self._notes, self._room = stream, notes, LARGEST_EXPANSION * packed_size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._stream.tell() > self._room:
            raise RecordingError(f"it is packed over {LARGEST_EXPANSION} to 1; unpack it first")
        try:
            return self._stream.readinto1(buffer)
        except EOFError:
            self._notes.append("The compressed data is cut off, so the recording's end is missing.")
            self._stream = io.BytesIO()
            return 0
