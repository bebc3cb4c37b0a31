"""Seeded faults in a row. After each the link returns and status tells the truth."""

import collections
import contextlib
import math
import os
import random
import re
import signal
import time
from functools import partial

import psutil

from tests.lab.rig import faults
from tests.lab.rig.service import CONFIG, RUNTIME, STATE
from tests.lab.rig.shell import attempt, background, run, wait_until
from tests.lab.rig.traffic import pinging, streaming

SEED = 2003
# Until then the learner's bounded tables fill.
FILLING_FAULTS = 36


class Soak:
    def __init__(self, station, access_point, service):
        self.station, self.access_point, self.service = station, access_point, service
        self.dice = random.Random(SEED)
        self.counts = collections.Counter()
        on_link = (*faults.HARMLESS, *faults.DROPS, faults.access_point_restart)
        self._lasting = {each.__name__: partial(each, station, access_point) for each in on_link}
        self._lasting |= self._named(
            self.clock_step,
            self.outside_off_and_on,
            self.brief_mode,
            self.hold,
            self.reload,
            self.bad_reload,
            self.full_disk,
            self.away_while_stopped,
            self.new_network,
        )
        self._ending = self._named(self.kill, self.bad_restart, self.damaged_state)

    def run(self, count):
        """Prints the service's memory after each tenth of the faults, and returns its open files.

        Those that end the process come in the first tenth, so that one process meets the rest.
        """
        usage = []
        for tenth in range(10):
            menu = self._lasting | (self._ending if tenth == 0 else {})
            names = list(self._ending) if tenth == 0 else []
            for name in names + self.dice.choices(list(menu), k=count // 10 - len(names)):
                self.counts[name] += 1
                try:
                    self._stage(menu[name])
                except AssertionError as error:
                    error.add_note(f"at fault {self.counts.total()}, {name}")
                    raise
            time.sleep(1)
            daemon = psutil.Process(self.service.pid)
            memory = daemon.memory_info()
            # Code that runs for the first time is paged in from its file, and that is no leak.
            resident_mib, own_mib = memory.rss / 2**20, (memory.rss - memory.shared) / 2**20
            usage.append((daemon.pid, resident_mib, own_mib, daemon.num_fds()))
            print(f"{self.counts.total()} faults: {resident_mib:.1f} MiB, {own_mib:.1f} of its own")
        self.service.stop()
        assert self.station.power_save
        assert "Traceback" not in self.service.journal()
        pids, resident_mib, own_mib, files = zip(*usage, strict=True)
        assert len(set(pids)) == len(set(files)) == 1, usage
        filled = math.ceil(FILLING_FAULTS / (count // 10)) - 1
        assert own_mib[-1] - own_mib[max(filled, 1)] < 1, usage
        assert max(resident_mib) < 64, usage
        return files[-1]

    def _stage(self, fault):
        station = self.station
        traffic = self.dice.choice([pinging, streaming, contextlib.nullcontext])
        if self.dice.random() < 0.3:
            self.service.outwait_grace(station)
        with traffic(station):
            time.sleep(self.dice.uniform(0, 8))
            fault()
        station.wait_connected()
        ssid = self.access_point.ssid.decode()
        self.service.wait_for(station, connected=True, ssid=ssid)

        def truthful():
            status = self.service.interface(station)
            dump = run(f"iw dev {station.name} station dump")
            return (
                re.search(rf"DTIM period:\s+{status['dtim']}\n", dump)
                and status["state"] in ("adapting", "awake")
                and status["power_save"]["found"]
                and status["power_save"]["reported"] == station.power_save
            )

        wait_until(truthful, "status agrees with iw")
        assert list(self.service.interfaces()) == [station.name]

    def _named(self, *methods):
        return {method.__name__: method for method in methods}

    def clock_step(self):
        faults.step_clock(600)
        time.sleep(1)
        faults.step_clock(-600)

    def outside_off_and_on(self):
        for on in (True, False, True):
            self.station.set_power_save(on)
            self.service.status()

    def brief_mode(self):
        run(f"wifiadaptctl mode awake --for 5s --interface {self.station.name}")

    def hold(self):
        with background("wifiadaptctl hold -- sleep 1000"):
            wait_until(lambda: list(RUNTIME.glob("hold-*")), "it is held")

    def reload(self):
        CONFIG.write_text(f"gamma = {self.dice.randint(20, 40)}")
        os.kill(self.service.pid, signal.SIGHUP)
        wait_until(lambda: not self.service.status()["problems"], "no problem is left")

    def bad_reload(self):
        CONFIG.write_text("gama = 3")
        os.kill(self.service.pid, signal.SIGHUP)
        wait_until(lambda: self.service.status()["problems"], "status names the mistake")
        self.reload()

    def full_disk(self):
        (STATE / "state.new").mkdir()
        assert "state.json" in attempt("wifiadaptctl mode awake --for 5s").stderr
        (STATE / "state.new").rmdir()
        wait_until(lambda: not self.service.status()["problems"], "it is saved", within=60)

    def away_while_stopped(self):
        with faults.stopped(self.service.pid):
            faults.visit_another_namespace(self.station, self.access_point)

    def new_network(self):
        """Also leaves the breaker behind, which would otherwise keep the radio awake to the end."""
        self.station.leave()
        self.access_point.ssid = f"lab{self.dice.randrange(10**6)}".encode()
        self.access_point.start(dtim_period=self.dice.randint(1, 3))
        self.station.join(self.access_point)

    def kill(self):
        pid = self.service.pid
        os.kill(pid, signal.SIGKILL)
        self.service.wait_restarted(pid)

    def bad_restart(self):
        CONFIG.write_text("gama = 3")
        self.service.restart()
        assert not self.station.power_save
        self.reload()

    def damaged_state(self):
        self.service.stop()
        (STATE / "state.json").write_text("{")
        self.service.start()
        assert not self.station.power_save
        run("wifiadaptctl mode auto")
