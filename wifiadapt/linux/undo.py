"""What to put back, kept where it outlives a killed process."""

from pathlib import Path


class UndoLog:
    """One small file for each value of one interface, written before the value is changed."""

    def __init__(self, directory: Path, ifindex: int) -> None:
        self._directory = directory
        self._prefix = f"undo.{ifindex}"
        self._paths: dict[str, Path] = {}  # kept, since making one costs as much as a toggle
        self.values: dict[str, int] = {}
        for path in directory.glob(f"{self._prefix}.*"):
            # An empty file means a kill between creating and filling it, so before any change.
            if text := path.read_text():
                self.values[path.suffix[1:]] = int(text)
            else:
                path.unlink()

    def remember(self, name: str, value: int) -> None:
        """Keep a value, unless an earlier one is kept."""
        if name not in self.values:
            self._path(name).write_bytes(b"%d" % value)
            self.values[name] = value

    def forget(self, name: str) -> None:
        if self.values.pop(name, None) is not None:
            self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        if name not in self._paths:
            self._paths[name] = self._directory / f"{self._prefix}.{name}"
        return self._paths[name]


def pending(directory: Path) -> set[int]:
    """The interfaces that have something to put back."""
    return {int(path.name.split(".")[1]) for path in directory.glob("undo.*.*")}


def discard_vanished(directory: Path, present: set[int]) -> None:
    """Drop what was kept for interfaces that no longer exist."""
    for ifindex in pending(directory) - present:
        for path in directory.glob(f"undo.{ifindex}.*"):
            path.unlink()
