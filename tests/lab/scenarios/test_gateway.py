"""A link that stays associated while nothing comes back, by the kernel's real neighbour table."""

import contextlib
import socket
import time

import pytest

from tests.lab.rig import faults
from tests.lab.rig.access_point import BRIDGE, IN_LAN
from tests.lab.rig.shell import attempt, run
from tests.lab.rig.traffic import lan_socket


@contextlib.contextmanager
def unanswered():
    """To the station, a LAN that ignores its ARP requests is one that it has gone deaf to."""
    run(f"{IN_LAN} sysctl net.ipv4.conf.{BRIDGE}.arp_ignore=8")
    try:
        yield
    finally:
        run(f"{IN_LAN} sysctl net.ipv4.conf.{BRIDGE}.arp_ignore=0")


@pytest.fixture
def send_for(steered):
    """Sends a reading each 2 s, to which nothing replies. Stops early once `until` is true."""
    run(f"ip neighbour delete {steered.gateway} dev {steered.name}")
    with lan_socket() as collector, socket.socket(type=socket.SOCK_DGRAM) as sensor:
        collector.bind((steered.gateway, 8125))

        def send_for(seconds, until=lambda: False):
            for _ in range(seconds // 2):
                sensor.sendto(b"21.5", (steered.gateway, 8125))
                time.sleep(2)
                if until():
                    return True
            return False

        yield send_for


@pytest.mark.parametrize("cure", ["waking", "a watchdog"])
def test_a_deaf_link_is_woken_and_counts_as_a_drop(steered, access_point, service, send_for, cure):
    run(f"ip route add default via {steered.gateway}")
    send_for(10)
    with unanswered():
        assert send_for(90, until=lambda: service.interface(steered)["guard"] == "gateway")
        assert not steered.power_save
        assert "gateway stopped answering" in attempt("wifiadaptctl status --check").stderr
    if cure == "waking":
        send_for(6)
    else:
        faults.reconnect(steered, access_point)
    service.wait_for(steered, state="adapting")
    assert service.totals(steered)["drops"] == 1


def test_a_station_that_only_sends_does_not_trip_it(steered, service, send_for):
    run(f"ip route add default via {steered.gateway}")
    for _ in range(3):
        send_for(100)
        run(f"ip neighbour flush dev {steered.name}")
    assert (service.totals(steered)["toggles"], service.totals(steered)["drops"]) == (0, 0)


def test_a_lan_with_no_gateway_does_not_trip_it(steered, service, send_for):
    send_for(10)
    with unanswered():
        send_for(90)
        assert steered.gateway not in run("ip neighbour show nud reachable nud stale")
    assert service.totals(steered)["toggles"] == 0
