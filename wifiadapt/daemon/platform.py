"""Where the service gets its stations and their parts: the real kernel, or a dry run's view."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux import netlink
from wifiadapt.linux.controls import Controls, Pretend
from wifiadapt.linux.device import Device, identify, open_controls
from wifiadapt.linux.events import WifiEvents
from wifiadapt.linux.nl80211 import Link, Nl80211, Station
from wifiadapt.linux.sensor import Sensor
from wifiadapt.linux.undo import discard_vanished
from wifiadapt.policy.hardware import USUAL_BEACON_S, USUAL_DTIM, modelled_radio

_PRETENDED_LINK = Link("(not Wi-Fi)", bytes(6), USUAL_BEACON_S, USUAL_DTIM)


class Parts(NamedTuple):
    """What an Interface is made of."""

    device: Device
    controls: Controls
    sensor: Sensor
    read_link: Callable[[], Link | None]


class Platform:
    """The machine's Wi-Fi. `events` is None until the kernel has loaded its Wi-Fi stack."""

    def __init__(self, run_directory: Path) -> None:
        self._run_directory = run_directory
        self._socket = netlink.open_socket()
        self._nl80211: Nl80211 | None = None
        self.events: WifiEvents | None = None

    def connect(self) -> bool:
        """Look for the Wi-Fi stack. True if `events` is new: a reloaded stack has new numbers."""
        try:
            nl80211 = Nl80211(self._socket)
        except FileNotFoundError:
            self._nl80211 = None
            return False
        known, self._nl80211 = self._nl80211, nl80211
        if known and (known.family, known.groups) == (nl80211.family, nl80211.groups):
            return False
        self.events = WifiEvents(netlink.open_socket(), nl80211)
        return True

    def stations(self, names: list[str]) -> list[Station]:
        """The stations with these names, or with no names all of them."""
        found = self._nl80211.stations() if self._nl80211 else []
        return [station for station in found if not names or station.name in names]

    def open(self, station: Station) -> Parts:
        controls = self.open_controls(station)
        device, sensor = identify(station.name), Sensor(station.name)
        return Parts(device, controls, sensor, lambda: self.link(station))

    def open_controls(self, station: Station) -> Controls:
        assert self._nl80211
        return open_controls(self._nl80211, station, self._run_directory)

    def link(self, station: Station) -> Link | None:
        return self._nl80211.link(station.ifindex) if self._nl80211 else None

    def tidy(self) -> None:
        discard_vanished(self._run_directory, {index for index, _ in socket.if_nameindex()})


class DryRunPlatform(Platform):
    """Reads and never writes. Any interface that is named counts as a station."""

    def __init__(self) -> None:
        super().__init__(Path())
        self._not_wifi: list[Station] = []

    def stations(self, names: list[str]) -> list[Station]:
        real = super().stations(names)
        self._not_wifi = []
        for name in set(names) - {station.name for station in real}:
            with suppress(OSError):
                self._not_wifi.append(Station(socket.if_nametoindex(name), name))
        return real + self._not_wifi

    def open(self, station: Station) -> Parts:
        parts = super().open(station)
        if parts.sensor.traffic:
            parts.sensor.traffic.muted = True
        return parts

    def open_controls(self, station: Station) -> Controls:
        return Pretend(modelled_radio(identify(station.name).hardware, USUAL_DTIM))

    def link(self, station: Station) -> Link | None:
        return _PRETENDED_LINK if station in self._not_wifi else super().link(station)

    def tidy(self) -> None:
        pass
