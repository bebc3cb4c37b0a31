"""The records of a pcap or pcapng file.

dpkt decodes every header and block. Its Reader classes are not used: they drop a packet's length
on the wire and its interface, and pass a cut-off record on as if it were whole.
"""

import struct
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, Literal

from dpkt import UnpackError, pcap, pcapng

from wifiadapt.replay.recording.headers import Headers
from wifiadapt.replay.recording.source import RecordingError

LARGEST_RECORD = 16 << 20
MOST_INTERFACES = 1000

_BLOCKS = {
    pcapng.PCAPNG_BT_IDB: (pcapng.InterfaceDescriptionBlock, pcapng.InterfaceDescriptionBlockLE),
    pcapng.PCAPNG_BT_EPB: (pcapng.EnhancedPacketBlock, pcapng.EnhancedPacketBlockLE),
    pcapng.PCAPNG_BT_PB: (pcapng.PacketBlock, pcapng.PacketBlockLE),
}
_ByteOrder = Literal["big", "little"]


def read_packets(file: BufferedReader, notes: list[str]) -> Iterator[tuple[float, int, Headers]]:
    """Each packet with its time and its number: from 1, as Wireshark counts."""
    magic, number = int.from_bytes(file.peek(4)[:4]), 1
    try:
        for stamp, packet in _pcapng(file) if magic == pcapng.PCAPNG_BT_SHB else _pcap(file, magic):
            if not packet.size:
                raise ValueError("its length is 0")
            yield stamp, number, packet
            number += 1
    except EOFError:
        notes.append(f"The file is cut off after packet {number - 1}. The rest was dropped.")
    except (UnpackError, ValueError, struct.error) as error:
        cause = error if type(error) is ValueError else "its parts do not fit together"
        raise RecordingError(
            f"packet {number}: the file is damaged at or just before this record ({cause}); "
            "capture again, or keep the packets before it with `editcap -r`"
        ) from None


def _pcap(file: BufferedReader, magic: int) -> Iterator[tuple[float, Headers]]:
    is_big = magic in (pcap.TCPDUMP_MAGIC, pcap.TCPDUMP_MAGIC_NANO, pcap.MODPCAP_MAGIC)
    file_header = pcap.FileHdr if is_big else pcap.LEFileHdr
    # The upper half of the link type field describes the link's checksum.
    link_type = file_header(_read(file, file_header.__hdr_len__)).linktype & 0xFFFF
    ticks_per_s = 10**9 if magic in (pcap.TCPDUMP_MAGIC_NANO, pcap.PMUDPCT_MAGIC_NANO) else 10**6
    record_header = pcap.MAGIC_TO_PKT_HDR[magic]
    while start := file.read(1):
        header = record_header(start + _read(file, record_header.__hdr_len__ - 1))
        stamp = (header.tv_sec * ticks_per_s + header.tv_usec) / ticks_per_s
        yield stamp, Headers("0", link_type, header.len, _read(file, header.caplen))


def _pcapng(file: BufferedReader) -> Iterator[tuple[float, Headers]]:
    order: _ByteOrder = "big"
    interfaces: list[tuple[str, int, int, int]] = []
    while start := file.read(1):
        start += _read(file, 11)
        if int.from_bytes(start[:4]) == pcapng.PCAPNG_BT_SHB:
            order = "big" if int.from_bytes(start[8:]) == pcapng.BYTE_ORDER_MAGIC else "little"
            interfaces = []
        kind, length = int.from_bytes(start[:4], order), int.from_bytes(start[4:8], order)
        raw = start + _read(file, length - len(start))
        if kind == pcapng.PCAPNG_BT_SPB:
            raise RecordingError("its packets have no timestamps; capture with tcpdump or dumpcap")
        if kind not in _BLOCKS:
            continue
        block = _BLOCKS[kind][order == "little"](raw)
        if kind == pcapng.PCAPNG_BT_IDB:
            if len(interfaces) == MOST_INTERFACES:
                raise ValueError(f"there are over {MOST_INTERFACES} interfaces")
            interfaces.append(_interface(block, len(interfaces), order))
        elif block.iface_id < len(interfaces):
            name, link_type, ticks_per_s, offset_s = interfaces[block.iface_id]
            stamp = offset_s + (block.ts_high << 32 | block.ts_low) / ticks_per_s
            yield stamp, Headers(name, link_type, block.pkt_len, block.pkt_data)
        else:
            raise ValueError(f"interface {block.iface_id} is not described")


def _interface(block: Any, index: int, order: _ByteOrder) -> tuple[str, int, int, int]:
    options = {option.code: option.data for option in block.opts}
    name = options.get(pcapng.PCAPNG_OPT_IF_NAME, b"").rstrip(b"\0").decode(errors="replace")
    (resolution,) = struct.unpack("B", options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06"))
    ticks_per_s = (2 if resolution & 0x80 else 10) ** (resolution & 0x7F)
    offset = options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, b"")[:8]
    offset_s = int.from_bytes(offset, order, signed=True)
    return name or str(index), block.linktype, ticks_per_s, offset_s


def _read(file: BufferedReader, length: int) -> bytes:
    if not 0 <= length <= LARGEST_RECORD:
        raise ValueError(f"its length is impossible or over {LARGEST_RECORD >> 20} MiB")
    data = file.read(length)
    if len(data) < length:
        raise EOFError
    return data
