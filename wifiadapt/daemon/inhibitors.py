"""`wifiadaptctl hold`: inhibit dozing for as long as a process lives, or for a time."""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wifiadapt.daemon.poller import Poller
from wifiadapt.protocol import ControlError
from wifiadapt.radio.types import NEVER

MAX_PROCESSES = 256
_SYS_PIDFD_OPEN = 434
# Loaded once: each load makes a class, which only the collector of cycles would free.
_C_LIBRARY = ctypes.CDLL(None, use_errno=True)


def pidfd_open(pid: int) -> int:
    """A descriptor that becomes readable when the process ends.

    It calls the kernel directly, since Pythons built against an old C library, as conda's and uv's
    are, lack os.pidfd_open.
    """
    arguments = map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0))
    pidfd: int = _C_LIBRARY.syscall(*arguments)
    if pidfd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pidfd


class _Process(NamedTuple):
    pidfd: int
    uid: int
    frameless: bool
    record: Path


class Inhibitors:
    """The inhibitors in force: each lasts for a time, or for the life of a process.

    The process itself is watched and not its connection, since commands such as ssh close inherited
    descriptors. An empty file for each inhibitor carries it over a restart of the service.
    """

    def __init__(self, directory: Path, poller: Poller, on_end: Callable[[float], None]) -> None:
        self._directory, self._poller, self._on_end = directory, poller, on_end
        self._by_pid: dict[int, _Process] = {}
        timed = (record.name.split("-") for record in directory.glob("timed-*-*"))
        self._timed = {int(uid): float(until) for _, uid, until in timed}
        for record in directory.glob("hold-*-*-*"):
            pid, inode, frameless, *uid = map(int, record.name.split("-")[1:])
            with suppress(OSError):
                # From Linux 6.9 on, the inode tells this process from a later one with its number.
                if os.fstat(pidfd := pidfd_open(pid)).st_ino == inode:
                    self._follow(pid, _Process(pidfd, sum(uid), bool(frameless), record))
                    continue
                os.close(pidfd)
            record.unlink(missing_ok=True)

    def in_force(self) -> tuple[dict[int, float], bool]:
        """Until when each user inhibits dozing, and whether any must have no frames."""
        processes = self._by_pid.values()
        until = self._timed | {each.uid: NEVER for each in processes}
        return until, any(each.frameless for each in processes)

    def add_timed(self, uid: int, until: float) -> None:
        """Inhibit dozing until then. This replaces the user's earlier timed one, even if longer."""
        self._end_timed(uid)
        self._timed[uid] = until
        self._keep(self._directory / f"timed-{uid}-{until:.3f}")

    def add(self, pid: int, uid: int, frameless: bool) -> None:
        if pid in self._by_pid:
            return
        if len(self._by_pid) >= MAX_PROCESSES:
            raise ControlError(f"{MAX_PROCESSES} commands already keep the radio awake")
        try:
            pidfd = pidfd_open(pid)
        except OSError as error:
            raise ControlError(f"cannot follow the process: {error.strerror}") from error
        record = self._directory / f"hold-{pid}-{os.fstat(pidfd).st_ino}-{frameless:d}-{uid}"
        self._follow(pid, _Process(pidfd, uid, frameless, record))
        self._keep(record)

    def end(self, uid: int) -> None:
        """End a user's inhibitors, or for root everyone's. The commands themselves run on."""
        for owner in [each for each in self._timed if uid in (0, each)]:
            self._end_timed(owner)
        for pid in [pid for pid, each in self._by_pid.items() if uid in (0, each.uid)]:
            self._drop(pid)

    def close(self) -> None:
        for process in self._by_pid.values():
            os.close(process.pidfd)

    def _keep(self, record: Path) -> None:
        try:
            record.touch()
        except OSError as error:
            cause = f"{self._directory}: {error.strerror}"
            message = f"the radio stays awake only until the service restarts: {cause}"
            raise ControlError(message) from error

    def _end_timed(self, uid: int) -> None:
        self._timed.pop(uid, None)
        with suppress(OSError):
            for record in self._directory.glob(f"timed-{uid}-*"):
                record.unlink()

    def _follow(self, pid: int, process: _Process) -> None:
        self._by_pid[pid] = process
        self._poller.watch(process.pidfd, partial(self._ended, pid))

    def _ended(self, pid: int, now: float) -> None:
        self._drop(pid)
        self._on_end(now)

    def _drop(self, pid: int) -> None:
        process = self._by_pid.pop(pid)
        self._poller.ignore(process.pidfd)
        os.close(process.pidfd)
        with suppress(OSError):  # the next start finds the process gone
            process.record.unlink()
