"""What sysfs says of an interface and the hardware behind it."""

import re
import socket
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux.brcmfmac import Brcmfmac
from wifiadapt.linux.controls import Switch
from wifiadapt.linux.counters import NET_DIRECTORY
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.storage import read_attribute
from wifiadapt.linux.undo import UndoLog
from wifiadapt.radio.drivers import Driver, driver_named
from wifiadapt.radio.fragile import FRAGILE_BY_ID, FragileDevice
from wifiadapt.radio.hardware import Radio

MODULE_DIRECTORY = Path("/sys/module")
_IFF_UP = 1
_LOCALLY_ADMINISTERED = 2


class Device(NamedTuple):
    driver: str
    bus_id: str | None  # such as "pci:8086:272b"

    @property
    def known_as(self) -> Driver:
        """Its row in the table of drivers."""
        return driver_named(self.driver, _module_parameter)

    @property
    def fragile(self) -> FragileDevice | None:
        return FRAGILE_BY_ID.get(self.bus_id or "")

    @property
    def has_firmware_controls(self) -> bool:
        """Whether the driver is brcmfmac. Others use Broadcom's vendor command differently."""
        return self.known_as.hardware == "brcmfmac"

    def assumed_radio(self) -> Radio:
        """What it can do, before anything is read from it."""
        radio = self.known_as.radio
        return replace(radio, fragile=True, frames=False) if self.fragile else radio


def identify(name: str) -> Device:
    device = NET_DIRECTORY / name / "device"
    try:
        # Some drivers attach to a whole USB device, and their name is then one level down.
        driver = (device / "driver").readlink().name
        if driver == "usb":
            driver = (min(device.glob("*:*"), default=device) / "driver").readlink().name
        text = (device / "uevent").read_text()
    except OSError:
        return Device("unknown", None)
    fields = dict(line.partition("=")[::2] for line in text.splitlines())
    for bus, key in (("pci", "PCI_ID"), ("sdio", "SDIO_ID"), ("usb", "PRODUCT")):
        # USB writes vendor/product/release, with no leading zeros.
        if found := re.match(r"(\w+)[:/](\w+)", fields.get(key, "").lower()):
            return Device(driver, f"{bus}:{found[1]:0>4}:{found[2]:0>4}")
    return Device(driver, None)


def open_controls(
    nl80211: Nl80211, station: Station, device: Device, run_directory: Path, root: Path = Path("/")
) -> Switch:
    """The controls of a station. Other programs' settings are read under `root`."""
    kind = Brcmfmac if device.has_firmware_controls else Switch
    return kind(
        nl80211, station, UndoLog(run_directory, station.wdev), device.assumed_radio(), root
    )


def is_up(ifindex: int) -> bool:
    return bool(int(_read(ifindex, "flags") or "0", 16) & _IFF_UP)


def is_joining(ifindex: int) -> bool:
    """Whether the link's keys are yet to be agreed. wpa_supplicant and iwd mark it dormant."""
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
        return read_attribute(_folder(ifindex), attribute)
    except OSError:  # the interface has gone
        return ""


def _module_parameter(name: str) -> str:
    return read_attribute(MODULE_DIRECTORY, name.replace(".", "/parameters/"))
