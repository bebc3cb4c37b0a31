"""What `verify` listens to: a simulated radio of its own, or the stand-in machine's."""

import math
import random
import struct
from dataclasses import dataclass

from wifiadapt.measure.pings import Echo
from wifiadapt.verify.experiment import Experiment, schedule
from wifiadapt.verify.findings import findings

STAMPS = {
    "linux": lambda time: struct.pack("<qq", int(time), int(time % 1 * 1e6)),
    "linux-32": lambda time: struct.pack("<II", int(time), int(time % 1 * 1e6)) + b"patterns",
    "macos": lambda time: struct.pack(">II", int(time), int(time % 1 * 1e6)) + b"patterns",
    "freebsd": lambda time: struct.pack(">II", int(time), int(time % 1 * 1e9)) + b"patterns",
    "windows": lambda time: b"abcdefghijklmnop",
}
SENDERS_EPOCH = 1_700_000_000.3
STATES = {"off": "awake", "stock": "trial", "wifiadapt": "adapting"}


@dataclass
class PingedRadio:
    """Is the listener and the service. Under wifiadapt it is simply awake."""

    seed: int = 0
    timer_s: float = 0.1
    beacon_s: float = 0.1024
    beacons: int = 1
    frames_work: bool = True
    period_s: float = 1.001
    sender: str = "linux"
    wander_s: float = 0  # each gap is off by this much, and the errors add up
    drift: float = 0  # of the sender's clock, and the other way of the access point's
    lag_s: float = 0.003  # after the beacon
    jitter_s: float = 0.001
    spikes: float = 0  # the share of pings that a busy channel holds up
    loss: float = 0
    loss_dozing: float = 0
    chatter_per_s: float = 0  # other unicast traffic
    stops_at: float = math.inf

    def __post_init__(self):
        self._random = random.Random(self.seed)
        self._now = self._stirred_at = 0
        self._sent_at, self._number = self._random.random(), 65_500
        self._first_beacon = self._random.random()
        self._chatter_at = self._random.expovariate(self.chatter_per_s or 1e-9)
        self._held = self.setting = None
        self.traffic, self.frames = [], []

    def now(self):
        return self._now

    def trial(self, setting):
        if setting != self.setting:
            self.setting, self._stirred_at = setting, self._now
        return {"state": STATES[setting], "driver": "simulated", "hardware": "switch"} | {
            "beacon_ms": self.beacon_s * 1000,
            "dtim": self.beacons,
        }

    def send_frame(self):
        self.frames.append(self._now)
        if self.frames_work:
            self._stir()

    def wait(self, until):
        coming = self._held.arrived if self._held else self._sent_at
        self._now = max(self._now, min(until, coming, self._chatter_at))
        if self._now >= self._chatter_at:
            self._chatter_at += self._random.expovariate(self.chatter_per_s)
            self.traffic.append(self._now)
            self._stir()
        elif self._now >= coming and self._held:
            echo, self._held = self._held, None
            self.traffic += [self._now, self._now + 0.0002]
            self._stir()
            return echo
        elif self._now >= coming:
            self._send()
        return None

    def _stir(self):
        self._stirred_at = self._now
        if self._held and self._held.arrived > self._now + 0.002:
            self._held = self._held._replace(arrived=self._now + 0.002)

    def _send(self):
        chance, sent = self._random, self._sent_at
        self._sent_at += self.period_s + chance.gauss(0, self.wander_s)
        self._number += 1
        dozing = self.setting == "stock" and sent > self._stirred_at + self.timer_s
        if chance.random() < self.loss + dozing * self.loss_dozing or sent > self.stops_at:
            return
        arrived = sent + chance.expovariate(1 / self.jitter_s)
        if dozing:
            polling_s = self.beacons * self.beacon_s * (1 - self.drift)
            arrived += (self._first_beacon - sent) % polling_s + self.lag_s
        if chance.random() < self.spikes:
            arrived += chance.uniform(0, 0.15)
        payload = STAMPS[self.sender](SENDERS_EPOCH + sent * (1 + self.drift))
        self._held = Echo(arrived, "pinger", self._number % 2**16, payload)

    def verify(self, seconds=None):
        experiment = Experiment(self, self.trial, lambda: None, self.beacon_s)
        experiment.await_pings()
        experiment.run(schedule(seconds, False, False, False)[0], lambda done: None)
        return findings(experiment, [], self.trial("off"))


class MachineListener:
    """Pings the stand-in machine, whose real service runs while verify waits."""

    def __init__(self, machine, period_s):
        self._machine, self._period_s = machine, period_s
        self._due, self._number, self._sent = machine.now + 0.5, 0, []
        self.traffic, self.frames = [], []
        self.gets_through = lambda: True

    def now(self):
        return self._machine.now

    def send_frame(self):
        self._machine.air.send_frame(self._machine.kernel.bssid)
        self.frames.append(self.now())

    def wait(self, until):
        machine, air = self._machine, self._machine.air
        machine.run(max(min(until, self._due, air.next_event()) - machine.now, 1e-6))
        if self._sent and len(air.delays) > self._sent[0][0]:
            index, number, sent = self._sent.pop(0)
            self.traffic.append(arrived := sent + air.delays[index])
            return Echo(arrived, "pinger", number, STAMPS["linux"](SENDERS_EPOCH + sent))
        if machine.now >= self._due:
            if self.gets_through() and machine.kernel.connected:
                self._sent.append((len(air.delays) + len(self._sent), self._number, self._due))
                air.expect(self._due)
            self._due, self._number = self._due + self._period_s, self._number + 1
        return None
