"""The main loop."""

import logging
import math
import os
import signal
from collections.abc import Callable

from wifiadapt.config import Config, ConfigError
from wifiadapt.daemon.control import ControlServer, Peer, Request
from wifiadapt.daemon.holds import Holds
from wifiadapt.daemon.interface import Circumstances
from wifiadapt.daemon.memory import Choice, Memory
from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.stations import Stations
from wifiadapt.daemon.status import OwnCost, status
from wifiadapt.daemon.trial import Trials
from wifiadapt.daemon.waiting import Waiter
from wifiadapt.policy.modes import HELD, State, Trial
from wifiadapt.policy.steering import CHECK_AFTER_S
from wifiadapt.policy.types import Means
from wifiadapt.protocol import ControlError

log = logging.getLogger(__name__)

# The watchdog and retries. Any wake in the second half of this time does them, so it adds none.
HOUSEKEEPING_S = 30.0
# However many clients ask, the kernel is asked no more often than this.
STATUS_FRESH_S = 0.05
_SHORTEST_SUSPEND_S = 0.5


class Service:
    """Steers every station until it is told to stop, then gives them back.

    It knows the time only from `platform`, and waits only in `waiter`.
    """

    def __init__(
        self,
        read_config: Callable[[], Config],
        platform: Platform,
        waiter: Waiter,
        memory: Memory,
        notify: Callable[[str], object],
    ) -> None:
        self._read_config, self._notify = read_config, notify
        self._platform, self._waiter = platform, waiter
        now = platform.now()
        self._shared = Circumstances(memory.safe_config(), memory, platform.on_mains())
        self._config_problem: str | None = None
        self._has_config = False
        self._load_config(now)
        self.stations = Stations(platform, waiter, self._shared)
        self._power_events = platform.power_events()
        waiter.watch(self._power_events.socket.fileno(), self._on_power_events)
        self._trials = Trials(waiter, self._trials_changed)
        self._holds: Holds | None = None
        self.server: ControlServer | None = None
        if directory := platform.run_directory:
            self._holds = Holds(directory, waiter, self._holds_changed)
            self._shared.holds = self._holds.kinds()
            self.server = ControlServer(directory / "control.sock", waiter, self.serve)
        self._stopping = False
        self._on_terminal = os.isatty(2)  # where SIGHUP means that the user has gone
        self._suspended_s = platform.time_suspended()
        watchdog_s = float(os.environ.get("WATCHDOG_USEC", math.inf)) / 1e6
        self._housekeeping_s = min(HOUSEKEEPING_S, watchdog_s / 2)
        self._kept_house_at = self._looked_at = self._power_read_at = -math.inf
        self._cost = OwnCost(now)

    def run(self) -> None:
        self._waiter.watch_signals((signal.SIGTERM, signal.SIGINT, signal.SIGHUP), self._on_signal)
        try:
            self.start()
            while not self._stopping:
                self.turn()
        finally:
            self.close()

    def start(self) -> None:
        self.stations.scan(self._platform.now(), settle=False)
        self._notify("READY=1")
        self._cost = OwnCost(self._platform.now())

    def close(self) -> None:
        self.stations.close()
        self._shared.memory.checkpoint(self._platform.now())
        for part in (self.server, self._holds):
            if part:
                part.close()

    def turn(self) -> None:
        """Wait for the next thing to do, and do it. Timers run on every turn, ahead of clients."""
        platform = self._platform
        due = min(self._kept_house_at + self._housekeeping_s, self._trials.ends)
        for interface in self.stations:
            self.stations.arm(interface)
            due = min(due, interface.wake_at)
        ready = self._waiter.wait(due - platform.now())
        now = platform.now()
        self._cost.wakes += 1
        suspended_s, self._suspended_s = self._suspended_s, platform.time_suspended()
        if self._suspended_s - suspended_s > _SHORTEST_SUSPEND_S:
            for interface in self.stations:
                interface.resumed(now)
        if now >= self._trials.ends:
            self._trials.end(now)
        if now - self._kept_house_at >= self._housekeeping_s / 2:
            self._keep_house(now)
        for interface in self.stations:
            if now >= interface.wake_at:
                # Not every supply sends an event, and a script that follows one must be seen.
                by_switch = interface.steering.decision.means is Means.SWITCH
                if by_switch and now - self._power_read_at >= CHECK_AFTER_S:
                    self._read_power(now)
                interface.wake(now)
        if ready is not None:
            self._waiter.handle(ready, platform.now())

    def reload(self, now: float) -> None:
        if self._load_config(now):
            log.info("reloaded the configuration")
            self.stations.scan(now, settle=False)
            self._give_orders(now)

    def _load_config(self, now: float) -> bool:
        try:
            self._shared.config = self._read_config()
        except ConfigError as error:
            meanwhile = (
                "the old settings" if self._has_config else f"mode {self._shared.config.mode}"
            )
            self._config_problem = f"using {meanwhile} until this is mended and reloaded: {error}"
            log.error("%s", self._config_problem)
            return False
        self._config_problem, self._has_config = None, True
        self._shared.memory.note_config(self._shared.config, now)
        return True

    def _keep_house(self, now: float) -> None:
        self._kept_house_at = now
        self._notify("WATCHDOG=1")
        self._read_power(now)
        self._shared.memory.retry(now)
        if self.stations.incomplete:
            self.stations.scan(now)
        if self.server:
            self.server.tend(now)

    def _on_power_events(self, now: float) -> None:
        if self._power_events.changed():
            self._read_power(now)

    def _read_power(self, now: float) -> None:
        self._power_read_at = now
        if (on_mains := self._platform.on_mains()) != self._shared.on_mains:
            self._shared.on_mains = on_mains
            self._give_orders(now)

    def _holds_changed(self, now: float) -> None:
        if self._holds and (kinds := self._holds.kinds()) != self._shared.holds:
            self._shared.holds = kinds
            self._give_orders(now)

    def _trials_changed(self, trials: dict[str, Trial], now: float) -> None:
        if trials != self._shared.trials:
            self._shared.trials = trials
            self._give_orders(now)

    def _give_orders(self, now: float) -> None:
        for interface in self.stations:
            interface.take_orders(now)

    def _on_signal(self, number: int, now: float) -> None:
        if number != signal.SIGHUP or self._on_terminal:
            self._stopping = True
        else:
            self.reload(now)

    def serve(self, request: Request, peer: Peer, now: float) -> object:
        match request.command:
            case "hold" if self._holds:
                try:
                    self._holds.add(peer.pid, request.frameless)
                finally:
                    self._holds_changed(now)
            case "mode":
                self._choose_mode(request, peer, now)
            case "trial":
                if request.trial and self._shared.holds:
                    raise ControlError(f"no trial while {HELD}")
                devices = {each.name: each.lasting_id for each in self.stations}
                self._trials.serve(request, peer, devices.get(request.interface or ""), now)
            case "status" if now - self._looked_at > STATUS_FRESH_S:
                self._looked_at = now
                self._read_power(now)
                for interface in self.stations:
                    interface.look(now)
        problems = [self._config_problem] if self._config_problem else []
        problems += self._storage_problems()
        return status(self.stations, problems, self._shared.config, self._cost, now)

    def _storage_problems(self) -> list[str]:
        of_undo = {interface.controls.problem for interface in self.stations}
        return [*self._shared.memory.problems, *filter(None, of_undo)]

    def _choose_mode(self, request: Request, peer: Peer, now: float) -> None:
        if peer.uid != 0:
            raise ControlError("changing the mode needs root; run it with sudo")
        if request.mode is None:
            raise ControlError("bad request: no mode")
        if self.stations.incomplete:
            self.stations.scan(now, settle=False)
        chosen = [each for each in self.stations if request.interface in (None, each.name)]
        if request.interface and not chosen:
            known = ", ".join(interface.name for interface in self.stations) or "none"
            raise ControlError(f"no station named {request.interface}; the stations are: {known}")
        choice = Choice(
            mode=request.mode,
            interface=request.interface,
            device=chosen[0].lasting_id if request.interface else None,
            until=now + request.seconds if request.seconds else None,
        )
        lasting = f" for {request.seconds:g} s" if request.seconds else ""
        log.info("%s: mode set to %s%s", request.interface or "all", request.mode, lasting)
        configured = self._shared.config.mode if self._has_config else None
        self._shared.memory.choose(choice, configured, now)
        self._give_orders(now)
        failures = self._storage_problems() + [
            f"{each.name}: {each.steering.verdict.reason}"
            for each in chosen
            if each.steering.verdict.state is State.UNSUPPORTED
        ]
        if failures:
            raise ControlError(f"the mode is set, but: {'; '.join(failures)}")
