"""Joining another network: what is kept, and what must not follow the radio there."""

import pytest

from tests.core.test_breaker import drop
from tests.core.test_gateway import go_deaf
from tests.standin.kernel import PiKernel
from tests.standin.machine import Machine
from wifiadapt.config import Network


@pytest.mark.parametrize(("ssid", "kept"), [(b"home", True), (b"cafe", False)])
def test_appointments_are_kept_only_on_the_same_network(machine, ssid, kept):
    machine.run(300, ping_every=15)
    learned = machine.status()["experts"]
    machine.join(ssid)
    assert bool(machine.status()["expects"]) == kept
    assert machine.status()["experts"] == learned


def test_the_time_between_two_links_is_no_silence(machine):
    machine.run(30, ping_every=0.5)
    machine.run(0.3)
    learned = machine.status()["experts"]
    machine.join(b"cafe")
    machine.run(1, ping_every=1)
    assert machine.status()["experts"] == learned


def test_packets_from_before_an_interruption_teach_nothing_after_it(machine):
    machine.run(30, ping_every=0.5)
    machine.air.expect(machine.now + 0.01)
    machine.run(0.02)
    machine.choose("pause")
    learned = machine.status()["experts"]
    machine.run(21, ping_every=3)
    machine.run(5)
    machine.choose("auto")
    machine.run(1, ping_every=1)
    assert machine.status()["experts"] == learned


@pytest.mark.parametrize("trouble", [lambda machine: drop(machine, 3), go_deaf])
def test_a_guard_stays_behind(machine, trouble):
    trouble(machine)
    assert machine.status()["guard"]
    machine.join(b"cafe")
    machine.run(1)
    assert machine.awake_share(60) == 0


def test_a_pis_timer_follows_each_networks_profile(tmp_path):
    networks = {"boat": Network(profile="battery")}
    machine = Machine(kernel := PiKernel(), tmp_path, networks=networks, polling_times_ms=[300])
    for ssid, dtim, timer_s in ((b"boat", 3, 0.1), (b"home", 1, 2), (b"boat", 2, 0.1)):
        machine.join(ssid, dtim)
        assert (kernel.timer_s, kernel.listen_beacons()) == (timer_s, dtim)
