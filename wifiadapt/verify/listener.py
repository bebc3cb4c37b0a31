"""The sockets: echo requests, the times of all other traffic, and our frames."""

import select
import socket
import struct
from contextlib import suppress

from wifiadapt.linux import clock
from wifiadapt.linux.traffic import TrafficSocket
from wifiadapt.measure.pings import STAMP_BYTES, Echo

_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")
_ECHO = struct.Struct(f"!B3xHH{STAMP_BYTES}s")  # type, identifier, sequence number, payload
_PROTOCOLS = {socket.AF_INET: socket.IPPROTO_ICMP, socket.AF_INET6: socket.IPPROTO_ICMPV6}
_ECHO_REQUEST = {socket.AF_INET: 8, socket.AF_INET6: 128}


class Listener:
    """Needs CAP_NET_RAW. The kernel answers the pings, as it always does."""

    now = staticmethod(clock.now)

    def __init__(self, name: str, bssid: bytes) -> None:
        self.traffic: list[float] = []
        self.frames: list[float] = []
        self._bssid, self._packets = bssid, TrafficSocket(name)
        self._sockets = []
        for family, protocol in _PROTOCOLS.items():
            if family == socket.AF_INET or socket.has_dualstack_ipv6():
                sock = socket.socket(family, socket.SOCK_RAW, protocol)
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, name.encode())
                sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
                self._sockets.append(sock)

    def wait(self, until: float) -> Echo | None:
        """The next echo request. It may return early with none."""
        ready, _, _ = select.select(self._sockets, [], [], max(until - self.now(), 0))
        offset_s = clock.wall_offset()
        if self._packets.discard_if_full():
            self.traffic.append(self.now())
        self.traffic += [time for time, _, _ in self._packets.read(offset_s)]
        if not ready:
            return None
        data, ((_, _, stamp),), _, source = ready[0].recvmsg(128, socket.CMSG_SPACE(_TIMESPEC.size))
        if ready[0].family == socket.AF_INET:  # only there is the IP header passed on
            data = data[4 * (data[0] & 15) :]
        kind, identifier, sequence, payload = _ECHO.unpack_from(data + bytes(_ECHO.size))
        if kind != _ECHO_REQUEST[ready[0].family]:
            return None
        seconds, nanoseconds = _TIMESPEC.unpack(stamp)
        return Echo(seconds - offset_s + nanoseconds / 1e9, (source, identifier), sequence, payload)

    def send_frame(self) -> None:
        with suppress(OSError):  # a frame that was not sent is no evidence either way
            self._packets.send_frame(self._bssid)
            self.frames.append(self.now())
