"""The owner's own `power_save off`, wherever it comes from and whatever traffic flows."""

import contextlib
import os
import pty
import random
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

from tests.lab.rig import faults
from tests.lab.rig.access_point import IN_LAN
from tests.lab.rig.shell import background, run, wait_until
from tests.lab.rig.traffic import pinging, streaming

NETLINK_KOBJECT_UEVENT = 15


@pytest.fixture(params=[pinging, streaming], ids=["pings", "stream"])
def traffic(request):
    return request.param


@pytest.fixture
def wrapper(station, tmp_path):
    """A script where no search would look, and whose words none would know."""
    path = tmp_path / "radio"
    path.write_text(
        f'#!/bin/sh\nIW=/usr/sbin/iw; NO=off\n"$IW" {station.name} set power_save $NO\n'
    )
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def udev_rule(text):
    path = Path("/etc/udev/rules.d/99-lab.rules")
    path.write_text(text + "\n")
    run("udevadm control --reload")
    yield
    path.unlink()
    run("udevadm control --reload")


def announce_charger():
    """The kernel passes this on to udev and to the service as an event of its own."""
    device = "/devices/virtual/power_supply/AC"
    event = f"change@{device}\0ACTION=change\0DEVPATH={device}\0SUBSYSTEM=power_supply\0".encode()
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_KOBJECT_UEVENT) as kernel:
        kernel.send(struct.pack("IHHII", 16 + len(event), 16, 1, 0, 0) + event)


def assert_honoured(station, service):
    service.outwait_grace(station)
    time.sleep(60)
    assert not station.power_save
    assert service.totals(station)["outside_changes"] == 1
    service.stop()
    assert not station.power_save


def test_a_unit_that_runs_late_after_the_service_starts(steered, service, wrapper, traffic):
    time.sleep(270)
    with traffic(steered):
        time.sleep(10)
        run(f"systemd-run --wait {wrapper}")
        time.sleep(5)
    assert_honoured(steered, service)


@pytest.mark.parametrize("cue", [faults.reconnect, faults.suspend])
def test_a_hook_that_is_added_later(steered, access_point, service, wrapper, cue):
    with service.switched_off(steered):
        cue(steered, access_point)
        service.wait_for(steered, means="frames", within=4)
        time.sleep(10)
        run(str(wrapper))
    assert_honoured(steered, service)


def test_off_in_a_stream_long_after_the_last_cue(steered, service, wrapper):
    service.outwait_grace(steered)
    with streaming(steered):
        time.sleep(20)
        run(str(wrapper))
        time.sleep(5)
    assert_honoured(steered, service)


def test_a_setting_that_comes_to_say_off_while_the_switch_is_ours(steered, service):
    setting = Path("/etc/NetworkManager/conf.d/99-toggle.conf")
    try:
        with service.switched_off(steered):
            setting.write_text("[connection]\nwifi.powersave=2\n")
            steered.set_power_save(False)
        assert_honoured(steered, service)
    finally:
        setting.unlink()


@pytest.mark.parametrize("has_script", [False, True])
def test_a_typo_at_boot_that_is_mended_hides_no_script(station, service, has_script):
    table = Path("/etc/cron.d/radio")
    table.parent.mkdir(exist_ok=True)
    table.write_text(f"@reboot root iw {station.name} set power_save off\n" * has_script)
    try:
        service.start("gama = 3")
        assert not station.power_save
        service.reload("")
        service.wait_for(station, state="left_alone" if has_script else "adapting")
    finally:
        table.unlink()


def test_a_script_during_a_hold(steered, service, wrapper, traffic):
    with background("wifiadaptctl hold -- sleep 1000"), traffic(steered):
        service.wait_for(steered, state="awake")
        time.sleep(10)
        run(str(wrapper))
    assert_honoured(steered, service)


def test_a_script_while_the_breaker_is_tripped(steered, access_point, service, wrapper, traffic):
    for _ in range(3):
        time.sleep(15)
        faults.deauthentication(steered, access_point)
    with traffic(steered):
        service.wait_for(steered, state="awake")
        time.sleep(10)
        run(str(wrapper))
    time.sleep(600)
    assert_honoured(steered, service)


def test_a_udev_rule_for_the_charger(station, service, supplies, wrapper, traffic):
    supplies("AC", online=0)
    supplies("BAT0", type="Battery", present=1, status="Discharging")
    service.start()
    service.outwait_grace(station)
    with udev_rule(f'SUBSYSTEM=="power_supply", RUN+="{wrapper}"'), traffic(station):
        time.sleep(10)
        assert station.power_save
        supplies("AC", online=1)
        supplies("BAT0", status="Charging")
        announce_charger()
        time.sleep(5)
    assert service.interface(station)["state"] == "left_alone"
    assert_honoured(station, service)


@pytest.fixture
def ssh(station, tmp_path):
    """The command that logs in to the station from the LAN."""
    key = tmp_path / "key"
    run(f"ssh-keygen -q -t ed25519 -N '' -f {key}")
    Path("/run/sshd").mkdir(exist_ok=True)
    options = f"-o AuthorizedKeysFile={key}.pub -o StrictModes=no -o UsePAM=no"
    with background(f"/usr/sbin/sshd -D -o ListenAddress={station.address} {options}"):
        wait_until(lambda: ":22 " in run("ss -ltn"), "sshd listens")
        options = f"-o StrictHostKeyChecking=no -o UserKnownHostsFile={tmp_path}/hosts"
        yield f"{IN_LAN} ssh -q -i {key} {options} root@{station.address}"


def test_off_typed_over_ssh_twenty_times(steered, service, ssh):
    service.outwait_grace(steered)
    dice = random.Random(2003)
    keyboard, terminal = pty.openpty()

    def type_line(line):
        for key in line + "\n":
            os.write(keyboard, key.encode())
            time.sleep(0.03 + dice.lognormvariate(-2.3, 0.6))

    with background(ssh, stdin=terminal, stderr=subprocess.DEVNULL):
        time.sleep(3)
        for tries in range(1, 21):
            type_line(dice.choice(["uptime", "ls -l /usr/bin", "cat /etc/services"]))
            time.sleep(dice.uniform(0, 3))
            type_line(f"iw dev {steered.name} set power_save off")
            time.sleep(15)
            assert not steered.power_save
            assert service.totals(steered)["outside_changes"] == 2 * tries - 1
            steered.set_power_save(True)
            service.wait_for(steered, state="adapting")
    os.close(keyboard)
    os.close(terminal)
    assert service.totals(steered)["toggles"] == 0
