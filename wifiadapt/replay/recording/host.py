"""Find the host that a capture is about, and tell which way its packets go."""

import ipaddress
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from dpkt.pcap import DLT_LINUX_SLL

from wifiadapt.replay.recording.headers import PACKET_OTHERHOST, PACKET_OUTGOING, Headers
from wifiadapt.replay.recording.source import RecordingError, quoted

# A host that is found unaided takes part in at least this share of the unicast packets.
CLEAR_SHARE = 0.8
MOST_LISTED = 6

_Station = tuple[str, bytes]  # an interface, and an address on it


class Host(NamedTuple):
    label: str
    interface: str | None  # None for any
    addresses: set[bytes]
    marked: bool = False  # the kernel has marked each packet's direction

    def inbound(self, packet: Headers) -> bool | None:
        """Whether the host received the packet or sent it. None if it did neither."""
        if self.interface not in (None, packet.interface):
            return None
        # What a bridge passes on to the hosts behind it is marked as another host's.
        if self.marked and packet.packet_type != PACKET_OTHERHOST:
            return packet.packet_type != PACKET_OUTGOING
        if packet.target in self.addresses or packet.target_ip in self.addresses:
            return True
        if packet.source in self.addresses or packet.source_ip in self.addresses:
            return False
        return True if packet.group and packet.packet_type != PACKET_OUTGOING else None


class Survey:
    """The interfaces and stations in the first packets of a capture."""

    def __init__(self, packets: list[Headers]) -> None:
        self._examples = {packet.interface: packet for packet in packets}
        self._unicast = Counter(len(packet.target) for packet in packets if not packet.group)
        self._packets: Counter[_Station] = Counter()  # unicast packets to or from each station
        # Routed less unrouted packets from each station: above 0 for a router or a host beyond it.
        self._routed: Counter[_Station] = Counter()
        self._ips: defaultdict[_Station, Counter[bytes]] = defaultdict(Counter)
        for packet in packets:
            if packet.packet_type != PACKET_OUTGOING and not packet.target:
                continue
            sender, receiver = (packet.interface, packet.source), (packet.interface, packet.target)
            self._ips[sender][packet.source_ip] += any(packet.source_ip)
            # Multicast that an access point has made unicast counts for its receiver alone.
            self._packets[sender] += not (packet.group or packet.ip_group)
            if packet.source_ip and not packet.group:
                self._routed[sender] += 1 if packet.routed else -1
            if not packet.group and packet.target not in (b"", packet.source):
                self._ips[receiver][packet.target_ip] += (
                    any(packet.target_ip) and not packet.ip_group
                )
                self._packets[receiver] += 1
        self._stations = sorted(self._packets, key=self._rank)

    def named(self, name: str) -> Host:
        """The host that `--host` names, with the other addresses that its interface uses."""
        addresses = {_parse_address(part.strip()) for part in name.split(",")}
        label = ", ".join(map(_spell, sorted(addresses)))
        owners = [one for one in self._stations if addresses & {one[1], *+self._ips[one]}]
        return self._host(label, owners, addresses) if owners else Host(label, None, addresses)

    def found(self) -> Host:
        """The host that made the capture, where that is beyond doubt."""
        interface, *others = self._examples
        if others or self._is_mixed(interface):
            raise self.doubt("there are several interfaces", "the Wi-Fi interface's address")
        if self._examples[interface].packet_type is not None:
            label = ", ".join(map(self._describe, self._stations[:MOST_LISTED]))
            return self._host(label or "the capturing machine", [(interface, b"")], set())
        chosen = []
        # Without MAC addresses, IPv4 and IPv6 each show the host under another address.
        for length in sorted({len(one[1]) for one in +self._packets}):
            best, *rivals = (one for one in self._stations if len(one[1]) == length)
            tied = any(self._rank(rival) == self._rank(best) for rival in rivals)
            if tied or self._packets[best] < CLEAR_SHARE * self._unicast[length]:
                raise self.doubt("it is not clear which host to score")
            chosen.append(best)
        label = ", ".join(map(self._describe, chosen)) or "taken to be a listener that sent nothing"
        return Host(label, interface, {address for _, address in chosen})

    def doubt(self, cause: str, wanted: str = "the host") -> RecordingError:
        listed = [
            f"{self._describe(one)}{f' on {quoted(one[0])}' * (len(self._examples) > 1)} "
            f"({self._packets[one]} packets)"
            for one in self._stations[:MOST_LISTED]
        ] + ["and more"] * (len(self._stations) > MOST_LISTED)
        return RecordingError(
            f"{cause}; name {wanted} with --host. Candidates: {'; '.join(listed)}"
        )

    def _host(self, label: str, owners: list[_Station], addresses: set[bytes]) -> Host:
        interface, _ = max(owners, key=self._packets.__getitem__)
        cooked = self._examples[interface].packet_type is not None
        marked = cooked and not self._is_mixed(interface)
        for one in self._stations if marked else owners:
            # A cooked capture does not show a receiver's MAC address, so IP addresses are used.
            if one[0] == interface and cooked:
                addresses |= set(+self._ips[one])
            elif one[0] == interface and self._routed[one] <= 0:
                addresses.add(one[1])
        return Host(label, interface, addresses, marked)

    def _rank(self, station: _Station) -> tuple[bool, int]:
        """The router takes part in as many packets as the host does, so it is put last."""
        return self._routed[station] > 0 or not self._packets[station], -self._packets[station]

    def _is_mixed(self, interface: str) -> bool:
        """Cooked v1 has no interface index, so several senders may be several interfaces."""
        senders = sum(one[0] == interface for one in self._stations)
        return self._examples[interface].link_type == DLT_LINUX_SLL and senders > 1

    def _describe(self, station: _Station) -> str:
        ips = [ip for ip, _ in (+self._ips[station]).most_common(1) if ip != station[1]]
        return " at ".join(_spell(each) for each in [*ips, station[1]] if each) or "no address"


def _parse_address(text: str) -> bytes:
    if re.fullmatch(r"[0-9a-fA-F]{2}([:-][0-9a-fA-F]{2}){5}", text):
        return bytes.fromhex(re.sub("[:-]", "", text))
    try:
        return ipaddress.ip_address(text).packed
    except ValueError:
        cause = "is not an IP or MAC address, such as 192.168.1.20 or b8:27:eb:01:02:03"
        raise RecordingError(f"--host {quoted(text)} {cause}") from None


def _spell(address: bytes) -> str:
    return str(ipaddress.ip_address(address)) if len(address) in (4, 16) else address.hex(":")
