"""Which hardware stands behind an interface."""

from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux.brcmfmac import Brcmfmac
from wifiadapt.linux.controls import Switch
from wifiadapt.linux.counters import NET_DIRECTORY
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.undo import UndoLog


class Device(NamedTuple):
    driver: str
    pci_id: str | None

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
    return Device(driver, fields.get("PCI_ID", "").lower() or None)


def open_controls(nl80211: Nl80211, station: Station, run_directory: Path) -> Switch:
    """The controls of a station. The driver decides: others use Broadcom's OUI differently."""
    kind = Brcmfmac if identify(station.name).hardware == "brcmfmac" else Switch
    return kind(nl80211, station, UndoLog(run_directory, station.ifindex))
