"""Captures: one host's packets from a pcap or pcapng file."""

import heapq
import math
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from wifiadapt.replay.recording.errors import RecordingError
from wifiadapt.replay.recording.frames import decode
from wifiadapt.replay.recording.host import Survey
from wifiadapt.replay.recording.pcap import read_records
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.timeline import LONGEST_DAYS, LONGEST_S, Timeline

SURVEY_PACKETS = 20_000
CHUNK_PACKETS = 4096
# Sent and received packets are stamped at different places, and reach the file out of order.
DISORDER_S = 0.1
DISORDER_PACKETS = 10_000


class _Packet(NamedTuple):
    stamp: float
    number: int
    inbound: bool
    size: int
    unicast: bool
    flow: int


class Capture(Recording):
    def __init__(self, path: Path, host: str | None) -> None:
        super().__init__(path)
        cut_off: list[str] = []
        with path.open("rb") as file:
            survey = Survey(map(decode, islice(read_records(file, cut_off), SURVEY_PACKETS)))
        if not survey.frames:
            cause = "is cut off before its first packet" if cut_off else "has no packets"
            raise RecordingError(f"the capture {cause}; capture for longer")
        self._host = survey.found() if host is None else survey.named(host)
        self._loopback = survey.is_loopback(self._host)
        self._candidates = survey.candidates()

    def _read(self, file: BinaryIO) -> Iterator[Packets]:
        self.notes.append(f"The host is {self._host.label}.")
        if self._loopback:
            self.notes.append("This is loopback traffic, which no radio carries.")
        timeline = Timeline("packet", "sort the file with `reordercap`")
        packets = _without_leaps(_in_order(self._own_packets(file)), self.notes)
        while batch := list(islice(packets, CHUNK_PACKETS)):
            stamps, numbers, inbound, size, unicast, flow = zip(*batch, strict=True)
            times = timeline.place(np.array(stamps), np.array(numbers))
            self.end_s = timeline.end_s
            yield Packets(
                time_s=times,
                inbound=np.array(inbound),
                size=np.array(size, np.int64),
                unicast=np.array(unicast),
                flow=np.array(flow, np.int64),
                order_unknown=np.zeros(len(batch), np.bool_),
            )

    def _own_packets(self, file: BinaryIO) -> Iterator[_Packet]:
        left_out = 0
        seen = False
        for record in read_records(file, self.notes):
            frame = decode(record)
            inbound = self._host.inbound(frame)
            if inbound is None:
                left_out += 1
                continue
            # Every host receives group frames, so they do not show that a named one exists.
            seen = seen or not (inbound and frame.group and self._host.addresses)
            yield _Packet(
                record.stamp, record.number, inbound, record.size, not frame.group, frame.flow
            )
        if not seen:
            raise RecordingError(
                f"no packet is from or to {self._host.label}; name the host with --host. "
                + self._candidates
            )
        if left_out:
            self.notes.append(f"Packets left out, as other hosts' or interfaces': {left_out}.")


def _in_order(packets: Iterator[_Packet]) -> Iterator[_Packet]:
    """Sort away slight disorder. Anything worse is passed on as it stands, to be refused."""
    held: list[_Packet] = []
    latest = -math.inf
    for packet in packets:
        if packet.stamp < latest - DISORDER_S:
            yield from sorted(held)
            held.clear()
        latest = max(latest, packet.stamp)
        heapq.heappush(held, packet)
        while held and (held[0].stamp < latest - DISORDER_S or len(held) > DISORDER_PACKETS):
            yield heapq.heappop(held)
    yield from sorted(held)


def _without_leaps(packets: Iterator[_Packet], notes: list[str]) -> Iterator[_Packet]:
    """Close a pause of years between two runs of packets, as when a Pi's clock is first set.

    A lone absurd timestamp is passed on, to be refused.
    """
    before = math.inf
    leap_from = leap_to = placed = 0.0
    for index, (packet, after) in enumerate(pairwise(chain(packets, [None]))):
        assert packet is not None
        if packet.stamp - before > LONGEST_S and index > 1 and after and after > packet:
            if not leap_to:
                notes.append(
                    f"The clock leaps by over {LONGEST_DAYS} days at packet {packet.number}. "
                    "The packets on either side of such a leap are joined with no pause."
                )
            leap_from, leap_to = placed, packet.stamp
        before, placed = packet.stamp, leap_from + (packet.stamp - leap_to)
        yield packet._replace(stamp=placed) if leap_to else packet
