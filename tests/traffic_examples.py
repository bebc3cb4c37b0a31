"""What counts as traffic: frames on which the packet filter and the capture reader agree."""

import ipaddress
from typing import NamedTuple

from tests.recording_files import EVERYONE, HOST_MAC, ROUTER_MAC, SERVER, ethernet, udp

BEHIND_MAC, MDNS_MAC = bytes.fromhex("020000000040"), bytes.fromhex("01005e0000fb")
NEIGHBOUR, BEHIND = "192.0.2.7", "192.0.2.40"
ARP = bytes.fromhex("0001 0800 06 04 0001") + bytes(20)


class Station(NamedTuple):
    address: str  # with its prefix
    bridged: bool = False  # as with 4addr: the address is the bridge's, and a host is behind it


STATIONS = {
    "ordinary": Station("192.0.2.20/24"),
    "ending in .255": Station("192.0.2.255/23"),
    "in a small subnet": Station("192.0.2.20/25"),
    "in a bridge": Station("192.0.2.20/24", bridged=True),
}


class Example(NamedTuple):
    name: str
    inbound: bool
    frame: bytes
    counts: bool


def examples(station):
    """Each has a size of its own, by which a test knows it again."""
    interface = ipaddress.ip_interface(station.address)
    us, subnet = str(interface.ip), str(interface.network.broadcast_address)

    def received(packet, kind=None, to=HOST_MAC):
        return True, ethernet(ROUTER_MAC, to, packet, kind)

    def sent(packet, kind=None, to=ROUTER_MAC, by=HOST_MAC):
        return False, ethernet(by, to, packet, kind)

    reply, mdns = udp(SERVER, us, ttl=55), udp(NEIGHBOUR, "224.0.0.251")
    traffic = {
        "from a neighbour": received(udp(NEIGHBOUR, us)),
        "from a server": received(reply),
        "to a server": sent(udp(us, SERVER)),
        "to a far host that ends in .255": sent(udp(us, "198.51.100.255")),
        "IPv6 out": sent(udp("2001:db8::20", "2001:db8:1::1")),
        "IPv6 in": received(udp("2001:db8:1::1", "2001:db8::20", ttl=50)),
        "in a VLAN": received(b"\0\5\x08\0" + reply, b"\x81\0"),
        "a key handshake": received(bytes(8), b"\x88\x8e"),
        "our answer to ARP": sent(ARP, b"\x08\x06"),
    }
    if station.bridged:
        traffic["from a host behind us"] = sent(udp(BEHIND, SERVER), by=BEHIND_MAC)
        traffic["to a host behind us"] = received(udp(SERVER, BEHIND, ttl=55), to=BEHIND_MAC)
    chatter = {
        "mDNS": received(mdns, to=MDNS_MAC),
        "a subnet broadcast": received(udp(NEIGHBOUR, subnet), to=EVERYONE),
        "our own mDNS": sent(udp(us, "224.0.0.251"), to=MDNS_MAC),
        "our own subnet broadcast": sent(udp(us, subnet), to=EVERYONE),
        "mDNS made unicast": received(mdns),
        "mDNS made unicast, in a VLAN": received(b"\0\5\x08\0" + mdns, b"\x81\0"),
        "IPv6 mDNS made unicast": received(udp("fe80::7", "ff02::fb")),
        "a broadcast made unicast": received(udp("0.0.0.0", "255.255.255.255")),
        "a subnet broadcast made unicast": received(udp(NEIGHBOUR, subnet)),
        "ARP made unicast": received(ARP, b"\x08\x06"),
        "our keep-awake frame": sent(bytes(46), b"\x88\xb5"),
        "a keep-awake frame sent back": received(bytes(46), b"\x88\xb5"),
    }
    table = [
        Example(name, inbound, frame.ljust(100 + 10 * row, b"\0"), name in traffic)
        for row, (name, (inbound, frame)) in enumerate((traffic | chatter).items())
    ]
    return [
        *table,
        Example("wpa_supplicant's keep-alive", *sent(b"", b"\x08\x00"), False),
        Example("another bare header", *sent(b"", b"\x88\xb6"), False),
    ]
