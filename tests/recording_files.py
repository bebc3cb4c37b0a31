"""Make recordings for tests, with no help from the libraries that read them."""

import ipaddress
import struct

import numpy as np

from wifiadapt.replay.recording import Packets, open_recording

HOST, PEER, SERVER = "192.168.1.20", "192.168.1.30", "203.0.113.9"
HOST_MAC, PEER_MAC, ROUTER_MAC = (bytes([2, 0, 0, 0, 0, last]) for last in (0x20, 0x30, 1))
EVERYONE = b"\xff" * 6


def read(tmp_path, content, host=None):
    """The exhausted recording, and all its packets as lists."""
    path = tmp_path / "recording"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    recording = open_recording(path, host)
    chunks = list(recording.chunks())
    fields = [np.concatenate(parts).tolist() for parts in zip(*chunks, strict=True)]
    return recording, Packets(*fields or [[]] * len(Packets._fields))


def udp(source, target, ports=(5000, 53), ttl=64, payload=12):
    source, target = ipaddress.ip_address(source), ipaddress.ip_address(target)
    body = struct.pack("!4H", *ports, 8 + payload, 0) + bytes(payload)
    if source.version == 4:
        header = struct.pack("!BBHHHBBH", 0x45, 0, 20 + len(body), 0, 0, ttl, 17, 0)
    else:
        header = struct.pack("!IHBB", 6 << 28, len(body), 17, ttl)
    return header + source.packed + target.packed + body


def ether_type(packet):
    return b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00"


def ethernet(source, target, packet, kind=None):
    return target + source + (kind or ether_type(packet)) + packet


def sll(packet_type, source, packet, device=1):
    return struct.pack("!HHH8s", packet_type, device, 6, source) + ether_type(packet) + packet


def sll2(packet_type, source, packet, device=1, index=3):
    header = struct.pack("!HiHBB8s", 0, index, device, packet_type, 6, source)
    return ether_type(packet) + header + packet


def pcap(packets, link_type=1, order="<", nano=False, snap=65535):
    """`packets` are pairs of a time and the bytes on the wire."""
    magic, ticks = (0xA1B23C4D, 10**9) if nano else (0xA1B2C3D4, 10**6)
    return struct.pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, snap, link_type) + b"".join(
        struct.pack(f"{order}4I", *divmod(round(at * ticks), ticks), len(data[:snap]), len(data))
        + data[:snap]
        for at, data in packets
    )


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def pcapng(packets, interfaces=(("wlan0", 1, 6),), order="<", snap=65535):
    """A packet may add its interface's index. An interface is a name, link type and resolution."""
    blocks = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)]
    for name, link_type, resolution in interfaces:
        options = struct.pack(f"{order}HH8sHHB7x", 2, 8, name.encode(), 9, 1, resolution)
        blocks.append(block(1, struct.pack(f"{order}HHI", link_type, 0, snap) + options, order))
    for at, data, *rest in packets:
        index = rest[0] if rest else 0
        resolution = interfaces[index][2]
        ticks = round(at * (2 ** (resolution - 128) if resolution > 127 else 10**resolution))
        fields = (index, *divmod(ticks, 2**32), len(data[:snap]), len(data))
        blocks.append(block(6, struct.pack(f"{order}5I", *fields) + data[:snap], order))
    return b"".join(blocks)
