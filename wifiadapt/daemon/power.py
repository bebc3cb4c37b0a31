"""Follow the power source and the desktop's power profile."""

from collections.abc import Callable
from contextlib import suppress

from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.shared import Shared
from wifiadapt.linux.power_profile import PowerProfile
from wifiadapt.names import Profile

_PROFILES: dict[str | None, Profile] = {
    "power-saver": "battery",
    "balanced": "balanced",
    "performance": "responsive",
}


class PowerMonitor:
    """Keeps the power source and the desktop's profile in `shared`. A change calls `on_change`."""

    def __init__(
        self,
        platform: Platform,
        poller: Poller,
        shared: Shared,
        on_change: Callable[[float], None],
    ) -> None:
        self._platform, self._poller = platform, poller
        self._shared, self._on_change = shared, on_change
        self._desktop: PowerProfile | None = None
        self._events = platform.power_events()
        poller.watch(self._events.socket.fileno(), self._on_events)
        self.read_at = platform.now()
        shared.on_mains, shared.has_battery = platform.on_mains(), platform.has_battery()

    def read_source(self, now: float) -> None:
        self.read_at = now
        if (on_mains := self._platform.on_mains()) != self._shared.on_mains:
            self._shared.on_mains = on_mains
            self._on_change(now)

    def find_desktop(self) -> None:
        if not self._desktop:
            with suppress(OSError):  # many a Pi has no bus
                self._desktop = self._platform.power_profile()
                self._poller.watch(self._desktop.socket.fileno(), self._on_desktop)

    def _on_events(self, now: float) -> None:
        if self._events.changed():
            # A battery's driver can load after the service has started.
            if (has_battery := self._platform.has_battery()) != self._shared.has_battery:
                self._shared.has_battery = has_battery
                self._on_change(now)
            self.read_source(now)

    def _on_desktop(self, now: float) -> None:
        assert self._desktop
        try:
            profile = _PROFILES.get(self._desktop.read())
        except OSError:
            self._poller.ignore(self._desktop.socket.fileno())
            self._desktop.socket.close()
            self._desktop = profile = None
        if profile != self._shared.desktop_profile:
            self._shared.desktop_profile = profile
            self._on_change(now)
