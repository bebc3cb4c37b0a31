"""All that the service knows of the machine: the real one, or a dry run's view of it."""

import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux import clock, netlink, undo
from wifiadapt.linux.controls import Controls, Pretend
from wifiadapt.linux.device import (
    Device,
    identify,
    is_joining,
    is_up,
    lasting_id,
    open_controls,
)
from wifiadapt.linux.events import NameEvents, PowerEvents, WifiEvents
from wifiadapt.linux.gateway import GatewayEvents
from wifiadapt.linux.nl80211 import Nl80211, Station, find_nl80211
from wifiadapt.linux.power_profile import PowerProfile
from wifiadapt.linux.power_source import has_battery, laptop_on_mains
from wifiadapt.linux.sensor import Sensor
from wifiadapt.radio.drivers import MODELLED
from wifiadapt.radio.hardware import USUAL_BEACON_S, USUAL_DTIM
from wifiadapt.radio.types import Link

_PRETENDED_LINK = Link("(not Wi-Fi)", bytes(6), USUAL_BEACON_S, USUAL_DTIM)


class Parts(NamedTuple):
    """What an Interface is made of."""

    device: Device
    lasting_id: str
    controls: Controls
    sensor: Sensor
    read_link: Callable[[], Link | None]
    send_frame: Callable[[bytes], None] | None
    measurable: bool


class Platform:
    """The machine's Wi-Fi. `events` is None until the kernel has loaded its Wi-Fi stack."""

    # The rest of the machine. A test puts its own in their place.
    now = staticmethod(clock.now)
    time_suspended = staticmethod(clock.time_suspended)
    on_mains = staticmethod(laptop_on_mains)
    has_battery = staticmethod(has_battery)
    is_up = staticmethod(is_up)
    is_joining = staticmethod(is_joining)
    lasting_id = staticmethod(lasting_id)
    identify = staticmethod(identify)
    open_socket = staticmethod(netlink.open_socket)
    open_sensor = Sensor
    name_events = NameEvents
    gateway_events = GatewayEvents
    root = Path("/")  # of other programs' settings
    power_events = PowerEvents
    power_profile = PowerProfile

    def __init__(self, run_directory: Path | None) -> None:
        self.run_directory = run_directory
        self._socket = self.open_socket()
        self._nl80211: Nl80211 | None = None
        self.events: WifiEvents | None = None

    def connect(self) -> bool:
        """Look for the Wi-Fi stack. True if `events` is new: a reloaded stack has new numbers."""
        known, nl80211 = self._nl80211, find_nl80211(self._socket)
        self._nl80211 = nl80211
        if not nl80211:
            return False
        if known and (known.family, known.groups) == (nl80211.family, nl80211.groups):
            return False
        self.events = WifiEvents(self.open_socket(), nl80211)
        return True

    def stations(self) -> list[Station]:
        stations = self._nl80211.stations() if self._nl80211 else []
        if self.run_directory:
            undo.discard_oldest(self.run_directory, {station.wdev for station in stations})
        return stations

    def open(self, station: Station) -> Parts:
        device, identity = self.identify(station.name), self.lasting_id(station.ifindex)
        controls = self.open_controls(station, device)
        sensor = self.open_sensor(station.name)
        send_frame = self.sender(sensor)
        if not send_frame:
            controls.radio = replace(controls.radio, frames=False)
        read_link = partial(self.link, station)
        # A dry run's checks would take its pretended frames for real ones.
        measurable = bool(sensor.traffic and self.run_directory)
        return Parts(device, identity, controls, sensor, read_link, send_frame, measurable)

    def open_controls(self, station: Station, device: Device) -> Controls:
        assert self._nl80211 and self.run_directory
        return open_controls(self._nl80211, station, device, self.run_directory, self.root)

    # The function that sends one keep-awake frame to a BSSID. Frames leave by the traffic socket.
    def sender(self, sensor: Sensor) -> Callable[[bytes], None] | None:
        return sensor.traffic.send_frame if sensor.traffic else None

    def link(self, station: Station) -> Link | None:
        link = self._nl80211.link(station.ifindex) if self._nl80211 else None
        return link._replace(joining=self.is_joining(station.ifindex)) if link else None


class DryRunPlatform(Platform):
    """Reads, and never writes or sends. Any interface that is named counts as a station."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(None)
        self._names = names
        self._not_wifi: list[Station] = []

    def stations(self) -> list[Station]:
        real = super().stations()
        self._not_wifi = []
        for name in set(self._names) - {station.name for station in real}:
            with suppress(OSError):
                self._not_wifi.append(Station(socket.if_nametoindex(name), name))
        return real + self._not_wifi

    def open_controls(self, station: Station, device: Device) -> Controls:
        modelled = MODELLED[device.known_as.hardware]
        return Pretend(modelled if modelled.tunable else device.assumed_radio())

    def sender(self, sensor: Sensor) -> Callable[[bytes], None]:
        return lambda bssid: None

    def link(self, station: Station) -> Link | None:
        return _PRETENDED_LINK if station in self._not_wifi else super().link(station)
