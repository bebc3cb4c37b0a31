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
from wifiadapt.replay.recording.frames import LOOPBACK, UNSUPPORTED, Frame
from wifiadapt.replay.recording.host import Survey
from wifiadapt.replay.recording.pcap import read_frames
from wifiadapt.replay.recording.source import RecordingError
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.timeline import Timeline

SURVEY_PACKETS = 20_000
CHUNK_PACKETS = 4096
# Sent and received packets are stamped at different places, and reach the file out of order.
DISORDER_S, DISORDER_PACKETS = 0.1, 10_000

_MONITOR_MODE = (105, 119, 127, 163, 192)  # 802.11: bare, Prism, radiotap, AVS and PPI
_Packet = tuple[float, int, bool, int, bool, int]  # stamp, number, inbound, size, unicast, flow


class Capture(Recording):
    _entry = "packet"

    def __init__(self, path: Path, file: BufferedReader, host: str | None) -> None:
        super().__init__(path)
        frames = _first_frames(file)
        self._survey = Survey(frames)
        self._host = self._survey.found() if host is None else self._survey.named(host)
        self._needs_no_host = self._host.marked or all(frame.group for frame in frames)
        # A capture has no netmask, so take the last address of every subnet that the host could
        # be in, unless something sends from it.
        own = {frame.source_ip for frame in frames if self._host.inbound(frame) is False}
        ipv4 = [int.from_bytes(ip) for ip in own if len(ip) == 4]
        last = {(ip | 2**bits - 1).to_bytes(4) for ip in ipv4 for bits in range(2, 25)}
        self._broadcasts = last - {frame.source_ip for frame in frames}

    def _read(self, file: BufferedReader, timeline: Timeline) -> Iterator[Packets]:
        self.notes.append(f"The host is {self._host.label}.")
        packets = _in_order(self._own_packets(file))
        while batch := list(islice(packets, CHUNK_PACKETS)):
            stamps, numbers, inbound, size, unicast, flow = map(np.array, zip(*batch, strict=True))
            yield Packets.exact(timeline.place(stamps, numbers), inbound, size, unicast, flow)

    def _own_packets(self, file: BufferedReader) -> Iterator[_Packet]:
        broadcasts, left_out, seen, looped = set(self._broadcasts), 0, False, False
        for stamp, number, frame in read_frames(file, self.notes):
            if frame.ethertype == FRAME_ETHERTYPE:
                continue
            if (inbound := self._host.inbound(frame)) is None:
                left_out += 1
                continue
            # Every host receives group frames, so they do not show that a named one exists.
            seen |= self._needs_no_host or not (inbound and frame.group)
            looped |= frame.interface == LOOPBACK
            broadcasts.discard(frame.source_ip)
            # The same rule as the service's packet filter.
            chatter = frame.group or frame.ip_group or frame.target_ip in broadcasts
            upkeep = frame.bare or (inbound and frame.ethertype == ETH_TYPE_ARP)
            yield stamp, number, inbound, frame.size, not (chatter or upkeep), frame.flow
        if not seen:
            raise self._survey.doubt(f"no packet is from or to {self._host.label}")
        if looped:
            self.notes.append("This is loopback traffic, which no radio carries.")
        if left_out:
            self.notes.append(f"Packets left out, as other hosts' or interfaces': {left_out}.")


def _first_frames(file: BufferedReader) -> list[Frame]:
    """The frames in which to look for the host. Loopback serves only if there are no others."""
    cut_off: list[str] = []
    frames = (
        each for _, _, each in read_frames(file, cut_off) if each.ethertype != FRAME_ETHERTYPE
    )
    first = list(islice(frames, SURVEY_PACKETS))
    real = (each for each in chain(first, frames) if each.interface not in (LOOPBACK, UNSUPPORTED))
    if not (first := list(islice(real, SURVEY_PACKETS)) or first):
        cause = "is cut off before its first packet" if cut_off else "has no packets"
        raise RecordingError(f"the capture {cause}; capture for longer")
    if unsupported := [frame.link_type for frame in first if frame.interface == UNSUPPORTED]:
        what = " (802.11, from monitor mode)" * (unsupported[0] in _MONITOR_MODE)
        raise RecordingError(
            f"unsupported link type {unsupported[0]}{what}; Ethernet, Linux cooked and raw IP are "
            "read. Capture on the connected interface: tcpdump -i wlan0 -w FILE"
        )
    return first


def _in_order(packets: Iterator[_Packet]) -> Iterator[_Packet]:
    """Sort away slight disorder. Anything worse is passed on as it stands, to be refused."""
    held: list[_Packet] = []
    latest = -math.inf
    for packet in packets:
        if packet[0] < latest - DISORDER_S:
            yield from (*sorted(held), packet)
            return
        latest = max(latest, packet[0])
        heapq.heappush(held, packet)
        while held[0][0] < latest - DISORDER_S or len(held) > DISORDER_PACKETS:
            yield heapq.heappop(held)
    yield from sorted(held)
