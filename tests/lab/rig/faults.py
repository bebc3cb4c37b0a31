"""What a real machine's life does to a link. Each fault ends with the station connected."""

import contextlib
import os
import signal
import time
from pathlib import Path

from tests.lab.rig.access_point import IN_LAN, LAN
from tests.lab.rig.shell import run, wait_until


def reconnect(station, access_point):
    station.wpa_cli("disconnect")
    station.wait_disconnected()
    station.wpa_cli("reconnect")
    station.wait_connected()


def reassociate(station, access_point):
    _wait_for_new_association(station, lambda: station.wpa_cli("reassociate"))


def link_down(station, access_point):
    run(f"ip link set {station.name} down")
    time.sleep(1)
    run(f"ip link set {station.name} up")
    station.wait_connected()


def rfkill(station, access_point):
    switch = next(station.radio.sysfs.glob("rfkill*")).name.removeprefix("rfkill")
    run(f"rfkill block {switch}")
    station.wait_disconnected()
    time.sleep(1)
    run(f"rfkill unblock {switch}")
    run(f"ip link set {station.name} up")
    station.wait_connected()


def rename(station, access_point):
    station.leave()
    run(f"ip link set {station.name} down")
    station.rename("wifi1" if station.name == "wifi0" else "wifi0")
    station.join(access_point)


def replug(station, access_point):
    station.unplug()
    station.plug()
    station.set_power_save(True)
    station.join(access_point)


def serve_as_access_point(station, access_point):
    set_type(station, "__ap")
    time.sleep(1)
    set_type(station, "managed")
    station.join(access_point)


def ad_hoc(station, access_point):
    set_type(station, "ibss")
    time.sleep(1)
    set_type(station, "managed")
    station.join(access_point)


def visit_another_namespace(station, access_point):
    run(f"iw phy {station.radio.phy} set netns name {LAN}")
    station.leave()
    time.sleep(1)
    run(f"{IN_LAN} iw phy {station.radio.phy} set netns 1")
    station.join(access_point)


def wrong_key(station, access_point, seconds=15):
    station.leave()
    station.join(access_point, psk="f" * 64)
    for _ in range(seconds // 5):
        time.sleep(5)
        station.wpa_cli("enable_network 0")  # Spares the wait for wpa_supplicant's back-off.
    station.leave()
    station.join(access_point)


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def access_point_restart(station, access_point):
    """A station that is dozing misses the farewell, and sees beacon loss."""
    access_point.stop()
    station.wait_disconnected()
    access_point.start()
    _rejoin(station)


def deauthentication(station, access_point):
    _wait_for_new_association(station, lambda: access_point.deauthenticate(station))


def beacon_loss(station, access_point):
    access_point.radio.set_audible(False)
    station.wait_disconnected()
    access_point.radio.set_audible(True)
    _rejoin(station)


def suspend(station, access_point):
    """Suspends and resumes every device. A full suspend would not wake under emulation."""
    Path("/sys/module/suspend/parameters/pm_test_delay").write_text("0")
    Path("/sys/power/pm_test").write_text("devices")
    Path("/sys/power/state").write_text("freeze")
    access_point.start()
    _rejoin(station)


def step_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)


def roam(station, target):
    def heard():
        station.wpa_cli("scan")
        return target.radio.mac in station.wpa_cli("scan_results")

    wait_until(heard, "the station has heard the other access point")
    station.wpa_cli(f"roam {target.radio.mac}")
    wait_until(lambda: station.bssid == target.radio.mac, "the station has roamed")
    station.wait_connected()


def set_type(station, interface_type):
    station.leave()
    run(f"ip link set {station.name} down")
    run(f"iw dev {station.name} set type {interface_type}")


def _rejoin(station):
    """Spares the wait for wpa_supplicant's growing back-off."""
    for command in ("disconnect", "bssid_ignore clear", "enable_network 0", "reconnect"):
        station.wpa_cli(command)
    station.wait_connected()


def _wait_for_new_association(station, cause):
    changes = Path("/sys/class/net", station.name, "carrier_changes")
    before = changes.read_text()
    cause()
    wait_until(lambda: changes.read_text() != before, "the link has dropped")
    station.wait_connected()


HARMLESS = (
    reconnect,
    reassociate,
    link_down,
    rfkill,
    rename,
    replug,
    serve_as_access_point,
    ad_hoc,
    visit_another_namespace,
    wrong_key,
    suspend,
)
DROPS = (beacon_loss, deauthentication)
