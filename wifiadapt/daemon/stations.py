"""Keep one Interface for each station, as they come, go and change."""

import errno
import logging
from collections.abc import Iterator

from wifiadapt.daemon.interface import Interface
from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.shared import Shared
from wifiadapt.linux.events import Change, WifiEvents
from wifiadapt.linux.nl80211 import Station
from wifiadapt.radio.types import Ending

log = logging.getLogger(__name__)

NO_POWER_SAVE = "its driver has no power save"


class Stations:
    def __init__(self, platform: Platform, poller: Poller, shared: Shared) -> None:
        self._platform = platform
        self._poller = poller
        self._shared = shared
        self._by_index: dict[int, Interface] = {}
        self.present = self._by_index.values()  # a view, which follows changes
        self.refused: dict[int, str] = {}  # why, for each station that could not be opened
        self._events: WifiEvents | None = None
        self._absence_logged = False
        self.incomplete = False  # the last scan failed, so it is worth another
        self.unlisted: str | None = None  # why, if it could not even list them
        self._first_names: dict[int, str] = {}  # by wdev: a rename takes no station off the list
        self._names = platform.name_events()
        poller.watch(self._names.socket.fileno(), self._on_name_events)
        self._gateways = platform.gateway_events()
        poller.watch(self._gateways.socket.fileno(), self._on_gateway_events)

    def __iter__(self) -> Iterator[Interface]:
        return iter(self.present)

    def scan(self, now: float, settle: bool = True) -> None:
        """Bring the set of interfaces into line with the kernel's and the configuration's."""
        try:
            if self._platform.connect():
                self._listen()
            present = self._listed(self._platform.stations())
        except OSError as error:
            self.unlisted = f"cannot list the Wi-Fi interfaces: {error.strerror}"
            if not self.incomplete:
                log.warning("%s", self.unlisted)
            self.incomplete = True
            return
        self.incomplete, self.unlisted = False, None
        self.refused = {ifindex: why for ifindex, why in self.refused.items() if ifindex in present}
        for ifindex in self._by_index.keys() - present.keys():
            log.info("%s: gone, or no longer a station to steer", self._by_index[ifindex].name)
            self._remove(ifindex)
        for station in present.values():
            if station.ifindex not in self._by_index:
                self._add(station, now, settle)
            elif (interface := self._by_index[station.ifindex]).name != station.name:
                log.info("%s: renamed to %s", interface.name, station.name)
                interface.name = station.name
                self._shared.saved.recognise(station.name, interface.lasting_id, now)
                interface.take_wishes(now)
        if not present and not self._absence_logged:
            names = self._shared.config.interfaces
            log.info(
                "no Wi-Fi station%s yet; waiting", f" named {' or '.join(names)}" * bool(names)
            )
        self._absence_logged = not present

    def pass_wishes(self, now: float) -> None:
        for interface in self:
            interface.take_wishes(now)

    def arm(self, interface: Interface) -> None:
        """Watch the traffic socket only while the interface wants to be woken by it."""
        if traffic := interface.sensor.traffic:
            if interface.agenda.watching:
                self._poller.watch(traffic.socket.fileno(), interface.packet_came)
            else:
                self._poller.ignore(traffic.socket.fileno())

    def close(self) -> None:
        for ifindex in list(self._by_index):
            self._remove(ifindex)

    def _listed(self, stations: list[Station]) -> dict[int, Station]:
        """Those that the configuration names, or did name before they were renamed."""
        if names := self._shared.config.interfaces:
            self._first_names |= {each.wdev: each.name for each in stations if each.name in names}
            stations = [each for each in stations if self._first_names.get(each.wdev) in names]
        return {station.ifindex: station for station in stations}

    def _listen(self) -> None:
        if self._events:
            self._poller.ignore(self._events.socket.fileno())
            self._events.socket.close()
        self._events = self._platform.events
        assert self._events
        self._poller.watch(self._events.socket.fileno(), self._on_wifi_events)

    def _add(self, station: Station, now: float, settle: bool) -> None:
        try:
            parts = self._platform.open(station)
        except OSError as error:
            self.incomplete = True
            # A new interface is often renamed under our hands, and that brings another scan.
            vanished = error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO)
            if not vanished and station.ifindex not in self.refused:
                unsupported = error.errno == errno.EOPNOTSUPP
                cause = NO_POWER_SAVE if unsupported else error.strerror
                self.refused[station.ifindex] = f"{station.name}: left alone: {cause}"
                log.warning("%s", self.refused[station.ifindex])
            return
        self.refused.pop(station.ifindex, None)
        interface = self._by_index[station.ifindex] = Interface(
            station.name, parts, self._shared, now
        )
        if settle:
            interface.link_began(now)
        else:
            interface.take_wishes(now)

    def _remove(self, ifindex: int) -> None:
        interface = self._by_index.pop(ifindex)
        if interface.sensor.traffic:
            self._poller.ignore(interface.sensor.traffic.socket.fileno())
        interface.count(self._platform.now())
        interface.close()

    def _on_name_events(self, now: float) -> None:
        if self._names.changed():
            self.scan(now)

    def _on_gateway_events(self, now: float) -> None:
        names = {ifindex: interface.name for ifindex, interface in self._by_index.items()}
        for ifindex, address, answers in self._gateways.read(names):
            self._by_index[ifindex].gateway_heard(address, answers, now)

    def _on_wifi_events(self, now: float) -> None:
        assert self._events
        for change, ifindex in self._events.read():
            if change in (Change.INTERFACES, Change.UNKNOWN):
                self.scan(now)
            if change is Change.UNKNOWN:
                log.info("the kernel dropped events; reading every link anew")
                for each in self:
                    each.link_began(now)
            elif ifindex and (interface := self._by_index.get(ifindex)):
                if change is Change.CONNECTED:
                    interface.link_began(now)
                elif isinstance(change, Ending):
                    # brcmfmac gives the same reason when the interface is taken down.
                    down = change is Ending.UNEXPLAINED and not self._platform.is_up(ifindex)
                    interface.link_ended(Ending.LEFT if down else change, now)
