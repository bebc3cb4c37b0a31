"""Processes that keep the radio awake for as long as they live."""

import ctypes
import os
from collections.abc import Callable

from wifiadapt.daemon.control import Peer
from wifiadapt.daemon.waiting import Waiter
from wifiadapt.protocol import ControlError

MAX_HOLDS = 256
_SYS_PIDFD_OPEN = 434


def _pidfd_open(pid: int) -> int:
    """Pythons built against an old C library, as conda's and uv's are, lack os.pidfd_open."""
    arguments = map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0))
    pidfd: int = ctypes.CDLL(None, use_errno=True).syscall(*arguments)
    if pidfd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pidfd


class Holds:
    """Watches the process itself, since commands such as ssh close inherited descriptors."""

    def __init__(self, waiter: Waiter, on_change: Callable[[bool, float], None]) -> None:
        self._waiter = waiter
        self._on_change = on_change
        self._pidfds: dict[int, int] = {}

    def add(self, peer: Peer, now: float) -> None:
        if peer.pid in self._pidfds:
            return
        if len(self._pidfds) >= MAX_HOLDS:
            raise ControlError(f"{MAX_HOLDS} commands already hold the radio awake")
        try:
            pidfd = self._pidfds[peer.pid] = _pidfd_open(peer.pid)
        except OSError as error:
            raise ControlError(f"cannot follow the process: {error.strerror}") from error
        self._waiter.watch(pidfd, lambda now: self._end(peer.pid, now))
        self._on_change(True, now)

    def _end(self, pid: int, now: float) -> None:
        pidfd = self._pidfds.pop(pid)
        self._waiter.ignore(pidfd)
        os.close(pidfd)
        self._on_change(bool(self._pidfds), now)
