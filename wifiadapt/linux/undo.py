"""What to put back, kept where it outlives a killed process."""

from pathlib import Path

# Records are kept for this many stations that have gone. One may come back, as from another network
# namespace, but most never do.
_ABSENT_KEPT = 32


class UndoLog:
    """One empty file for each value of one station, made before the value is changed.

    The value is in the name, so a record needs no space on a full disk and is never half written.
    """

    def __init__(self, directory: Path, wdev: int) -> None:
        self._stem = directory / f"undo-{wdev}"
        records = (path.name.split("-") for path in directory.glob(f"undo-{wdev}-*-*"))
        self.values = {name: int(value) for _, _, name, value in records}
        self._unsaved: dict[str, str] = {}

    @property
    def problem(self) -> str | None:
        return next(iter(self._unsaved.values()), None)

    def remember(self, name: str, value: int, come_what_may: bool = False) -> None:
        """Record the value to put back, unless an earlier one is on record.

        If the record cannot be written, this raises OSError, so that the change is not made. Pass
        `come_what_may` for a change that is safe to leave behind: it then only sets `problem`.
        """
        if name in self.values:
            return
        try:
            self._path(name, value).touch()
        except OSError as error:
            cause = f"cannot write in {self._stem.parent}: {error.strerror}"
            if not come_what_may:
                raise OSError(error.errno, cause) from error
            self._unsaved[name] = f"{cause}; if the service is killed, the radio will stay awake"
        self.values[name] = value

    def forget(self, name: str) -> None:
        value = self.values.pop(name, None)
        if value is not None and not self._unsaved.pop(name, None):
            self._path(name, value).unlink(missing_ok=True)

    def _path(self, name: str, value: int) -> Path:
        return Path(f"{self._stem}-{name}-{value}")


def pending(directory: Path) -> set[int]:
    """The stations that have something to put back."""
    return {int(path.name.split("-")[1]) for path in directory.glob("undo-*-*-*")}


def discard_oldest(directory: Path, present: set[int]) -> None:
    """Bound what is kept for stations that have gone. The kernel numbers them in order."""
    for wdev in sorted(pending(directory) - present)[:-_ABSENT_KEPT]:
        for path in directory.glob(f"undo-{wdev}-*"):
            path.unlink()
