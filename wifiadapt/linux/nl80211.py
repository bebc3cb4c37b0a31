"""Questions and commands to the kernel's Wi-Fi stack. A refusal raises OSError."""

import os
import socket
import struct
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from wifiadapt.linux import netlink
from wifiadapt.linux import nl80211_messages as nl
from wifiadapt.radio.types import Link

TIME_UNIT_S = 0.001024


class Station(NamedTuple):
    """A Wi-Fi interface in client mode."""

    ifindex: int
    name: str
    wiphy: int = 0
    wdev: int = 0  # the same through renames, namespaces and changes of type, until a reboot


class Nl80211:
    """nl80211 on one socket. Making one raises FileNotFoundError if no Wi-Fi stack is loaded."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self.family, self.groups = netlink.find_family(sock, "nl80211")

    def stations(self) -> list[Station]:
        return [
            Station(
                reply.get_attr("IFINDEX"),
                os.fsdecode(reply.get_attr("IFNAME").rstrip(b"\0")),
                reply.get_attr("WIPHY"),
                reply.get_attr("WDEV"),
            )
            for reply in self.request(nl.GET_INTERFACE, dump=True)
            if reply.get_attr("IFTYPE") == nl.IFTYPE_STATION and reply.get_attr("IFINDEX")
        ]

    def link(self, ifindex: int) -> Link | None:
        """The present association. This asks the firmware, so call it on events only."""
        (interface,) = self.request(nl.GET_INTERFACE, ("IFINDEX", ifindex))
        ssid = interface.get_attr("SSID", b"").decode(errors="backslashreplace")
        with suppress(OSError):
            peers = self.request(nl.GET_STATION, ("IFINDEX", ifindex), dump=True)
            # Some firmware flags the access point too as a direct link to another client.
            if peer := min(peers, key=_is_direct_link, default=None):
                beacon_s = _bss_parameter(peer, "BEACON_INTERVAL") * TIME_UNIT_S
                dtim = _bss_parameter(peer, "DTIM_PERIOD")
                return Link(ssid, peer.get_attr("MAC"), beacon_s, dtim)
        if not ssid:
            return None
        # Some drivers list no peer. The kernel's own list of networks marks the one that is joined,
        # where the name alone may be that of one still being tried.
        with suppress(OSError):
            for reply in self.request(nl.GET_SCAN, ("IFINDEX", ifindex), dump=True):
                if reply.get_nested("BSS", "STATUS") == nl.BSS_ASSOCIATED:
                    beacon_s = (reply.get_nested("BSS", "BEACON_INTERVAL") or 0) * TIME_UNIT_S
                    return Link(ssid, reply.get_nested("BSS", "BSSID"), beacon_s, 0)
            return None
        return Link(ssid, b"", 0, 0)

    def power_save(self, ifindex: int) -> bool:
        question = self.family, nl.GET_POWER_SAVE, (("IFINDEX", ifindex),), nl.Message
        return _says_on(netlink.exchange(self._socket, *question, dump=False), self.family)

    def set_power_save(self, ifindex: int, on: bool) -> None:
        self.request(nl.SET_POWER_SAVE, ("IFINDEX", ifindex), ("PS_STATE", int(on)))

    def vendor_commands(self, wiphy: int) -> set[tuple[int, int]]:
        """The (vendor, subcommand) pairs that a radio lists. Only a split dump has them."""
        parts = self.request(nl.GET_WIPHY, ("WIPHY", wiphy), ("SPLIT_WIPHY_DUMP", True), dump=True)
        listing = b"".join(part.get_attr("VENDOR_DATA", b"") for part in parts)
        return set(struct.iter_unpack("=4xII", listing))

    def request(
        self,
        command: int,
        *attributes: tuple[str, int | bytes],
        reply_form: type = nl.Message,
        dump: bool = False,
    ) -> list[Any]:
        replies = netlink.exchange(self._socket, self.family, command, attributes, nl.Message, dump)
        return netlink.decode(replies, self.family, reply_form)


@lru_cache(maxsize=4)
def _says_on(reply: bytes, family: int) -> bool:
    """Whether a reply says that power save is on.

    Cached, since the switch is polled all day, there are only two answers, and decoding is slow.
    """
    (message,) = netlink.decode(reply, family, nl.Message)
    return bool(message.get_attr("PS_STATE"))


def _bss_parameter(peer: Any, name: str) -> int:
    return peer.get_nested("STA_INFO", "BSS_PARAM", name) or 0


def _is_direct_link(peer: Any) -> bool:
    flags = peer.get_nested("STA_INFO", "STA_FLAGS")
    return bool(flags and flags["set"] & nl.STA_FLAG_TDLS_PEER)


def find_nl80211(sock: socket.socket) -> Nl80211 | None:
    """None on a kernel that has no Wi-Fi stack loaded."""
    try:
        return Nl80211(sock)
    except FileNotFoundError:
        return None


def survey() -> list[tuple[Nl80211, Station, Link | None]]:
    """Each station and its link, for commands that run without the service."""
    nl80211 = find_nl80211(netlink.open_socket())
    if not nl80211:
        return []
    return [(nl80211, station, nl80211.link(station.ifindex)) for station in nl80211.stations()]
