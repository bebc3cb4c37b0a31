"""A hundred seeded faults in a row, under one daemon."""

import contextlib
import random
import time

import psutil

from tests.lab.rig import faults
from tests.lab.rig.shell import run, wait_until
from tests.lab.rig.traffic import pinging

SEED = 2003


def clock_step(station, access_point):
    faults.step_clock(600)
    time.sleep(1)
    faults.step_clock(-600)


def outside_change(station, access_point):
    station.set_power_save(True)


def brief_mode(station, access_point):
    run("wifiadaptctl mode awake --for 5s")


def reload(station, access_point):
    run("systemctl reload wifiadapt")


def new_network(station, access_point):
    """Also leaves the breaker behind, which would otherwise keep the radio awake to the end."""
    station.leave()
    access_point.ssid += b"+"
    access_point.start(dtim_period=1 + len(access_point.ssid) % 3)
    station.join(access_point)


MENU = (
    *faults.HARMLESS,
    *faults.DROPS,
    faults.access_point_restart,
    clock_step,
    outside_change,
    brief_mode,
    reload,
    new_network,
    new_network,
)


def test_soak(steered, access_point, service):
    daemon = psutil.Process(service.pid)
    descriptors = daemon.num_fds()
    dice = random.Random(SEED)
    for fault in dice.choices(MENU, k=100):
        print(fault.__name__, end=" ")
        with pinging(steered) if dice.random() < 0.5 else contextlib.nullcontext():
            time.sleep(dice.uniform(0, 8))
            fault(steered, access_point)

    steered.wait_connected()
    service.wait_for(steered, connected=True)
    assert service.pid == daemon.pid
    wait_until(lambda: daemon.num_fds() == descriptors, "no descriptor has leaked")
    service.stop()
    assert steered.power_save
