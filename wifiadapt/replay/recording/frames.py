"""Who sent a captured packet to whom, whatever its link type."""

import zlib
from typing import Any, NamedTuple

from dpkt import arp, ethernet, ip, ip6, pcap, sll, sll2

from wifiadapt.replay.recording.errors import RecordingError
from wifiadapt.replay.recording.pcap import Record

# Enough for the headers up to the ports. It also bounds the work on a deeply nested packet.
HEADER_BYTES = 160

# From linux/if_packet.h and linux/if_arp.h.
PACKET_BROADCAST, PACKET_MULTICAST, PACKET_OTHERHOST, PACKET_OUTGOING = 1, 2, 3, 4
ARPHRD_LOOPBACK = 772

_COOKED = {pcap.DLT_LINUX_SLL: sll.SLL, pcap.DLT_LINUX_SLL2: sll2.SLL2}
# Files say 101 for raw IP, but old ones have their system's own number, 12 or 14.
_RAW_IP = (101, 12, 14, pcap.DLT_IPV4, pcap.DLT_IPV6)
_MONITOR_MODE = (
    pcap.DLT_IEEE802_11,
    pcap.DLT_PRISM_HEADER,
    pcap.DLT_IEEE802_11_RADIO,
    pcap.DLT_IEEE802_11_RADIO_AVS,
    pcap.DLT_PPI,
)


class Frame(NamedTuple):
    """An address that the packet does not carry is empty."""

    interface: str
    loopback: bool
    packet_type: int | None  # the kernel's verdict, in a cooked capture
    source_mac: bytes
    target_mac: bytes
    source_ip: bytes
    target_ip: bytes
    group: bool
    routed: bool  # its hop limit shows that it has passed a router
    flow: int


def decode(record: Record) -> Frame:
    data = record.data[:HEADER_BYTES]
    interface, loopback, packet_type = record.interface, False, None
    source_mac = target_mac = b""
    if record.link_type == pcap.DLT_EN10MB:
        target_mac, source_mac = data[:6], data[6:12]
        loopback = source_mac == target_mac == bytes(6)
        packet = getattr(_parse(ethernet.Ethernet, data), "data", None)
    elif record.link_type in _COOKED:
        cooked = _COOKED[record.link_type]
        link = _parse(cooked, data) or _parse(cooked, data[: cooked.__hdr_len__])
        if link is None:
            raise RecordingError(
                f"packet {record.number}: too short for its link header; capture with `-s 128`"
            )
        packet, packet_type, source_mac = link.data, link.type, link.hdr[: link.hlen]
        loopback = link.hrd == ARPHRD_LOOPBACK
        # Version 1 has no interface index, so only the kind of device tells interfaces apart.
        interface = f"index {link.intindex}" if cooked is sll2.SLL2 else f"device type {link.hrd}"
    elif record.link_type in _RAW_IP:
        packet = _parse(ip6.IP6 if data[:1] >= b"\x60" else ip.IP, data)
    else:
        raise _unsupported(record)

    source_ip = target_ip = b""
    routed = False
    if isinstance(packet, ip.IP | ip6.IP6):
        source_ip, target_ip = packet.src, packet.dst
        hops_left = packet.ttl if isinstance(packet, ip.IP) else packet.hlim
        routed = hops_left not in (1, 32, 64, 128, 255)
        ports = getattr(packet.data, "sport", 0), getattr(packet.data, "dport", 0)
        flow = _flow(getattr(packet, "p", 0), (source_ip, ports[0]), (target_ip, ports[1]))
    elif isinstance(packet, arp.ARP):
        flow = _flow(ethernet.ETH_TYPE_ARP, (packet.spa, 0), (packet.tpa, 0))
    else:
        flow = _flow(0, (source_mac, 0), (target_mac, 0))

    if target_mac:
        group = bool(target_mac[0] & 1)
    else:
        group = packet_type in (PACKET_BROADCAST, PACKET_MULTICAST) or _is_group(target_ip)
    return Frame(
        interface,
        loopback,
        packet_type,
        source_mac,
        target_mac,
        source_ip,
        target_ip,
        group,
        routed,
        flow,
    )


def _parse(protocol: Any, data: bytes) -> Any:
    """None for a malformed packet, which used the radio all the same."""
    try:
        return protocol(data)
    except Exception:  # besides its own errors, dpkt lets IndexError and AttributeError out
        return None


def _flow(protocol: int, one: tuple[bytes, int], other: tuple[bytes, int]) -> int:
    """The same number in both directions. A checksum needs no table of the flows seen."""
    return zlib.crc32(repr((protocol, min(one, other), max(one, other))).encode())


def _is_group(address: bytes) -> bool:
    if len(address) == 4:
        return address[0] >= 224
    return address[:1] == b"\xff"


def _unsupported(record: Record) -> RecordingError:
    what = " (802.11, from monitor mode)" if record.link_type in _MONITOR_MODE else ""
    return RecordingError(
        f"packet {record.number}: unsupported link type {record.link_type}{what}; Ethernet, Linux "
        "cooked and raw IP are read. Capture on the connected interface: tcpdump -i wlan0 -w FILE"
    )
