"""News from the kernel about links and interfaces."""

import socket
from enum import Enum, auto
from typing import Any, NamedTuple

from wifiadapt.linux import netlink
from wifiadapt.linux import nl80211_messages as nl
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.radio.types import Ending

_SOL_NETLINK = 270
_NETLINK_ADD_MEMBERSHIP = 1
_RTMGRP_LINK = 1
_NETLINK_KOBJECT_UEVENT, _KERNEL_UEVENTS = 15, 1

# IEEE 802.11 reason codes of a link that was ended on purpose. This machine gives 1 or 2 when it
# roams, and 3 or 8 when it leaves or suspends. An access point gives 3 or 8 when it shuts down and
# 12 when it steers a client away. Beacon loss is 4 on mac80211 and 0 on brcmfmac.
_OUR_OWN_REASONS = {2, 3, 8}
_ACCESS_POINT_REASONS = {3, 8, 12}
# mac80211 gives this one for a restart of the firmware too.
_UNSPECIFIED = 1


class Change(Enum):
    CONNECTED = auto()
    INTERFACES = auto()  # one came, went or changed its type
    UNKNOWN = auto()  # events were lost


class Event(NamedTuple):
    change: Change | Ending
    ifindex: int | None = None


class WifiEvents:
    """Connections, disconnections and hot-plug."""

    def __init__(self, sock: socket.socket, nl80211: Nl80211) -> None:
        self.socket = sock
        self._family = nl80211.family
        for group in ("mlme", "config"):
            sock.setsockopt(_SOL_NETLINK, _NETLINK_ADD_MEMBERSHIP, nl80211.groups[group])

    def read(self) -> list[Event]:
        datagrams, lost = netlink.read_all(self.socket)
        events = [
            Event(change, message.get_attr("IFINDEX"))
            for datagram in datagrams
            for message in netlink.decode(datagram, self._family, nl.Message)
            if (change := _classify(message))
        ]
        return [*events, Event(Change.UNKNOWN)] if lost else events


class NameEvents:
    """Renames, which nl80211 does not announce, and devices that come before nl80211 does."""

    def __init__(self) -> None:
        self.socket = netlink.open_socket(socket.NETLINK_ROUTE, _RTMGRP_LINK)
        self._names = socket.if_nameindex()

    def changed(self) -> bool:
        netlink.read_all(self.socket)
        before, self._names = self._names, socket.if_nameindex()
        return before != self._names


class PowerEvents:
    """Changes of a power supply. udev hears of them at the same moment, and then runs scripts."""

    def __init__(self) -> None:
        self.socket = netlink.open_socket(_NETLINK_KOBJECT_UEVENT, _KERNEL_UEVENTS)

    def changed(self) -> bool:
        datagrams, lost = netlink.read_all(self.socket)
        return lost or any(b"\0SUBSYSTEM=power_supply\0" in each for each in datagrams)


def _classify(message: Any) -> Change | Ending | None:
    match message["cmd"]:
        case nl.NEW_INTERFACE | nl.DEL_INTERFACE | nl.SET_INTERFACE:
            return Change.INTERFACES
        case nl.CONNECT | nl.ROAM:
            return Ending.LEFT if message.get_attr("STATUS_CODE") else Change.CONNECTED
        # A chip that was reset. The DISCONNECT that follows looks like leaving on purpose.
        case nl.DEAUTHENTICATE if message.get_attr("RECONNECT_REQUESTED"):
            return Ending.DROPPED
        case nl.DISCONNECT:
            reason = message.get_attr("REASON_CODE")
            if message.get_attr("DISCONNECTED_BY_AP"):
                return Ending.LEFT if reason in _ACCESS_POINT_REASONS else Ending.DROPPED
            if reason == _UNSPECIFIED:
                return Ending.UNEXPLAINED
            return Ending.LEFT if reason in _OUR_OWN_REASONS else Ending.DROPPED
    return None
