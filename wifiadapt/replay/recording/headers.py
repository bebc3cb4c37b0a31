"""Who sent a captured packet to whom, whatever its link type."""

import zlib
from typing import Any

from dpkt import arp, ethernet, ip, ip6, pcap, sll, sll2

from wifiadapt.replay.recording.source import RecordingError

# Enough for the headers up to the ports. Reading no more bounds the work on a nested packet.
HEADER_BYTES = 160
# From linux/if_packet.h and linux/if_arp.h.
PACKET_BROADCAST, PACKET_MULTICAST, PACKET_OTHERHOST, PACKET_OUTGOING = 1, 2, 3, 4
ARPHRD_LOOPBACK = 772
LOOPBACK, UNSUPPORTED = "<loopback>", "<unsupported>"  # in place of an interface's name

_COOKED = {pcap.DLT_LINUX_SLL: sll.SLL, pcap.DLT_LINUX_SLL2: sll2.SLL2}
# Files say 101 for raw IP, but old ones have their system's own number, 12 or 14.
_RAW_IP = (101, 12, 14, pcap.DLT_IPV4, pcap.DLT_IPV6)
_BSD_LOOPBACK = (0, 108)
# Hop limits as sent, or one less: a container or virtual machine is one hop behind its host.
_UNROUTED = {first - hops for first in (1, 32, 64, 128, 255) for hops in (0, 1)}


class Headers:
    """What a captured packet's headers say.

    `source` and `target` are MAC addresses, or IP addresses on a link that has no MAC addresses.
    """

    source = target = source_ip = target_ip = b""
    packet_type: int | None = None  # in a cooked capture, the kernel's PACKET_* value
    ethertype = 0
    # A bare packet is a link header and no more. A routed one has come from beyond a router.
    bare = routed = False

    def __init__(self, interface: str, link_type: int, size: int, data: bytes) -> None:
        self.interface, self.link_type, self.size = interface, link_type, size
        packet = self._unwrap(data[:HEADER_BYTES])
        if isinstance(packet, ip.IP | ip6.IP6):
            self.source_ip, self.target_ip = packet.src, packet.dst
            if self.packet_type is None and not self.target:
                self.source, self.target = packet.src, packet.dst
            self.routed = (packet.ttl if len(packet.src) == 4 else packet.hlim) not in _UNROUTED
            sport, dport = getattr(packet.data, "sport", 0), getattr(packet.data, "dport", 0)
            protocol, ends = getattr(packet, "p", 0), ((packet.src, sport), (packet.dst, dport))
        elif isinstance(packet, arp.ARP):
            protocol = self.ethertype = ethernet.ETH_TYPE_ARP  # it may be inside a VLAN tag
            ends = (packet.spa, 0), (packet.tpa, 0)
        else:
            protocol, ends = 0, ((self.source, 0), (self.target, 0))
        # Sorting the ends gives both directions one flow. A checksum needs no table of flows.
        self.flow = zlib.crc32(repr((protocol, *sorted(ends))).encode())
        self.ip_group = self.target_ip >= (b"\xe0" if len(self.target_ip) == 4 else b"\xff")
        # A group packet is one that every host on the link receives.
        self.group = self.ip_group or self.packet_type in (PACKET_BROADCAST, PACKET_MULTICAST)
        if len(self.target) == 6:
            self.group = bool(self.target[0] & 1)

    def _unwrap(self, data: bytes) -> Any:
        if self.link_type == pcap.DLT_EN10MB:
            self.ethertype, self.bare = int.from_bytes(data[12:14]), self.size <= 14
            if data[:12] == bytes(12):
                self.interface = LOOPBACK
            else:
                self.target, self.source = data[:6], data[6:12]
            return getattr(_parse(ethernet.Ethernet, data), "data", None)
        if cooked := _COOKED.get(self.link_type):
            if (link := _parse(cooked, data[: cooked.__hdr_len__])) is None:
                raise RecordingError("a packet is too short for its link header; use `-s 128`")
            self.packet_type, self.source = link.type, link.hdr[: link.hlen]
            self.ethertype, self.bare = link.ethtype, self.size <= cooked.__hdr_len__
            # Version 1 has no interface index, so only the kind of device tells interfaces apart.
            name = f"device type {link.hrd}" if cooked is sll.SLL else f"index {link.intindex}"
            self.interface = LOOPBACK if link.hrd == ARPHRD_LOOPBACK else name
            # The payload is given an Ethernet header, so that dpkt looks inside a VLAN tag.
            data = link.ethtype.to_bytes(14) + data[cooked.__hdr_len__ :]
            return getattr(_parse(ethernet.Ethernet, data), "data", None)
        if self.link_type in _BSD_LOOPBACK:
            self.interface, data = LOOPBACK, data[4:]
        elif self.link_type not in _RAW_IP:
            self.interface = UNSUPPORTED
            return None
        is_v6 = data[:1] >= b"\x60"
        if data[8:24] == (1).to_bytes(16) if is_v6 else data[12:13] == b"\x7f":  # ::1 and 127/8
            self.interface = LOOPBACK
        return _parse(ip6.IP6 if is_v6 else ip.IP, data)


def _parse(protocol: Any, data: bytes) -> Any:
    """The decoded packet, or None if malformed. That is no error: it still used the radio."""
    try:
        return protocol(data)
    except Exception:  # besides its own errors, dpkt lets IndexError and AttributeError out
        return None
