"""One interface of the service on the stand-in kernel, with a clock that tests step."""

from collections import deque

from tests.standin.kernel import IFINDEX, PiKernel
from wifiadapt.config import Config
from wifiadapt.daemon.interface import Circumstances, Interface
from wifiadapt.daemon.memory import Choice, Memory
from wifiadapt.daemon.platform import Parts
from wifiadapt.daemon.service import HOUSEKEEPING_S
from wifiadapt.daemon.status import OwnCost, status
from wifiadapt.linux.brcmfmac import Brcmfmac
from wifiadapt.linux.controls import Switch
from wifiadapt.linux.device import Device
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.linux.undo import UndoLog
from wifiadapt.policy.types import Observation


class Machine:
    """Is also the interface's sensor and traffic socket."""

    def __init__(self, kernel, directory, pci_id=None, **settings):
        self.kernel, self.directory, self.pci_id = kernel, directory, pci_id
        self.config = Config(**settings)
        self.now = 100.0
        self.traffic = self
        self.nudges = self.wakes = 0
        self._coming = deque()
        self.start()

    def start(self, boot="first"):
        """Start the service, as after a kill if it was running."""
        self._coming.clear()  # the traffic socket is new
        nl80211 = Nl80211(self.kernel)
        (station,) = nl80211.stations()
        on_pi = isinstance(self.kernel, PiKernel)
        controls = (Brcmfmac if on_pi else Switch)(
            nl80211, station, UndoLog(self.directory, IFINDEX)
        )
        device = Device("brcmfmac" if on_pi else "iwlwifi", self.pci_id)
        parts = Parts(device, controls, self, lambda: nl80211.link(IFINDEX))
        self.shared = Circumstances(
            self.config, Memory(self.directory / "state.json", boot, self.now)
        )
        self.interface = Interface(station.name, parts, self.shared, self.now)
        self.interface.link_changed(self.now, settle=False)
        self._housekeeping_at = self.now + HOUSEKEEPING_S

    def run(self, seconds, ping_every=None):
        """Let time pass, waking the interface as the main loop would."""
        end = self.now + seconds
        for number in range(round(seconds / ping_every) if ping_every else 0):
            time = self.now + (number + 0.5) * ping_every
            self._coming += [(time, True, 98), (time + 1e-4, False, 98)]
        while (due := self._next_wake()) <= end:
            self.now = max(self.now + 1e-3, due)
            if self.now >= self._housekeeping_at:
                self._housekeeping_at = self.now + HOUSEKEEPING_S
            self.wakes += 1
            self.interface.wake(self.now)
        self.now = max(self.now, end)

    def choose(self, mode, seconds=None):
        choice = Choice(mode=mode, until=self.now + seconds if seconds else None)
        self.shared.memory.choose(choice, self.config.mode, self.now)
        self.interface.wake(self.now)

    def disconnect(self, dropped=False):
        self.kernel.connected = False
        self.interface.link_lost(self.now, dropped)

    def connect(self):
        self.kernel.connected = True
        self.interface.link_changed(self.now)

    def report(self):
        self.interface.refresh(self.now)
        return status([self.interface], [], self.config, OwnCost(self.now), self.now)

    def status(self):
        return self.report()["interfaces"][0]

    def observe(self):
        packets = []
        while self._coming and self._coming[0][0] <= self.now:
            packets.append(self._coming.popleft())
        return Observation(self.now, packets, sum(size for _, inbound, size in packets if inbound))

    def nudge(self, bssid):
        self.nudges += 1

    def close(self):
        pass

    def _next_wake(self):
        decision = self.interface.decision
        due = min(decision.wake_at, self._housekeeping_at)
        return min(due, self._coming[0][0]) if decision.wake_on_traffic and self._coming else due
