"""The real Service on the stand-in kernel and air, with a clock that tests step."""

import errno
import json
import math
import os

from tests.standin.air import Air
from tests.standin.kernel import Mailbox, attribute, refuse, u16
from wifiadapt.config import Config
from wifiadapt.daemon.control import Peer, parse_request
from wifiadapt.daemon.platform import DryRunPlatform, Platform
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.saved_state import SavedState
from wifiadapt.daemon.service import Service
from wifiadapt.daemon.startup import SPARE_STATE
from wifiadapt.linux.device import Device
from wifiadapt.radio.drivers import driver_named

PAST_THE_GRACE_S = 301
BY_ACCESS_POINT = attribute(71, b"")
LEAVING, BEACON_LOSS, UNSPECIFIED = 3, 4, 1


class Bell:
    """A source of events that say only that something has changed."""

    def __init__(self):
        self.socket = Mailbox()

    def ring(self):
        self.socket.post(b"")

    def changed(self):
        return self.socket.recv() == b""


class Gateway:
    """What the kernel's neighbour table says of the gateway."""

    def __init__(self, ifindex):
        self.socket, self._ifindex = Mailbox(), ifindex

    def tell(self, answers, address=b"\xc0\x00\x02\x01"):
        self.socket.post((self._ifindex, address, answers))

    def read(self, names):
        return [event for event in [self.socket.recv()] if event[0] in names]


class StandInDevice(Device):
    @property
    def known_as(self):
        return driver_named(self.driver, lambda name: self.parameters.get(name, ""))


def with_kernel(kind, kernel):
    """A platform whose nl80211 is the stand-in."""
    sockets = iter([kernel, kernel.events])
    return type("StandIn", (kind,), {"open_socket": lambda self: next(sockets)})


class TimeIsUp(Exception):
    pass


class SteppedPoller(Poller):
    def __init__(self, machine):
        super().__init__()
        self._machine = machine

    def wait(self, seconds):
        machine = self._machine
        # As epoll does, it rounds up to a millisecond. A turn takes some time too.
        due = machine.now + math.ceil(max(seconds, 0) * 1000) / 1000 + 1e-5
        while (ready := super().wait(0)) is None:
            event = machine.air.next_event()
            machine.now = max(machine.now, min(event, due, machine.stops_at))
            if event <= machine.now:
                machine.air.play_event()
            elif due <= machine.now:
                break
            else:
                raise TimeIsUp
        machine.wakes += 1
        assert machine.wakes < 1000 + 100 * machine.now, "the service is spinning"
        return ready


class Machine:
    def __init__(self, kernel, directory, bus_id=None, dry_run=False, **settings):
        self.kernel, self.directory, self.bus_id = kernel, directory, bus_id
        self.config = Config(**settings)  # or a ConfigError
        self.now = self.stops_at = 100.0
        self.suspended_s = self.wakes = self.requests = 0
        self.on_mains = self.joining = False
        self.has_battery = kernel.driver != "brcmfmac"
        self.up = self.has_socket = True
        self.lasting_id = "b8:27:eb:00:00:01"
        self.notices, self.desktop = [], None
        self.air = Air(kernel, lambda: self.now)
        self.service, self._dry_run = None, dry_run
        kernel.on_request = self._on_request
        self.start()

    def start(self, boot="first"):
        """Start the service, as after a kill if it was running."""
        if self.service:
            self.service.stations._by_index.clear()
            self.service.close()
        while self.kernel.events.queue:
            self.kernel.events.recv()
        self.air.observe()
        self.air.traffic = self.air if self.has_socket else None
        self.power_events, self.name_events = Bell(), Bell()
        saved = SavedState(
            self.directory / "state.json", boot, self.now, self.directory / SPARE_STATE
        )
        self.gateway = Gateway(self.kernel.ifindex)
        self.service = Service(
            self._read_config, self.platform(), SteppedPoller(self), saved, self._notify
        )
        self.service.start()

    def stop(self):
        self.service.close()
        self.service = None

    def platform(self):
        kind = with_kernel(DryRunPlatform if self._dry_run else Platform, self.kernel)
        platform = kind([] if self._dry_run else self.directory)
        vars(platform).update(
            now=lambda: self.now,
            time_suspended=lambda: self.suspended_s,
            on_mains=lambda: self.on_mains,
            has_battery=lambda: self.has_battery,
            gateway_events=lambda: self.gateway,
            root=self.directory / "root",
            is_up=lambda ifindex: self.up,
            is_joining=lambda ifindex: self.joining,
            lasting_id=lambda ifindex: self.lasting_id,
            identify=self._identify,
            open_sensor=lambda name: self.air,
            name_events=lambda: self.name_events,
            power_events=lambda: self.power_events,
            power_profile=lambda: self.desktop or refuse(errno.ENOENT),
        )
        return platform

    def run(self, seconds, ping_every=None, size=98):
        """Let time pass. Returns the delays of the packets that came meanwhile."""
        for number in range(round(seconds / ping_every) if ping_every else 0):
            self.air.expect(self.now + (number + 0.5) * ping_every, size)
        self.stops_at, earlier = self.now + seconds, len(self.air.delays)
        try:
            while True:
                self.service.turn()
        except TimeIsUp:
            return self.air.delays[earlier:]

    def download(self, seconds):
        return self.run(seconds, ping_every=0.02, size=15_000)

    def awake_share(self, seconds, ping_every=None):
        start, before = self.now, self.air.dozed_s()
        self.run(seconds, ping_every)
        return round(1 - (self.air.dozed_s() - before) / (self.now - start), 3)

    def ask(self, command, uid=0, pid=None, **arguments):
        request = parse_request(json.dumps({"command": command, **arguments}).encode())
        reply = self.service.commands.serve(request, Peer(pid or os.getpid(), uid), self.now)
        return json.loads(json.dumps(reply))

    def choose(self, mode, seconds=None, interface=None, network=None):
        return self.ask("mode", mode=mode, seconds=seconds, interface=interface, network=network)

    def reload(self, **settings):
        self.config = Config(**settings)
        self.service.reload(self.now)

    def disconnect(self, reason=LEAVING, *attributes):
        self.kernel.connected = False
        self.kernel.announce(48, u16(54, reason), *attributes)
        self.run(0)

    def connect(self):
        self.kernel.connected = True
        self.kernel.announce(46, u16(72, 0))
        self.run(0)

    def join(self, ssid, dtim=None):
        """Leave the present network for another, and let the link settle."""
        self.disconnect()
        self.kernel.ssid, self.kernel.dtim = ssid, dtim or self.kernel.dtim
        self.connect()
        self.run(4)

    def suspend(self, seconds):
        self.now += seconds
        self.suspended_s += seconds

    def plug(self, on_mains):
        self.on_mains = on_mains
        self.power_events.ring()
        self.run(0)

    def report(self):
        self.run(0.06)  # or the service would not ask the kernel again
        return self.ask("status", uid=1000)

    def status(self):
        return self.report()["interfaces"][0]

    def totals(self):
        return self.status()["totals"]["day"]

    def _identify(self, name):
        device = StandInDevice(self.kernel.driver, self.bus_id)
        device.parameters = self.kernel.parameters
        return device

    def _read_config(self):
        if isinstance(self.config, Exception):
            raise self.config
        return self.config

    def _notify(self, message):
        self.notices.append((self.now, message))

    def _on_request(self, command):
        kernel = self.kernel
        self.requests += 1
        if command in (17, 61, 103):  # those that reach the driver
            self.now += kernel.call_s
            if kernel.failing_every and self.requests % kernel.failing_every == 0:
                refuse(errno.EIO)
