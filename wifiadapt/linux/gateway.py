"""News from the kernel's neighbour table of whether a gateway still answers."""

import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pyroute2.netlink import nlmsg

from wifiadapt.linux import netlink

# As in the kernel's uapi/linux/rtnetlink.h and neighbour.h.
_RTMGRP_NEIGH, _RTM_NEWNEIGH = 4, 28
_FAILED = 0x20
# Reachable, stale, delay and probe. An entry is in one of these only after it has answered.
_HAS_ANSWERED = 0x02 | 0x04 | 0x08 | 0x10


class _Neighbour(nlmsg):  # type: ignore[misc]
    fields = (("family", "I"), ("ifindex", "i"), ("state", "H"), ("flags", "H"))
    nla_map = ((1, "DST", "cdata"),)


class GatewayEvent(NamedTuple):
    ifindex: int
    address: bytes
    answers: bool


class GatewayEvents:
    def __init__(self) -> None:
        self.socket = netlink.open_socket(socket.NETLINK_ROUTE, _RTMGRP_NEIGH)

    def read(self, names: dict[int, str]) -> list[GatewayEvent]:
        """The queued events that concern a gateway of the interfaces in `names` (by index)."""
        events = []
        for datagram in netlink.read_all(self.socket)[0]:
            for entry in netlink.decode(datagram, _RTM_NEWNEIGH, _Neighbour):
                ifindex, address = entry["ifindex"], entry.get_attr("DST")
                # `ip neighbour flush` fails an entry too, but puts its own port in the header.
                gave_up = entry["state"] == _FAILED and not entry["header"]["pid"]
                telling = (
                    ifindex in names and address and (gave_up or entry["state"] & _HAS_ANSWERED)
                )
                if telling and _is_gateway(address, names[ifindex]):
                    events.append(GatewayEvent(ifindex, address, answers=not gave_up))
        return events


def _is_gateway(address: bytes, name: str) -> bool:
    """Whether some route through this interface has the address as its next hop."""
    table, columns, spelled = "ipv6_route", (-1, 4), address.hex()
    if len(address) == 4:
        table, columns, spelled = "route", (0, 2), f"{int.from_bytes(address, sys.byteorder):08X}"
    with suppress(OSError):
        rows = map(str.split, Path("/proc/net", table).read_text(errors="replace").splitlines())
        return any([row[column] for column in columns] == [name, spelled] for row in rows)
    return False
