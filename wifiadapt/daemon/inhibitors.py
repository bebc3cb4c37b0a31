"""Keep the radio awake for as long as a process lives, or for a time."""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wifiadapt.daemon.poller import Poller
from wifiadapt.protocol import ControlError

MAX_HOLDS = 256
_SYS_PIDFD_OPEN = 434


def pidfd_open(pid: int) -> int:
    """Pythons built against an old C library, as conda's and uv's are, lack os.pidfd_open."""
    arguments = map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0))
    pidfd: int = ctypes.CDLL(None, use_errno=True).syscall(*arguments)
    if pidfd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pidfd


class _Hold(NamedTuple):
    pidfd: int
    frameless: bool
    record: Path


class Holds:
    """Watches the process itself, since commands such as ssh close inherited descriptors.

    An empty file for each hold carries it over a restart of the service.
    """

    def __init__(self, directory: Path, poller: Poller, on_end: Callable[[float], None]) -> None:
        self._directory, self._poller, self._on_end = directory, poller, on_end
        self._by_pid: dict[int, _Hold] = {}
        timed = (record.name.split("-") for record in directory.glob("timed-*-*"))
        self._timed = {int(uid): float(until) for _, uid, until in timed}
        for record in directory.glob("hold-*-*-*"):
            pid, _, frameless = map(int, record.name.split("-")[1:])
            with suppress(OSError):
                if self._follow(pid, bool(frameless)) == record:
                    continue
                self._drop(pid)
            record.unlink(missing_ok=True)

    def in_force(self) -> tuple[set[bool], float]:
        """Whether each kind that follows a process is frameless, and when the timed ones end."""
        kinds = {hold.frameless for hold in self._by_pid.values()}
        return kinds, max(self._timed.values(), default=0)

    def add_timed(self, uid: int, until: float) -> None:
        """Each user has one, so a short one ends that user's longer one."""
        self._timed[uid] = until
        try:
            for record in self._directory.glob(f"timed-{uid}-*"):
                record.unlink()
            (self._directory / f"timed-{uid}-{until:.3f}").touch()
        except OSError as error:
            raise self._unsaved(error) from error

    def add(self, pid: int, frameless: bool) -> None:
        if pid in self._by_pid:
            return
        if len(self._by_pid) >= MAX_HOLDS:
            raise ControlError(f"{MAX_HOLDS} commands already keep the radio awake")
        try:
            self._follow(pid, frameless).touch()
        except OSError as error:
            if pid not in self._by_pid:
                raise ControlError(f"cannot follow the process: {error.strerror}") from error
            raise self._unsaved(error) from error

    def close(self) -> None:
        for hold in self._by_pid.values():
            os.close(hold.pidfd)

    def _unsaved(self, error: OSError) -> ControlError:
        cause = f"{self._directory}: {error.strerror}"
        return ControlError(f"the radio stays awake only until the service restarts: {cause}")

    def _follow(self, pid: int, frameless: bool) -> Path:
        pidfd = pidfd_open(pid)
        # From Linux 6.9 on, the inode tells this process from a later one with its number.
        record = self._directory / f"hold-{pid}-{os.fstat(pidfd).st_ino}-{frameless:d}"
        self._by_pid[pid] = _Hold(pidfd, frameless, record)

        def ended(now: float) -> None:
            self._drop(pid)
            self._on_end(now)

        self._poller.watch(pidfd, ended)
        return record

    def _drop(self, pid: int) -> None:
        hold = self._by_pid.pop(pid)
        self._poller.ignore(hold.pidfd)
        os.close(hold.pidfd)
        with suppress(OSError):  # the next start finds the process gone
            hold.record.unlink()
