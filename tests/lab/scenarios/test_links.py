"""Links and interfaces that come and go under the running service."""

import os
import signal
import socket
import time
from pathlib import Path

import psutil
import pytest

from tests.lab.rig import faults
from tests.lab.rig.access_point import BRIDGE, LAN
from tests.lab.rig.network import Network
from tests.lab.rig.shell import background, run, wait_until
from tests.lab.rig.traffic import lan_socket, median_ping_ms, ping_times_ms, pinging


def assert_steered(station, service):
    status = service.wait_for(station, state="adapting")
    assert status["power_save"]["found"]
    assert status["totals"]["hour"]["drops"] == 0
    assert median_ping_ms(station, count=25) < 5
    station.wait_power_save(True)


@pytest.mark.parametrize("fault", faults.HARMLESS)
def test_steering_resumes_and_no_drop_is_counted(steered, access_point, service, fault):
    pid = service.pid
    fault(steered, access_point)
    assert_steered(steered, service)

    with service.switched_off(steered):
        fault(steered, access_point)
    assert_steered(steered, service)
    assert list(service.interfaces()) == [steered.name]
    assert service.pid == pid


@pytest.mark.parametrize("fault", [faults.ad_hoc, faults.visit_another_namespace])
def test_a_radio_that_was_away_while_the_service_was_stopped(steered, access_point, service, fault):
    with service.switched_off(steered), faults.stopped(service.pid):
        fault(steered, access_point)
    assert_steered(steered, service)


def test_a_choice_follows_a_rename(steered, access_point, service):
    run(f"wifiadaptctl mode awake --interface {steered.name}")
    faults.rename(steered, access_point)
    service.wait_for(steered, state="awake")
    service.restart()
    assert not steered.power_save


def test_a_host_whose_address_ends_in_255_is_served(steered, service):
    address, far = "198.18.0.255", "198.18.1.1"
    run(f"ip address add {address}/23 dev {steered.name}")
    run(f"ip -n {LAN} address replace {far}/23 dev {BRIDGE}")
    with lan_socket() as udp, socket.socket(type=socket.SOCK_DGRAM) as silent_listener:
        silent_listener.bind((address, 7000))
        for _ in range(60):
            udp.sendto(b"x", (address, 7000))
            time.sleep(0.3)
        assert service.totals(steered)["frames"] > 30
    run(f"ip -n {LAN} address delete {far}/23 dev {BRIDGE}")


def test_an_access_point_that_says_it_is_leaving_is_no_drop(steered, access_point, service):
    run("wifiadaptctl mode awake")
    faults.access_point_restart(steered, access_point)
    run("wifiadaptctl mode auto")
    assert_steered(steered, service)


def test_the_wifi_stack_may_be_reloaded(service):
    service.start()
    pid = service.pid
    for _ in range(2):
        run("modprobe --remove --all mac80211_hwsim mac80211 cfg80211")
        with Network() as network:
            assert_steered(network.add_station(network.add_access_point()), service)
    assert service.pid == pid


def test_a_roam_brings_the_new_dtim(network, steered, service):
    faults.roam(steered, network.add_access_point(dtim_period=3))
    service.wait_for(steered, dtim=3)
    assert_steered(steered, service)


def test_a_disconnected_link_is_restored(steered, service):
    with service.switched_off(steered):
        steered.wpa_cli("disconnect")
        service.wait_for(steered, state="disconnected")
        assert steered.power_save


def test_awake_stays_awake_through_a_new_link_and_beside_a_rival(steered, access_point, service):
    run("wifiadaptctl mode awake")
    steered.wpa_cli("disconnect")
    service.wait_for(steered, state="disconnected")
    assert not steered.power_save
    steered.set_power_save(True)  # as NetworkManager does before it connects
    steered.wpa_cli("reconnect")
    wait_until(lambda: steered.bssid, "the station is back")
    assert not steered.power_save

    steered.wait_connected()
    with background(f"sh -c 'while sleep 7; do iw {steered.name} set power_save on; done'"):
        assert max(ping_times_ms(steered, 100, interval_s=0.7)) < 20


def test_waits_for_wifi_and_lists_only_stations(network, access_point, service):
    service.start()
    assert service.interfaces() == {}
    assert "waiting" in service.journal()

    station = network.add_station(access_point)
    assert_steered(station, service)
    faults.set_type(station, "__ap")
    wait_until(lambda: not service.interfaces(), "the access point is not listed")
    faults.set_type(station, "managed")
    service.wait_for(station, state="disconnected")
    station.unplug()
    wait_until(lambda: not service.interfaces(), "the radio is gone from status")


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_a_clock_step_is_no_silence(steered, service, step_s):
    with pinging(steered):
        time.sleep(20)
        before = service.interface(steered)
        for _ in range(5):
            faults.step_clock(step_s)
            time.sleep(2)
        after = service.interface(steered)
        # This is a second sender, whose first few pings wait until it has been learned.
        assert median_ping_ms(steered, count=25) < 5
    faults.step_clock(-5 * step_s)
    assert after["hold_ms"] <= 2000
    assert after["totals"]["hour"]["toggles"] == before["totals"]["hour"]["toggles"]
    assert after["totals"]["hour"]["seconds"] - before["totals"]["hour"]["seconds"] < 20
    steered.wait_power_save(True, within=10)


def test_a_suspend_keeps_what_was_learned(steered, access_point, service):
    ping_times_ms(steered, 20)
    time.sleep(1)  # the last ping is learned from once its burst has ended
    learned = service.interface(steered)["experts"]
    faults.suspend(steered, access_point)
    assert service.wait_for(steered, state="adapting")["experts"] == learned


def netlink_drops(pid):
    descriptors = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/netlink").read_text().splitlines()[1:]]
    return sum(int(drops) for *_, drops, inode in rows if f"socket:[{inode}]" in descriptors)


def test_changes_are_found_after_netlink_events_were_lost(network, access_point, steered, service):
    spare = network.add_station()
    pid = service.pid
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: psutil.Process(pid).status() == "stopped", "the daemon is stopped")
    while not netlink_drops(pid):
        run(f"iw dev {spare.name} set type ibss")
        run(f"iw dev {spare.name} set type managed")
    spare.unplug()
    newcomer = network.add_station(access_point)
    faults.roam(steered, network.add_access_point(dtim_period=3))
    os.kill(pid, signal.SIGCONT)

    service.wait_for(steered, dtim=3)
    assert_steered(newcomer, service)
    assert set(service.interfaces()) == {steered.name, newcomer.name}
    assert service.pid == pid
