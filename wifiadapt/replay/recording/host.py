"""Find the host that a capture is about, and tell which way its packets go."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from wifiadapt.replay.recording.errors import RecordingError, quoted
from wifiadapt.replay.recording.frames import PACKET_OTHERHOST, PACKET_OUTGOING, Frame

# A host that is found unaided takes part in at least this share of the unicast packets.
CLEAR_SHARE = 0.8
MOST_LISTED = 6


@dataclass(frozen=True)
class Host:
    label: str
    interface: str | None  # None for any
    addresses: frozenset[bytes]  # none where the kernel has marked each packet's direction

    def inbound(self, frame: Frame) -> bool | None:
        """Whether the host received the frame or sent it. None if it did neither."""
        if self.interface not in (None, frame.interface):
            return None
        if not self.addresses:
            if frame.packet_type == PACKET_OTHERHOST:
                return None
            return frame.packet_type != PACKET_OUTGOING
        if frame.target_mac in self.addresses or frame.target_ip in self.addresses:
            return True
        if frame.source_mac in self.addresses or frame.source_ip in self.addresses:
            return False
        return True if frame.group and frame.packet_type != PACKET_OUTGOING else None


@dataclass
class _Station:
    """A MAC address on one interface, or an IP address where the link has no others."""

    interface: str
    address: bytes
    packets: int = 0  # unicast, to or from it
    sent: int = 0
    routed: int = 0
    ips: Counter[bytes] = field(default_factory=Counter)

    @property
    def is_router(self) -> bool:
        """Or is beyond one: most of what it sent had come a hop or more."""
        return self.routed > self.sent / 2

    def __str__(self) -> str:
        ips = [ip for ip, _ in self.ips.most_common(1) if any(ip) and ip != self.address]
        return " at ".join(_spell(each) for each in [*ips, self.address] if each) or "no address"


class Survey:
    """The interfaces and stations in the first frames of a capture."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._stations: dict[tuple[str, bytes], _Station] = {}
        self._first_frames: dict[str, Frame] = {}
        self._unicast: Counter[int] = Counter()  # by length of address
        self.frames = 0
        for frame in frames:
            self.frames += 1
            if frame.interface not in self._first_frames:
                self._first_frames[frame.interface] = frame
            self._add(frame)

    def _add(self, frame: Frame) -> None:
        if frame.packet_type is not None:
            source, target = frame.source_mac, b""
            if frame.packet_type != PACKET_OUTGOING:
                return
        elif frame.target_mac and not frame.loopback:
            source, target = frame.source_mac, frame.target_mac
        elif frame.source_ip:
            source, target = frame.source_ip, frame.target_ip
        else:
            return
        sender = self._station(frame.interface, source)
        if frame.source_ip:
            sender.ips[frame.source_ip] += 1
        if frame.group:
            return
        self._unicast[len(source)] += 1
        sender.packets += 1
        sender.sent += bool(frame.source_ip)
        sender.routed += frame.routed
        if target and target != source:
            receiver = self._station(frame.interface, target)
            receiver.packets += 1
            if frame.target_ip:
                receiver.ips[frame.target_ip] += 1

    def _station(self, interface: str, address: bytes) -> _Station:
        if (interface, address) not in self._stations:
            self._stations[interface, address] = _Station(interface, address)
        return self._stations[interface, address]

    def is_loopback(self, host: Host) -> bool:
        return host.interface is not None and self._first_frames[host.interface].loopback

    def named(self, name: str) -> Host:
        """The host with these addresses, and with its others where the link ties them together."""
        addresses = frozenset(_parse_address(part.strip()) for part in name.split(","))
        label = ", ".join(map(_spell, sorted(addresses)))
        owners = [
            station
            for station in self._stations.values()
            if station.address in addresses or not addresses.isdisjoint(station.ips)
        ]
        if not owners:
            return Host(label, None, addresses)
        owner = max(owners, key=lambda station: station.packets)
        if self._is_cooked(owner.interface):
            if len(self._on(owner.interface)) == 1:
                return Host(label, owner.interface, frozenset())
            # Inbound cooked frames do not carry the receiver's MAC address.
            return Host(label, owner.interface, addresses.union(filter(any, owner.ips)))
        if not owner.is_router:
            addresses |= {owner.address}
        return Host(label, owner.interface, addresses)

    def found(self) -> Host:
        """The host that made the capture, where that is beyond doubt."""
        real = [name for name, frame in self._first_frames.items() if not frame.loopback]
        interface, *others = real or self._first_frames
        stations = self._on(interface)
        if others or (self._is_cooked(interface) and len(stations) > 1):
            raise RecordingError(
                "there are several interfaces; name the Wi-Fi interface's address with --host. "
                + self.candidates()
            )
        if self._is_cooked(interface):
            return Host(
                str(stations[0]) if stations else "the capturing machine", interface, frozenset()
            )
        # Without MAC addresses, IPv4 and IPv6 each show the host under another address.
        lengths = sorted({len(station.address) for station in stations if station.packets})
        chosen = [self._clear_host(stations, length) for length in lengths]
        if not chosen:
            raise RecordingError(
                "no unicast packet shows which host to score; name it with --host. "
                + self.candidates()
            )
        label = ", ".join(map(str, chosen))
        return Host(label, interface, frozenset(station.address for station in chosen))

    def _clear_host(self, stations: list[_Station], length: int) -> _Station:
        peers = [each for each in stations if len(each.address) == length]
        # The router takes part in as many packets as the host does.
        near = [each for each in peers if not each.is_router] or peers
        most = max(each.packets for each in near)
        leaders = [each for each in near if each.packets == most]
        leaders = [each for each in leaders if not each.routed] or leaders
        if len(leaders) > 1 or most < CLEAR_SHARE * self._unicast[length]:
            raise RecordingError(
                "it is not clear which host to score; name it with --host. " + self.candidates()
            )
        return leaders[0]

    def candidates(self) -> str:
        """The likeliest hosts, as a sentence."""
        stations = sorted(self._stations.values(), key=lambda each: (each.is_router, -each.packets))
        listed = [
            str(station)
            + (f" on {quoted(station.interface)}" if len(self._first_frames) > 1 else "")
            + f" ({station.packets} packets)"
            for station in stations[:MOST_LISTED]
        ]
        if len(stations) > MOST_LISTED:
            listed.append(f"{len(stations) - MOST_LISTED} more")
        return f"Candidates: {'; '.join(listed) or 'none'}"

    def _on(self, interface: str) -> list[_Station]:
        return [each for each in self._stations.values() if each.interface == interface]

    def _is_cooked(self, interface: str) -> bool:
        return self._first_frames[interface].packet_type is not None


def _parse_address(text: str) -> bytes:
    if re.fullmatch(r"[0-9a-fA-F]{2}([:-][0-9a-fA-F]{2}){5}", text):
        return bytes.fromhex(re.sub("[:-]", "", text))
    try:
        return ipaddress.ip_address(text).packed
    except ValueError:
        raise RecordingError(
            f"--host {quoted(text)} is not an IP or MAC address, "
            "such as 192.168.1.20 or b8:27:eb:01:02:03"
        ) from None


def _spell(address: bytes) -> str:
    return str(ipaddress.ip_address(address)) if len(address) in (4, 16) else address.hex(":")
