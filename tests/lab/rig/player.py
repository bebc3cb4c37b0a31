"""Plays a packet trace over the air, as UDP, to several stations at once."""

import contextlib
import csv
import select
import socket
import struct
import time
from collections import defaultdict
from typing import NamedTuple

from tests.lab.rig.traffic import lan_socket

PORT = 7000
DISCARD = ("255.255.255.255", 9)
HEADER_BYTES = 42  # Ethernet, IPv4 and UDP
LARGEST_FRAME = 1514
LOST_AFTER_S = 1.0
TAIL_S = 5
# A packet that took longer than this was held by the access point, and not merely in transit.
IN_TRANSIT_S = 0.003
SO_RCVBUFFORCE, SO_TIMESTAMPNS = 33, 35


class Packet(NamedTuple):
    time_s: float
    direction: str
    bytes: int
    cast: str = "unicast"
    flow: int = 0


def read_trace(path):
    with path.open() as file:
        return [
            Packet(
                float(row["time_s"]),
                row["direction"],
                int(row["bytes"]),
                row.get("cast", "unicast"),
                int(row.get("flow", 0)),
            )
            for row in csv.DictReader(file)
        ]


def write_trace(path, packets):
    with path.open("w") as file:
        csv.writer(file).writerows([Packet._fields, *packets])


def _payload(number, packet):
    return struct.pack("I", number).ljust(min(packet.bytes, LARGEST_FRAME) - HEADER_BYTES, b"\0")


class Conversation(contextlib.ExitStack):
    """Both ends of one station's traffic. A reply waits until its flow's requests have arrived."""

    def __init__(self, station):
        super().__init__()
        self.deliveries = []  # (sent, received) of each inbound unicast packet
        self.lost = 0
        self._in_flight = {}  # packet number: (sent, flow), oldest first
        self._held = defaultdict(list)
        self._near_end = (station.address, PORT)
        self._far_end = (station.gateway, PORT)
        self._far = self.enter_context(lan_socket())
        self._far.bind(self._far_end)
        self._near = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        for option, value in (
            (SO_RCVBUFFORCE, 1 << 24),
            (SO_TIMESTAMPNS, 1),
            (socket.SO_BROADCAST, 1),
            (socket.SO_BINDTODEVICE, station.name.encode()),
        ):
            self._near.setsockopt(socket.SOL_SOCKET, option, value)
        self._near.bind(self._near_end)

    def fileno(self):
        return self._near.fileno()

    def send(self, number, packet):
        payload = _payload(number, packet)
        if packet.direction == "rx":
            self._in_flight[number] = (time.time(), packet.flow)
            self._far.sendto(payload, self._near_end)
        elif packet.cast == "group":
            self._near.sendto(payload, DISCARD)
        else:
            self._held[packet.flow].append(payload)
            self._release()

    def receive(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                data, ((*_, stamp),), *_ = self._near.recvmsg(4, 64, socket.MSG_DONTWAIT)
                seconds, nanoseconds = struct.unpack("ll", stamp)
                if flight := self._in_flight.pop(struct.unpack("I", data)[0], None):
                    self.deliveries.append((flight[0], seconds + nanoseconds / 1e9))
        overdue = time.time() - LOST_AFTER_S
        for number in [number for number, (sent, _) in self._in_flight.items() if sent < overdue]:
            del self._in_flight[number]
            self.lost += 1
        self._release()

    def waiting_s(self):
        """The time during which some packet was held."""
        total = counted_to = 0
        for sent, received in sorted(self.deliveries):
            if received - sent > IN_TRANSIT_S and received > counted_to:
                total += received - max(sent, counted_to)
                counted_to = received
        return total

    def _release(self):
        for flow in self._held.keys() - {flow for _, flow in self._in_flight.values()}:
            for payload in self._held.pop(flow):
                self._near.sendto(payload, self._far_end)


def play(packets, stations, start=None):
    """Returns each station's Conversation, once TAIL_S have passed since the last packet."""
    with contextlib.ExitStack() as stack:
        conversations = [stack.enter_context(Conversation(station)) for station in stations]
        lan = stack.enter_context(lan_socket())

        def listen_until(moment):
            while (left := moment - time.time()) > 0:
                for conversation in select.select(conversations, [], [], left)[0]:
                    conversation.receive()

        start = start or time.time()
        for number, packet in enumerate(packets):
            listen_until(start + packet.time_s - packets[0].time_s)
            if (packet.direction, packet.cast) == ("rx", "group"):
                lan.sendto(_payload(number, packet), DISCARD)
            else:
                for conversation in conversations:
                    conversation.send(number, packet)
        listen_until(time.time() + TAIL_S)
        return conversations
