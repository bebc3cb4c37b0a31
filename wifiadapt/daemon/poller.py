"""The service's one wait."""

import select
import signal
import socket
from collections.abc import Callable, Iterable

Handler = Callable[[float], None]  # takes the present time


class Poller:
    """Calls a handler when its descriptor is readable."""

    def __init__(self) -> None:
        self._epoll = select.epoll()
        self._handlers: dict[int, Handler] = {}

    def watch(self, descriptor: int, handler: Handler) -> None:
        if descriptor not in self._handlers:
            self._epoll.register(descriptor, select.EPOLLIN)
        self._handlers[descriptor] = handler

    def ignore(self, descriptor: int) -> None:
        """Stop watching. Call this before closing the descriptor."""
        if self._handlers.pop(descriptor, None):
            self._epoll.unregister(descriptor)

    def watch_signals(self, numbers: Iterable[int], handler: Callable[[int, float], None]) -> None:
        """Handle signals between wakes, never in the middle of one."""
        reader, writer = self._signal_pipe = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in numbers:
            signal.signal(number, lambda *_: None)
        self.watch(reader.fileno(), lambda now: handler(reader.recv(1)[0], now))

    def wait(self, seconds: float) -> int | None:
        """Sleep until a descriptor is readable and return it, or None after `seconds`.

        The kernel hands out ready descriptors in turn, so none starves.
        """
        ready = self._epoll.poll(max(seconds, 0), maxevents=1)
        return ready[0][0] if ready else None

    def handle(self, descriptor: int, now: float) -> None:
        """Call a descriptor's handler, if it is still watched."""
        if handler := self._handlers.get(descriptor):
            handler(now)
