"""Kernel events, the power source and rival tools."""

import errno

import pytest

from tests.standin.kernel import IFINDEX, Kernel, attribute, u16
from wifiadapt.linux import power_source
from wifiadapt.linux.events import Change, WifiEvents
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.linux.rivals import Effect, find_writers, late_switch_off
from wifiadapt.policy.breaker import Ending

BY_AP = attribute(71, b"")


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


@pytest.mark.parametrize(
    ("command", "attributes", "change"),
    [
        (46, [u16(72, 0)], Change.CONNECTED),
        (46, [u16(72, 17)], Ending.LEFT),
        (47, [], Change.CONNECTED),
        (48, [u16(54, 3)], Ending.LEFT),
        (48, [u16(54, 2)], Ending.LEFT),
        (48, [u16(54, 4)], Ending.DROPPED),
        (48, [], Ending.DROPPED),
        (48, [u16(54, 3), BY_AP], Ending.LEFT),
        (48, [u16(54, 2), BY_AP], Ending.DROPPED),
        (48, [u16(54, 1)], Ending.UNEXPLAINED),
        (39, [attribute(299, b"")], Ending.DROPPED),
        (8, [], Change.INTERFACES),
    ],
)
def test_events(command, attributes, change):
    kernel = Kernel()
    events = WifiEvents(kernel.events, Nl80211(kernel))
    kernel.announce(39)
    kernel.announce(command, *attributes)
    assert events.read() == [(change, IFINDEX)]


def test_lost_events_are_reported_after_those_that_came():
    kernel = Kernel()
    events = WifiEvents(kernel.events, Nl80211(kernel))
    kernel.events.post(OSError(errno.ENOBUFS, "lost"))
    kernel.announce(47)
    assert [event.change for event in events.read()] == [Change.CONNECTED, Change.UNKNOWN]


BATTERY = {"BAT0/type": "Battery", "BAT0/status": "Discharging"}
MAINS = {"AC/type": "Mains", "AC/online": "1"}
MOUSE = {"hidpp_battery_0/type": "Battery", "hidpp_battery_0/scope": "Device"}


@pytest.mark.parametrize(
    ("supplies", "expected"),
    [
        ({}, False),
        (MAINS, False),
        (MAINS | MOUSE, False),
        (MAINS | BATTERY, True),
        (MAINS | BATTERY | {"AC/online": "0"}, False),
        (MAINS | BATTERY | {"BAT0/present": "0"}, False),
        (BATTERY | {"usb/type": "USB", "usb/online": "2"}, True),
        (BATTERY, False),
        (BATTERY | {"BAT0/status": "Charging"}, True),
    ],
)
def test_only_a_machine_with_its_own_battery_is_on_mains(tmp_path, monkeypatch, supplies, expected):
    write_tree(tmp_path, supplies)
    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path)
    assert power_source.laptop_on_mains() == expected


def test_each_rival_is_found_with_its_line_and_meaning(tmp_path):
    write_tree(
        tmp_path,
        {
            "etc/NetworkManager/conf.d/a.conf": "[connection]\nwifi.powersave = 2",
            "etc/NetworkManager/system-connections/b": "[wifi]\npsk=secret\npowersave=3",
            "etc/tlp.conf": '#WIFI_PWR_ON_AC=off\nWIFI_PWR_ON_BAT="off"',
            "etc/iwd/main.conf": "[DriverQuirks]\nPowerSaveDisable=brcmfmac",
            "etc/udev/rules.d/9.rules": 'KERNEL=="wlan*", RUN+="/sbin/iw %k set power_save on"',
            "etc/rc.local": "# iw wlan0 set power_save off\n\niwconfig wlan0 power off",
        },
    )
    writers, _ = find_writers(tmp_path)
    assert [(each.tool, each.line_number, each.effect) for each in writers] == [
        ("NetworkManager", 2, Effect.OFF),
        ("NetworkManager", 3, Effect.ON),
        ("iwd", 2, Effect.OFF),
        ("TLP", 2, Effect.OFF),
        ("udev", 1, Effect.ON),
        ("script", 3, Effect.OFF),
    ]


@pytest.mark.parametrize(
    ("name", "line", "awaited"),
    [
        ("etc/NetworkManager/conf.d/a.conf", "wifi.powersave = 2", False),
        ("etc/rc.local", "iw wlan0 set power_save on; iw wlan0 get power_save", False),
        ("etc/rc.local", "sleep 20; /sbin/iw dev wlan0 set power_save off", True),
        ("etc/systemd/system/ps@.service", "ExecStart=iw dev wlan0 set power_save %i", True),
    ],
)
def test_only_what_may_turn_it_off_late_is_waited_for(tmp_path, name, line, awaited):
    write_tree(tmp_path, {name: line})
    assert late_switch_off(tmp_path) == (tmp_path / name if awaited else None)


def test_tlps_default_is_waited_for_where_it_runs_with_no_battery(tmp_path, monkeypatch):
    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path)
    write_tree(tmp_path, {"usr/share/tlp/defaults.conf": "WIFI_PWR_ON_AC=off"})
    assert late_switch_off(tmp_path) is None
    wants = tmp_path / "etc/systemd/system/multi-user.target.wants"
    wants.mkdir(parents=True)
    (wants / "tlp.service").symlink_to("/usr/lib/systemd/system/tlp.service")
    assert late_switch_off(tmp_path)
    write_tree(tmp_path, BATTERY)
    assert late_switch_off(tmp_path) is None
