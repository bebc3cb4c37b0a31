"""`wifiadaptctl verify`, on radios whose timer and beacon the scenario chose."""

import json
import signal
import subprocess
import time

import pytest

from tests.lab.rig.access_point import BRIDGE, IN_LAN, LAN
from tests.lab.rig.service import STATE
from tests.lab.rig.shell import background, run, wait_until
from tests.lab.rig.timer import set_timer
from tests.lab.rig.traffic import pinging


def verified(station, options):
    output = run(f"wifiadaptctl verify {options}")
    print(output)
    for private in (station.address, station.gateway, station.radio.mac, station.name):
        assert private not in output
    return output


@pytest.mark.parametrize(("beacon_tu", "timers_ms"), [(100, (100, 800, 2000)), (200, (300,))])
def test_finds_the_timer_and_the_polling_time(network, service, beacon_tu, timers_ms):
    station = network.add_station(network.add_access_point(beacon_int=beacon_tu))
    service.start()
    for timer_ms in timers_ms:
        set_timer(station, timer_ms)
        elsewhere = background("ping -c 16 -i 0.5 127.0.0.1")  # heard first, if at all
        with elsewhere, pinging(station, 1 if timer_ms < 1000 else 2.6):
            report = json.loads(
                verified(station, f"--json --duration {3 if timer_ms < 1000 else 4.5}m")
            )
        assert report["dozes"] and report["frames_work"]
        assert report["timer_ms"] == pytest.approx(timer_ms, rel=0.2)
        assert report["polling_ms"] == round(beacon_tu * 1.024)
        assert report["delay_from"] == "timestamps"
        off, stock, _ = (each["delay_ms"]["mean"] for each in report["trials"].values())
        assert off < 3
        assert stock == pytest.approx(beacon_tu / 2, rel=0.3)
        assert service.interface(station)["state"] == "adapting"


def test_finds_a_radio_that_never_dozes_by_a_ping_over_ipv6(steered):
    set_timer(steered, 60_000)
    run(f"sysctl net.ipv6.conf.{steered.name}.disable_ipv6=0")
    run(f"ip address add 2001:db8::2/64 dev {steered.name} nodad")
    run(f"{IN_LAN} sysctl net.ipv6.conf.{BRIDGE}.disable_ipv6=0")
    try:
        run(f"ip -n {LAN} address add 2001:db8::1/64 dev {BRIDGE} nodad")
        with background(f"{IN_LAN} ping -i 2.6 2001:db8::2"):
            assert "The radio never dozed" in verified(steered, "--duration 4m")
    finally:
        run(f"{IN_LAN} sysctl net.ipv6.conf.{BRIDGE}.disable_ipv6=1")


def test_a_kill_a_ctrl_c_and_a_stop_put_everything_back(station, service):
    station.set_power_save(False)
    service.start()
    service.wait_for(station, state="left_alone")
    saved = {path: path.read_bytes() for path in STATE.iterdir()}
    for number, within_s in ((signal.SIGKILL, 1), (signal.SIGINT, 1), (signal.SIGSTOP, 11)):
        with pinging(station), background("wifiadaptctl verify", stderr=subprocess.PIPE) as verify:
            assert "this radio is kept awake" in verify.stderr.readline()
            service.wait_for(station, state="trial")
            assert station.power_save
            verify.send_signal(number)
            time.sleep(within_s)
            assert not station.power_save
            verify.send_signal(signal.SIGCONT)
            wait_until(lambda: verify.poll() is not None, "verify has ended")
            assert "Traceback" not in verify.stderr.read()
        service.wait_for(station, state="left_alone", mode="auto")
    assert saved == {path: path.read_bytes() for path in STATE.iterdir()}
