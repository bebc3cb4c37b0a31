"""What sysfs says of an interface and the hardware behind it."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux.brcmfmac import Brcmfmac
from wifiadapt.linux.controls import Switch
from wifiadapt.linux.counters import NET_DIRECTORY
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.undo import UndoLog
from wifiadapt.radio.hardware import NEWER_TIMER_S, Radio

# The drivers that differ from mac80211's own power save, by the start of their names.
_RADIOS = {
    # The shorter of its two defaults, so that no hold ends early if the timer cannot be read.
    "brcmfmac": Radio(timer_s=NEWER_TIMER_S),
    # rtw88 and rtw89 doze by the amount of traffic, which our frames are too few to reach.
    "rtw": Radio(frames=False),
}
_IFF_UP = 1
_LOCALLY_ADMINISTERED = 2


class Device(NamedTuple):
    driver: str
    bus_id: str | None  # such as "pci:8086:272b"

    @property
    def hardware(self) -> str:
        """The name by which replay models this device."""
        return "brcmfmac" if self.driver == "brcmfmac" else "switch"


def identify(name: str) -> Device:
    device = NET_DIRECTORY / name / "device"
    try:
        driver = (device / "driver").readlink().name
        text = (device / "uevent").read_text()
    except OSError:
        return Device("unknown", None)
    fields = dict(line.partition("=")[::2] for line in text.splitlines())
    for bus, key in (("pci", "PCI_ID"), ("sdio", "SDIO_ID"), ("usb", "PRODUCT")):
        # USB writes vendor/product/release, with no leading zeros.
        if found := re.match(r"(\w+)[:/](\w+)", fields.get(key, "").lower()):
            return Device(driver, f"{bus}:{found[1]:0>4}:{found[2]:0>4}")
    return Device(driver, None)


def assumed_radio(driver: str) -> Radio:
    """What a driver's radio can do, before anything is read from it."""
    return next((radio for start, radio in _RADIOS.items() if driver.startswith(start)), Radio())


def open_controls(
    nl80211: Nl80211, station: Station, device: Device, run_directory: Path
) -> Switch:
    """The controls of a station. The driver decides: others use Broadcom's OUI differently."""
    kind = Brcmfmac if device.hardware == "brcmfmac" else Switch
    return kind(
        nl80211, station, UndoLog(run_directory, station.wdev), assumed_radio(device.driver)
    )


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
