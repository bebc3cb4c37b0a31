"""The records of a pcap or pcapng file.

dpkt decodes every header and block. Its Reader classes are not used: they drop a packet's length
on the wire and its interface, and pass a cut-off record on as if it were whole.
"""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, Literal, NamedTuple

from dpkt import UnpackError, pcap, pcapng

from wifiadapt.replay.recording.errors import RecordingError

LARGEST_RECORD = 16 << 20
MOST_INTERFACES = 1000

_NANOSECOND_MAGICS = (pcap.TCPDUMP_MAGIC_NANO, pcap.PMUDPCT_MAGIC_NANO)
_BIG_ENDIAN_MAGICS = (pcap.TCPDUMP_MAGIC, pcap.TCPDUMP_MAGIC_NANO, pcap.MODPCAP_MAGIC)
_BLOCKS: dict[int, dict[str, Any]] = {
    pcapng.PCAPNG_BT_IDB: {
        "big": pcapng.InterfaceDescriptionBlock,
        "little": pcapng.InterfaceDescriptionBlockLE,
    },
    pcapng.PCAPNG_BT_EPB: {
        "big": pcapng.EnhancedPacketBlock,
        "little": pcapng.EnhancedPacketBlockLE,
    },
    pcapng.PCAPNG_BT_PB: {"big": pcapng.PacketBlock, "little": pcapng.PacketBlockLE},
}

_ByteOrder = Literal["big", "little"]


class Record(NamedTuple):
    number: int  # from 1, as Wireshark counts
    stamp: float
    size: int  # on the wire; `data` may be only the first bytes
    link_type: int
    interface: str
    data: bytes


class _Interface(NamedTuple):
    name: str
    link_type: int
    ticks_per_s: int
    offset_s: int


class _CutOff(Exception):
    pass


def read_records(file: BinaryIO, notes: list[str]) -> Iterator[Record]:
    magic = int.from_bytes(file.read(4), "big")
    file.seek(0)
    packets = _pcapng(file) if magic == pcapng.PCAPNG_BT_SHB else _pcap(file, magic)
    number = 1
    try:
        for interface, ticks, size, data in packets:
            if not size:
                raise ValueError("its length is 0")
            stamp = interface.offset_s + ticks / interface.ticks_per_s
            yield Record(number, stamp, size, interface.link_type, interface.name, data)
            number += 1
    except _CutOff:
        notes.append(f"The file is cut off after packet {number - 1}. The rest was dropped.")
    except (UnpackError, ValueError, struct.error) as error:
        cause = error if type(error) is ValueError else "its parts do not fit together"
        raise RecordingError(
            f"packet {number}: the file is damaged at or just before this record ({cause}); "
            "capture again, or keep the packets before it with `editcap -r`"
        ) from None


def _pcap(file: BinaryIO, magic: int) -> Iterator[tuple[_Interface, int, int, bytes]]:
    file_header = pcap.FileHdr if magic in _BIG_ENDIAN_MAGICS else pcap.LEFileHdr
    # The upper half of the link type field describes the frame check sequence.
    link_type = file_header(_read(file, file_header.__hdr_len__)).linktype & 0xFFFF
    interface = _Interface("0", link_type, 10**9 if magic in _NANOSECOND_MAGICS else 10**6, 0)
    record_header = pcap.MAGIC_TO_PKT_HDR[magic]
    while start := file.read(1):
        header = record_header(start + _read(file, record_header.__hdr_len__ - 1))
        ticks = header.tv_sec * interface.ticks_per_s + header.tv_usec
        yield interface, ticks, header.len, _read(file, header.caplen)


def _pcapng(file: BinaryIO) -> Iterator[tuple[_Interface, int, int, bytes]]:
    order: _ByteOrder = "big"
    interfaces: list[_Interface] = []
    while start := file.read(1):
        start += _read(file, 11)
        if int.from_bytes(start[:4], order) == pcapng.PCAPNG_BT_SHB:
            is_big = int.from_bytes(start[8:], "big") == pcapng.BYTE_ORDER_MAGIC
            order, interfaces = "big" if is_big else "little", []
        kind, length = int.from_bytes(start[:4], order), int.from_bytes(start[4:8], order)
        raw = start + _read(file, length - len(start))
        if kind == pcapng.PCAPNG_BT_SPB:
            raise RecordingError("its packets have no timestamps; capture with tcpdump or dumpcap")
        if kind not in _BLOCKS:
            continue
        block = _BLOCKS[kind][order](raw)
        if kind == pcapng.PCAPNG_BT_IDB:
            if len(interfaces) == MOST_INTERFACES:
                raise ValueError(f"there are over {MOST_INTERFACES} interfaces")
            interfaces.append(_interface(block, len(interfaces), order))
        elif block.iface_id < len(interfaces):
            ticks = block.ts_high << 32 | block.ts_low
            yield interfaces[block.iface_id], ticks, block.pkt_len, block.pkt_data
        else:
            raise ValueError(f"interface {block.iface_id} is not described")


def _interface(block: Any, index: int, order: _ByteOrder) -> _Interface:
    options = {option.code: option.data for option in block.opts}
    (resolution,) = struct.unpack("B", options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06"))
    offset = options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, b"")[:8]
    return _Interface(
        name=options.get(pcapng.PCAPNG_OPT_IF_NAME, b"").rstrip(b"\0").decode(errors="replace")
        or str(index),
        link_type=block.linktype,
        ticks_per_s=(2 if resolution & 0x80 else 10) ** (resolution & 0x7F),
        offset_s=int.from_bytes(offset, order, signed=True),
    )


def _read(file: BinaryIO, length: int) -> bytes:
    if not 0 <= length <= LARGEST_RECORD:
        raise ValueError(f"its length is impossible or over {LARGEST_RECORD >> 20} MiB")
    data = file.read(length)
    if len(data) < length:
        raise _CutOff
    return data
