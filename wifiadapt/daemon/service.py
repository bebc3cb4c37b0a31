"""The main loop."""

import logging
import math
import os
import signal
from collections.abc import Callable
from pathlib import Path

from wifiadapt.config import Config, ConfigError
from wifiadapt.daemon.control import ControlServer, Peer, Request
from wifiadapt.daemon.holds import Holds
from wifiadapt.daemon.interface import Circumstances
from wifiadapt.daemon.memory import Choice, Memory
from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.stations import Stations
from wifiadapt.daemon.status import OwnCost, status
from wifiadapt.daemon.waiting import Waiter
from wifiadapt.linux import clock
from wifiadapt.linux.power_source import laptop_on_mains
from wifiadapt.linux.rivals import late_switch_off
from wifiadapt.protocol import ControlError

log = logging.getLogger(__name__)

# The only wake on a silent link: the watchdog, the power source, and a look for outside changes.
HOUSEKEEPING_S = 25.0
# However many clients ask, the kernel is asked no more often than this.
STATUS_FRESH_S = 0.05
_SHORTEST_SUSPEND_S = 0.5


class Service:
    """Steers every station until it is told to stop, then gives them back."""

    def __init__(
        self,
        read_config: Callable[[], Config],
        platform: Platform,
        memory: Memory,
        notify: Callable[[str], object],
    ) -> None:
        self._read_config = read_config
        self._notify = notify
        self._shared = Circumstances(
            read_config(), memory, on_mains=laptop_on_mains(), late_rival=late_switch_off()
        )
        watchdog_s = float(os.environ.get("WATCHDOG_USEC", math.inf)) / 1e6
        self._housekeeping_s = min(HOUSEKEEPING_S, watchdog_s / 2)
        self._waiter = Waiter()
        self.stations = Stations(platform, self._waiter, self._shared)
        self._holds = Holds(self._waiter, self._on_hold)
        self._server: ControlServer | None = None
        self._stopping = False
        self._on_terminal = os.isatty(2)  # where SIGHUP means that the user has gone
        self._suspended_s = clock.time_suspended()
        self._refreshed_at = self._housekeeping_at = 0.0
        self._cost = OwnCost(clock.now())

    def listen(self, path: Path) -> None:
        self._server = ControlServer(path, self._waiter, self._serve)

    def run(self) -> None:
        self._waiter.watch_signals((signal.SIGTERM, signal.SIGINT, signal.SIGHUP), self._on_signal)
        try:
            self.stations.scan(clock.now(), settle=False)
            self._notify("READY=1")
            self._cost = OwnCost(clock.now())
            while not self._stopping:
                self.turn()
        finally:
            self.stations.close()
            self._shared.memory.checkpoint(clock.now())
            if self._server:
                self._server.close()

    def turn(self) -> None:
        """Wait for the next thing to do, and do it. Timers run on every turn, ahead of clients."""
        due = self._housekeeping_at
        for interface in self.stations:
            self.stations.arm(interface)
            due = min(due, interface.decision.wake_at)
        ready = self._waiter.wait(due - clock.now())
        now = clock.now()
        self._cost.wakes += 1
        self._notice_resume(now)
        if now >= self._housekeeping_at:
            self._keep_house(now)
        for interface in self.stations:
            if now >= interface.decision.wake_at:
                interface.wake(now)
        if ready is not None:
            self._waiter.handle(ready, now)

    def _notice_resume(self, now: float) -> None:
        before, self._suspended_s = self._suspended_s, clock.time_suspended()
        if self._suspended_s - before > _SHORTEST_SUSPEND_S:
            for interface in self.stations:
                interface.resumed(now)

    def _keep_house(self, now: float) -> None:
        self._housekeeping_at = now + self._housekeeping_s
        self._notify("WATCHDOG=1")
        self._shared.on_mains = laptop_on_mains()
        if self.stations.incomplete:
            self.stations.scan(now)
        if self._server:
            self._server.drop_silent(now)
        self._wake_all(now)

    def _wake_all(self, now: float) -> None:
        for interface in self.stations:
            interface.wake(now)

    def _on_signal(self, number: int, now: float) -> None:
        if number != signal.SIGHUP or self._on_terminal:
            self._stopping = True
            return
        try:
            self._shared.config = self._read_config()
        except ConfigError as error:
            log.error("keeping the old settings: %s", error)
            return
        self._shared.late_rival = late_switch_off()
        log.info("reloaded the configuration")
        self.stations.scan(now, settle=False)
        for interface in self.stations:
            interface.link_changed(clock.now(), settle=False)

    def _on_hold(self, held: bool, now: float) -> None:
        if held != self._shared.held:
            self._shared.held = held
            self._wake_all(now)

    def _serve(self, request: Request, peer: Peer, now: float) -> object:
        match request.command:
            case "hold":
                self._holds.add(peer, now)
            case "mode":
                self._choose_mode(request, peer, now)
            case "status" if now - self._refreshed_at > STATUS_FRESH_S:
                self._refreshed_at = now
                self._shared.on_mains = laptop_on_mains()
                for interface in self.stations:
                    interface.refresh(now)
        return status(
            self.stations, self.stations.refused.values(), self._shared.config, self._cost, now
        )

    def _choose_mode(self, request: Request, peer: Peer, now: float) -> None:
        if peer.uid != 0:
            raise ControlError("changing the mode needs root; run it with sudo")
        if request.mode is None:
            raise ControlError("bad request: no mode")
        names = [interface.name for interface in self.stations]
        if request.interface and request.interface not in names:
            known = ", ".join(names) or "none"
            raise ControlError(f"no station named {request.interface}; the stations are: {known}")
        until = now + request.seconds if request.seconds else None
        choice = Choice(mode=request.mode, interface=request.interface, until=until)
        lasting = f" for {request.seconds:g} s" if request.seconds else ""
        log.info("%s: mode set to %s%s", request.interface or "all", request.mode, lasting)
        try:
            self._shared.memory.choose(choice, self._shared.config.mode, now)
        except OSError as error:
            raise ControlError(f"the mode is set, but a restart will lose it: {error}") from error
        finally:
            self._wake_all(now)
