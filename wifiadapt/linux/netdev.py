"""What sysfs says of an interface, found by its index since its name may change."""

import socket
from pathlib import Path

from wifiadapt.linux.counters import NET_DIRECTORY

_IFF_UP = 1
_LOCALLY_ADMINISTERED = 2


def is_up(ifindex: int) -> bool:
    return bool(int(_read(ifindex, "flags") or "0", 16) & _IFF_UP)


def is_joining(ifindex: int) -> bool:
    """wpa_supplicant and iwd both mark a link dormant until its keys are agreed."""
    return _read(ifindex, "operstate") == "dormant"


def lasting_id(ifindex: int) -> str:
    """Names a radio through renames and reboots: its own address, or else where it is attached."""
    address = _read(ifindex, "phy80211/macaddress")
    # A radio that has no address of its own gets a new one at each boot.
    if address and not int(address[:2], 16) & _LOCALLY_ADMINISTERED:
        return address
    return str((_folder(ifindex) / "device").resolve())


def _folder(ifindex: int) -> Path:
    return NET_DIRECTORY / socket.if_indextoname(ifindex)


def _read(ifindex: int, attribute: str) -> str:
    try:
        return (_folder(ifindex) / attribute).read_text().strip()
    except OSError:
        return ""
