"""The packet filter that passes unicast in both directions and keeps no payload."""

import socket
import struct
from array import array

# An ethertype that IEEE 802 sets aside for local experiments.
NUDGE_ETHERTYPE = 0x88B5

_SO_ATTACH_FILTER = 26
_SO_LOCK_FILTER = 44
# Classic BPF, as in uapi/linux/bpf_common.h.
_LOAD_WORD, _LOAD_HALF, _LOAD_BYTE, _LOAD_LENGTH, _RETURN = 0x20, 0x28, 0x30, 0x80, 0x06
_IF_EQUAL, _IF_AT_LEAST, _IF_BITS = 0x15, 0x35, 0x45
_PACKET_TYPE = 0xFFFFF004
_ETHERTYPE, _PAYLOAD, _IPV4_DESTINATION, _IPV6_DESTINATION = 12, 14, 30, 38

# Label, operation, operand, label if true, label if false. An empty label means the next line.
_PROGRAM = [
    ("", _LOAD_WORD, _PACKET_TYPE, "", ""),
    ("", _IF_EQUAL, socket.PACKET_HOST, "inbound", ""),
    ("", _IF_EQUAL, socket.PACKET_OUTGOING, "", "drop"),
    # Our own broadcast and multicast are outgoing too.
    ("", _LOAD_BYTE, 0, "", ""),
    ("", _IF_BITS, 1, "drop", ""),
    # wpa_supplicant's keep-alive is a bare header, and nothing answers it.
    ("", _LOAD_LENGTH, 0, "", ""),
    ("", _IF_AT_LEAST, _PAYLOAD + 1, "", "drop"),
    ("", _LOAD_HALF, _ETHERTYPE, "", ""),
    ("", _IF_EQUAL, NUDGE_ETHERTYPE, "drop", "keep"),
    # Some access points address chatter to each client in turn. Only the inner address shows it.
    # What is dropped by mistake here (ARP for us, a host that ends in .255) shows by its reply.
    ("inbound", _LOAD_HALF, _ETHERTYPE, "", ""),
    ("", _IF_EQUAL, 0x0806, "drop", ""),
    ("", _IF_EQUAL, 0x86DD, "ipv6", ""),
    ("", _IF_EQUAL, 0x0800, "", "keep"),
    ("", _LOAD_BYTE, _IPV4_DESTINATION, "", ""),
    ("", _IF_AT_LEAST, 224, "drop", ""),
    ("", _LOAD_BYTE, _IPV4_DESTINATION + 3, "", ""),
    ("", _IF_EQUAL, 255, "drop", "keep"),
    ("ipv6", _LOAD_BYTE, _IPV6_DESTINATION, "", ""),
    ("", _IF_EQUAL, 0xFF, "drop", "keep"),
    ("keep", _RETURN, 1, "", ""),  # one byte of the destination address
    ("drop", _RETURN, 0, "", ""),
]


def attach_filter(sock: socket.socket) -> None:
    """Attach the filter for the life of the socket."""
    line_of = {label: line for line, (label, *_) in enumerate(_PROGRAM)}
    code = array("B")
    for line, (_, operation, operand, *targets) in enumerate(_PROGRAM):
        jumps = [line_of[target] - line - 1 if target else 0 for target in targets]
        code.frombytes(struct.pack("HBBI", operation, *jumps, operand))
    address, _ = code.buffer_info()
    sock.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(_PROGRAM), address))
    sock.setsockopt(socket.SOL_SOCKET, _SO_LOCK_FILTER, 1)
