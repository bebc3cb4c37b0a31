"""Captures: one host's packets from a pcap or pcapng file."""

import heapq
import math
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path

import numpy as np
from dpkt.ethernet import ETH_TYPE_ARP

from wifiadapt.radio.chatter import FRAME_ETHERTYPE
from wifiadapt.replay.recording.headers import LOOPBACK, UNSUPPORTED, Headers
from wifiadapt.replay.recording.host import Survey
from wifiadapt.replay.recording.pcap import read_packets
from wifiadapt.replay.recording.source import RecordingError
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.timeline import Timeline

SURVEY_PACKETS = 20_000
CHUNK_PACKETS = 4096
# Sent and received packets are stamped at different places, and reach the file out of order.
DISORDER_S, DISORDER_PACKETS = 0.1, 10_000

_MONITOR_MODE = (105, 119, 127, 163, 192)  # 802.11: bare, Prism, radiotap, AVS and PPI
_Entry = tuple[float, int, bool, int, bool, int]  # stamp, number, inbound, size, unicast, flow


class Capture(Recording):
    _entry = "packet"

    def __init__(self, path: Path, file: BufferedReader, host: str | None) -> None:
        super().__init__(path)
        packets = _first_packets(file)
        self._survey = Survey(packets)
        self._host = self._survey.found() if host is None else self._survey.named(host)
        self._needs_no_host = self._host.marked or all(packet.group for packet in packets)
        # A capture has no netmask. So the last address of every subnet that the host could be in
        # counts as a broadcast address, unless something sends from it.
        own = {packet.source_ip for packet in packets if self._host.inbound(packet) is False}
        ipv4 = [int.from_bytes(ip) for ip in own if len(ip) == 4]
        last = {(ip | 2**bits - 1).to_bytes(4) for ip in ipv4 for bits in range(2, 25)}
        self._broadcasts = last - {packet.source_ip for packet in packets}

    def _read(self, file: BufferedReader, timeline: Timeline) -> Iterator[Packets]:
        self.notes.append(f"The host is {self._host.label}.")
        entries = _in_order(self._own_packets(file))
        while batch := list(islice(entries, CHUNK_PACKETS)):
            stamps, numbers, inbound, size, unicast, flow = map(np.array, zip(*batch, strict=True))
            yield Packets.exact(timeline.place(stamps, numbers), inbound, size, unicast, flow)

    def _own_packets(self, file: BufferedReader) -> Iterator[_Entry]:
        broadcasts, left_out, seen, looped = set(self._broadcasts), 0, False, False
        for stamp, number, packet in read_packets(file, self.notes):
            if packet.ethertype == FRAME_ETHERTYPE:
                continue
            if (inbound := self._host.inbound(packet)) is None:
                left_out += 1
                continue
            # Every host receives group packets, so they do not show that the named host exists.
            seen |= self._needs_no_host or not (inbound and packet.group)
            looped |= packet.interface == LOOPBACK
            broadcasts.discard(packet.source_ip)
            # Chatter and upkeep are not traffic, by the same rule as in the service's filter.
            chatter = packet.group or packet.ip_group or packet.target_ip in broadcasts
            upkeep = packet.bare or (inbound and packet.ethertype == ETH_TYPE_ARP)
            yield stamp, number, inbound, packet.size, not (chatter or upkeep), packet.flow
        if not seen:
            raise self._survey.doubt(f"no packet is from or to {self._host.label}")
        if looped:
            self.notes.append("This is loopback traffic, which no radio carries.")
        if left_out:
            self.notes.append(f"Packets left out, as other hosts' or interfaces': {left_out}.")


def _first_packets(file: BufferedReader) -> list[Headers]:
    """The packets in which to look for the host. Loopback serves only if there are no others."""
    cut_off: list[str] = []
    packets = (
        each for _, _, each in read_packets(file, cut_off) if each.ethertype != FRAME_ETHERTYPE
    )
    first = list(islice(packets, SURVEY_PACKETS))
    real = (each for each in chain(first, packets) if each.interface not in (LOOPBACK, UNSUPPORTED))
    if not (first := list(islice(real, SURVEY_PACKETS)) or first):
        cause = "is cut off before its first packet" if cut_off else "has no packets"
        raise RecordingError(f"the capture {cause}; capture for longer")
    if unsupported := [packet.link_type for packet in first if packet.interface == UNSUPPORTED]:
        what = " (802.11, from monitor mode)" * (unsupported[0] in _MONITOR_MODE)
        raise RecordingError(
            f"unsupported link type {unsupported[0]}{what}; Ethernet, Linux cooked and raw IP are "
            "read. Capture on the connected interface: tcpdump -i wlan0 -w FILE"
        )
    return first


def _in_order(packets: Iterator[_Entry]) -> Iterator[_Entry]:
    """Sort packets that are slightly out of order. The timeline refuses any that are later."""
    buffered: list[_Entry] = []
    latest = -math.inf
    for packet in packets:
        if packet[0] < latest - DISORDER_S:
            yield from (*sorted(buffered), packet)
            return
        latest = max(latest, packet[0])
        heapq.heappush(buffered, packet)
        while buffered[0][0] < latest - DISORDER_S or len(buffered) > DISORDER_PACKETS:
            yield heapq.heappop(buffered)
    yield from sorted(buffered)
