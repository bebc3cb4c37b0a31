"""The main loop."""

import gc
import logging
import math
import os
import signal
from collections.abc import Callable

from wifiadapt.config import Config, ConfigError
from wifiadapt.core.steering import CHECK_AFTER_S
from wifiadapt.daemon.commands import Commands
from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.power import PowerMonitor
from wifiadapt.daemon.saved_state import SavedState
from wifiadapt.daemon.shared import Shared
from wifiadapt.daemon.stations import Stations
from wifiadapt.daemon.status import OwnCost
from wifiadapt.radio.types import Means

log = logging.getLogger(__name__)

# The longest time between two rounds of housekeeping: systemd's watchdog, and retries. Any wake in
# the second half of this time does them, so they seldom need a wake of their own.
HOUSEKEEPING_S = 30.0
_SHORTEST_SUSPEND_S = 0.5


class Service:
    """Steers every station until it is told to stop, then gives them back.

    It knows the time only from `platform`, and waits only in `poller`.
    """

    def __init__(
        self,
        read_config: Callable[[], Config],
        platform: Platform,
        poller: Poller,
        saved: SavedState,
        notify: Callable[[str], object],
    ) -> None:
        self._read_config, self._notify = read_config, notify
        self._platform, self._poller = platform, poller
        now = platform.now()
        shared = self._shared = Shared(saved.safe_config(), saved)
        self._load_config(now)
        self.stations = Stations(platform, poller, shared)
        self._power = PowerMonitor(platform, poller, shared, self.stations.pass_wishes)
        self._cost = OwnCost(now)
        self.commands: Commands | None = None  # a dry run takes none
        if directory := platform.run_directory:
            self.commands = Commands(
                directory, poller, shared, self.stations, self._cost, self._power.read_source
            )
        self._stopping = False
        self._on_terminal = os.isatty(2)  # where SIGHUP means that the user has gone
        self._suspended_s = platform.time_suspended()
        watchdog_s = float(os.environ.get("WATCHDOG_USEC", math.inf)) / 1e6
        self._housekeeping_s = min(HOUSEKEEPING_S, watchdog_s / 2)
        self._kept_house_at = -math.inf

    def run(self) -> None:
        self._poller.watch_signals((signal.SIGTERM, signal.SIGINT, signal.SIGHUP), self._on_signal)
        try:
            self.start()
            # Spare later garbage collections from going through the libraries' objects.
            gc.collect()
            gc.freeze()
            while not self._stopping:
                self.turn()
        finally:
            self.close()

    def start(self) -> None:
        self.stations.scan(self._platform.now(), settle=False)
        self._notify("READY=1")
        self._cost.restart(self._platform.now())

    def close(self) -> None:
        self.stations.close()
        self._shared.saved.checkpoint(self._platform.now())
        self._shared.saved.history.save(self._platform.now(), stopping=True)
        if self.commands:
            self.commands.close()

    def turn(self) -> None:
        """Wait for the next thing to do, and do it. Timers run on every turn, ahead of clients."""
        platform, trials = self._platform, self.commands and self.commands.trials
        due = min(self._kept_house_at + self._housekeeping_s, trials.ends if trials else math.inf)
        interfaces = self.stations.present
        for interface in interfaces:
            self.stations.arm(interface)
            due = min(due, interface.agenda.due)
        ready = self._poller.wait(due - platform.now())
        now = platform.now()
        self._cost.wakes += 1
        suspended_s, self._suspended_s = self._suspended_s, platform.time_suspended()
        if self._suspended_s - suspended_s > _SHORTEST_SUSPEND_S:
            for interface in self.stations:
                interface.resumed(now)
        if trials and now >= trials.ends:
            trials.end(now)
        if now - self._kept_house_at >= self._housekeeping_s / 2:
            self._keep_house(now)
        for interface in interfaces:
            if now >= interface.agenda.due:
                # A change of power source runs the owner's scripts, and while we have the switch
                # off their "off" goes unseen. Not every supply sends an event, so poll it.
                by_switch = interface.steering.decision.means is Means.SWITCH
                if by_switch and now - self._power.read_at >= CHECK_AFTER_S:
                    self._power.read_source(now)
                interface.wake(now)
        if ready is not None:
            self._poller.handle(ready, platform.now())

    def reload(self, now: float) -> None:
        vendor_controls = self._shared.config.vendor_controls
        if self._load_config(now):
            if self._shared.config.vendor_controls != vendor_controls:
                for interface in self.stations:
                    interface.steering.association.read_soon(now)
            log.info("reloaded the configuration")
            self.stations.scan(now, settle=False)
            self.stations.pass_wishes(now)

    def _load_config(self, now: float) -> bool:
        shared = self._shared
        try:
            shared.config = self._read_config()
        except ConfigError as error:
            meanwhile = "the old settings" if shared.has_config else f"mode {shared.config.mode}"
            shared.config_problem = f"using {meanwhile} until this is mended and reloaded: {error}"
            log.error("%s", shared.config_problem)
            return False
        shared.config_problem, shared.has_config = None, True
        shared.saved.note_config(shared.config, now)
        return True

    def _keep_house(self, now: float) -> None:
        self._kept_house_at = now
        self._notify("WATCHDOG=1")
        self._power.read_source(now)
        self._power.find_desktop()
        self._shared.saved.retry(now)
        self._shared.saved.history.save(now)
        if self.stations.incomplete:
            self.stations.scan(now)
        if self.commands:
            self.commands.server.tend(now)

    def _on_signal(self, number: int, now: float) -> None:
        if number != signal.SIGHUP or self._on_terminal:
            self._stopping = True
        else:
            self.reload(now)
