"""The traffic socket: the time, direction and size of each unicast packet, from a shared ring."""

import errno
import mmap
import socket
import struct
from array import array

from wifiadapt.linux.traffic_filter import (
    BROADCASTS_ONLY,
    attach_filter,
    subnet_broadcasts,
    unicast_only,
)
from wifiadapt.radio.chatter import FRAME_ETHERTYPE
from wifiadapt.radio.types import Packet

# The ring's capacity. A video call fills about a third of it between two wakes of the service.
RING_PACKETS = 2048

_SOL_PACKET, _PACKET_RX_RING, _PACKET_VERSION, _TPACKET_V2 = 263, 5, 10, 1
_PACKET_STATISTICS, _ETH_P_ALL = 6, 3
_SLOT_BYTES = 128
# From struct tpacket2_hdr and the sockaddr_ll after it: status, length, seconds, nanoseconds, type.
_SLOT = struct.Struct("=II8xII18xB")
_STATUS = struct.Struct("=I")
_STATUS_KERNEL, _STATUS_USER = 0, 1
# After the two addresses, this makes the shortest Ethernet frame: 60 bytes.
_FRAME_TAIL = FRAME_ETHERTYPE.to_bytes(2) + bytes(46)


class TrafficSocket:
    """Needs CAP_NET_RAW. Its socket is readable while there are packets in the ring."""

    def __init__(self, name: str) -> None:
        # Protocol 0 receives nothing until bind(), so no packet slips in before the filter.
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW | socket.SOCK_NONBLOCK, 0)
        # A second socket, only to count broadcasts. It is never read: the kernel counts the packets
        # that pass its filter even once its queue is full.
        self._counter = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        ring_bytes = RING_PACKETS * _SLOT_BYTES
        layout = (mmap.PAGESIZE, ring_bytes // mmap.PAGESIZE, _SLOT_BYTES, RING_PACKETS)
        self._broadcasts: list[int] | None = None
        try:
            self.follow_addresses()
            attach_filter(self._counter, BROADCASTS_ONLY)
            self._counter.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 0)
            self.socket.setsockopt(_SOL_PACKET, _PACKET_VERSION, _TPACKET_V2)
            self.socket.setsockopt(_SOL_PACKET, _PACKET_RX_RING, struct.pack("4I", *layout))
            self.bind(name)
            self._ring = mmap.mmap(self.socket.fileno(), ring_bytes)
        except OSError:
            self.socket.close()
            self._counter.close()
            raise
        self._position = 0

    def bind(self, name: str) -> None:
        self.socket.bind((name, _ETH_P_ALL))
        self._counter.bind((name, _ETH_P_ALL))

    def take_broadcasts(self) -> int:
        """How many broadcast and multicast packets have come since the last call."""
        return self._counter.getsockopt(_SOL_PACKET, _PACKET_STATISTICS)

    def is_bound(self) -> bool:
        """Whether the socket still gets its interface's packets.

        The kernel unbinds it when the interface leaves the namespace, and does not bind it again.
        """
        return bool(self.socket.getsockname()[0])

    def take_error(self) -> bool:
        """Whether the interface has gone down. The socket stays readable until this is asked."""
        return bool(self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    def follow_addresses(self) -> None:
        """Fit the filter to the subnets that this machine is on now."""
        broadcasts = subnet_broadcasts()
        if broadcasts != self._broadcasts:
            attach_filter(self.socket, unicast_only(broadcasts))
            self._broadcasts = broadcasts

    def has_packets(self) -> bool:
        return bool(_STATUS.unpack_from(self._ring, self._position)[0] & _STATUS_USER)

    def discard_if_full(self) -> bool:
        """Empty a ring that has overflowed. It kept the oldest packets, which tell nothing now."""
        (last_status,) = _STATUS.unpack_from(self._ring, self._position - _SLOT_BYTES)
        if not last_status & _STATUS_USER:
            return False
        statuses = memoryview(self._ring).cast("I")[:: _SLOT_BYTES // _STATUS.size]
        statuses[:] = array("I", [_STATUS_KERNEL]) * RING_PACKETS
        statuses.release()
        return True

    def read(self, clock_offset_s: float) -> list[Packet]:
        """Take the packets out of the ring, oldest first.

        The kernel stamps them by the wall clock. Subtracting `clock_offset_s` gives the service's.
        """
        ring, position, ring_bytes = self._ring, self._position, len(self._ring)
        packets = []
        for _ in range(RING_PACKETS):
            status, size, seconds, nanoseconds, kind = _SLOT.unpack_from(ring, position)
            if not status & _STATUS_USER:
                break
            time = seconds - clock_offset_s + nanoseconds * 1e-9
            packets.append((time, kind != socket.PACKET_OUTGOING, size))
            _STATUS.pack_into(ring, position, _STATUS_KERNEL)
            position = (position + _SLOT_BYTES) % ring_bytes
        self._position = position
        return packets

    def send_frame(self, bssid: bytes) -> None:
        """Send a frame that wakes the radio and tells the access point so. Raises OSError."""
        # Our address is not kept: it can change between two links, even to one access point.
        frame = bssid + self.socket.getsockname()[4] + _FRAME_TAIL
        try:
            self.socket.send(frame)
        except OSError as error:
            if error.errno != errno.ENETDOWN:
                raise
            # An interface that was down and is up again fails one send with the old error.
            self.socket.send(frame)

    def close(self) -> None:
        self._ring.close()
        self._counter.close()
        self.socket.close()
