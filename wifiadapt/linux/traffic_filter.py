"""The packet filters of the traffic socket. They keep no payload."""

import socket
import struct
from array import array
from ipaddress import IPv4Interface

import psutil

from wifiadapt.radio.chatter import FRAME_ETHERTYPE

_SO_ATTACH_FILTER = 26
# Classic BPF, as in uapi/linux/bpf_common.h.
_LOAD_WORD, _LOAD_HALF, _LOAD_BYTE, _LOAD_LENGTH, _RETURN = 0x20, 0x28, 0x30, 0x80, 0x06
_IF_EQUAL, _IF_AT_LEAST, _IF_BITS = 0x15, 0x35, 0x45
_PACKET_TYPE = 0xFFFFF004
_ETHERTYPE, _PAYLOAD, _IPV4_DESTINATION, _IPV6_DESTINATION = 12, 14, 30, 38
# Each broadcast address takes a line of the filter, and a BPF jump spans at most 255 lines.
_MOST_BROADCASTS = 200

# Each line: label, operation, operand, label if true, label if false. No label means the next line.
Program = list[tuple[str, int, int, str, str]]
# What is kept of a packet is one byte of its destination address.
_ENDINGS: Program = [("keep", _RETURN, 1, "", ""), ("drop", _RETURN, 0, "", "")]


def subnet_broadcasts() -> list[int]:
    """The IPv4 broadcast addresses of every interface, since a bridged port has none itself."""
    own = [
        IPv4Interface(f"{entry.address}/{entry.netmask}")
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET and entry.netmask
    ]
    # A subnet of one or two addresses has no broadcast.
    last = {int(each.network.broadcast_address) for each in own if each.network.prefixlen < 31}
    return sorted(last - {int(each) for each in own})[:_MOST_BROADCASTS]


def attach_filter(sock: socket.socket, program: Program) -> None:
    """Attach a filter, in place of any earlier one."""
    line_of = {label: line for line, (label, *_) in enumerate(program)}
    code = array("B")
    for line, (_, operation, operand, *targets) in enumerate(program):
        jumps = [line_of[target] - line - 1 if target else 0 for target in targets]
        code.frombytes(struct.pack("HBBI", operation, *jumps, operand))
    address, _ = code.buffer_info()
    sock.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(program), address))


# Passes each received packet that the access point sent to a group address.
BROADCASTS_ONLY: Program = [
    ("", _LOAD_WORD, _PACKET_TYPE, "", ""),
    ("", _IF_EQUAL, socket.PACKET_BROADCAST, "keep", ""),
    ("", _IF_EQUAL, socket.PACKET_MULTICAST, "keep", "drop"),
    *_ENDINGS,
]


def unicast_only(broadcasts: list[int]) -> Program:
    """Passes unicast in both directions. `broadcasts` are the subnets' broadcast addresses."""
    return [
        # Any unicast address will do: a station in a bridge receives for the hosts behind it.
        ("", _LOAD_BYTE, 0, "", ""),
        ("", _IF_BITS, 1, "drop", ""),
        # wpa_supplicant's keep-alive is a bare header, and nothing answers it.
        ("", _LOAD_LENGTH, 0, "", ""),
        ("", _IF_AT_LEAST, _PAYLOAD + 1, "", "drop"),
        ("", _LOAD_HALF, _ETHERTYPE, "", ""),
        # Our own keep-awake frames must not pass for traffic.
        ("", _IF_EQUAL, FRAME_ETHERTYPE, "drop", ""),
        # Some access points send broadcast and multicast to each client in turn, as unicast. Only
        # the IP destination or the ARP ethertype gives such a packet away.
        ("", _IF_EQUAL, 0x0800, "ipv4", ""),
        ("", _IF_EQUAL, 0x86DD, "ipv6", ""),
        ("", _IF_EQUAL, 0x0806, "", "keep"),
        # Inbound ARP is dropped. A request that was meant for us still shows, by our reply.
        ("", _LOAD_WORD, _PACKET_TYPE, "", ""),
        ("", _IF_EQUAL, socket.PACKET_OUTGOING, "keep", "drop"),
        ("ipv4", _LOAD_WORD, _IPV4_DESTINATION, "", ""),
        *[("", _IF_EQUAL, broadcast, "drop", "") for broadcast in broadcasts],
        ("", _IF_AT_LEAST, 224 << 24, "drop", "keep"),
        ("ipv6", _LOAD_BYTE, _IPV6_DESTINATION, "", ""),
        ("", _IF_EQUAL, 0xFF, "drop", "keep"),
        *_ENDINGS,
    ]
