"""How a recording is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LONGEST_QUOTE = 40


class RecordingError(Exception):
    """A recording cannot be used. The message says where, why and what to do."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before each complaint about it."""
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{name}: {error}") from None
    except OSError as error:
        raise RecordingError(f"{name}: cannot be read: {error.strerror}") from error


def quoted(text: str) -> str:
    """Text from a file, made short and harmless to a terminal."""
    return repr(text[:LONGEST_QUOTE]) + ("..." if len(text) > LONGEST_QUOTE else "")
