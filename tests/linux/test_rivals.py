"""The search for other writers of power save, and what doctor says of it."""

import os
from functools import partial
from pathlib import Path

import pytest

from tests.file_tree import write_tree
from wifiadapt.cli import doctor
from wifiadapt.linux.device import Device
from wifiadapt.linux.nl80211 import Link, Station
from wifiadapt.linux.rivals import network_names, scripts
from wifiadapt.linux.rivals.writers import Effect, find_writers

OFF = "iw dev wlan0 set power_save off"
SCRIPT = f"#!/bin/sh\n{OFF}"
UNITS = "etc/systemd/system"
HOOKS = "etc/NetworkManager/dispatcher.d"
PROFILES = "etc/NetworkManager/system-connections"
TLP = {"usr/sbin/tlp": "#!", "usr/share/tlp/defaults.conf": "WIFI_PWR_ON_AC=off"}
LAPTOP_MODE = {"usr/sbin/laptop_mode": "#!"}
WIRELESS_POWER = "etc/laptop-mode/conf.d/wireless-power.conf"


def enabled(name):
    return {f"{UNITS}/multi-user.target.wants/{name}": Path(f"../{name}")}


def unit(line):
    return enabled("a.service") | {f"{UNITS}/a.service": line}


def rc_local(line):
    return {"etc/rc.local": f"#!/bin/sh\n{line}"}


def writers_in(root, files):
    write_tree(root, files)
    return find_writers(root).writers


# The last file of each holds the setting, in its last line.
@pytest.mark.parametrize(
    ("tool", "effect", "files"),
    [
        ("NetworkManager", "OFF", {"etc/NetworkManager/conf.d/a.conf": "[c]\nwifi.powersave = 2"}),
        ("NetworkManager", "ON", {f"{PROFILES}/b": "[wifi]\npowersave=3"}),
        (
            "netplan",
            "OFF",
            {
                "run/NetworkManager/system-connections/netplan-b.nmconnection": "powersave=2",
                "etc/netplan/90-NM.yaml": 'passthrough:\n  wifi.powersave: "2"',
            },
        ),
        ("iwd", "OFF", {"etc/iwd/main.conf": "[DriverQuirks]\nPowerSaveDisable=brcmfmac"}),
        ("TLP", "OFF_ON_MAINS", TLP),
        ("TLP", "ON_ON_MAINS", TLP | {"etc/tlp.conf": '#WIFI_PWR_ON_AC=off\nWIFI_PWR_ON_AC="on"'}),
        ("TLP", "OFF", {"usr/sbin/tlp": "#!", "etc/tlp.d/a.conf": "WIFI_PWR_ON_BAT=off"}),
        (
            "laptop-mode-tools",
            "OFF_ON_MAINS",
            LAPTOP_MODE | {WIRELESS_POWER: "WIRELESS_AC_POWER_SAVING=0"},
        ),
        ("laptop-mode-tools", "ON", LAPTOP_MODE | {WIRELESS_POWER: "WIRELESS_BATT_POWER_SAVING=1"}),
        (
            "module option",
            "NEVER_DOZES",
            {"etc/modprobe.d/a.conf": "options iwlmvm power_scheme=1"},
        ),
        ("module option", "NEVER_DOZES", {"proc/cmdline": "quiet iwlmld.power_scheme=1"}),
        (
            "module option",
            "NEVER_DOZES",
            {"etc/modprobe.d/a.conf": "options 8192cu rtw_power_mgnt=0"},
        ),
        ("module option", "NEVER_DOZES", {"etc/modprobe.d/a.conf": "options rtl8723be fwlps=N"}),
        ("module option", "DOZES_LIGHTLY", {"proc/cmdline": "rtw88_core.disable_lps_deep=Y"}),
        ("module option", "DOZES_LIGHTLY", {"proc/cmdline": "rtw89_core.disable_ps_mode=y"}),
        ("udev", "ON", {"etc/udev/rules.d/9.rules": 'RUN+="/sbin/iw %k set power_save on"'}),
        ("cron", "OFF", {"var/spool/cron/crontabs/root": f"@reboot {OFF}"}),
        ("hook", "OFF", rc_local("\niwconfig wlan0 power off # for SSH")),
        ("hook", "OFF", rc_local('$IWCONFIG "$IF" power off')),
        ("hook", "OFF", rc_local(f'echo "#1"; [ $# = 0 ] && {OFF}')),
        ("hook", "OFF", rc_local("nmcli c modify x 802-11-wireless.powersave disable")),
        ("hook", "EITHER", rc_local('iw wlan0 set power_save "$1"')),
        ("hook", "OFF", {"etc/network/interfaces": "iface wlan0\n  wireless-power off"}),
        ("hook", "OFF", {"etc/network/if-up.d/a": SCRIPT}),
        ("unit", "ON", unit("ExecStart=/usr/sbin/powertop --auto-tune")),
        ("unit", "OFF", unit("[Unit]") | {f"{UNITS}/a.service.d/b.conf": f"ExecStartPost={OFF}"}),
        ("unit", "OFF", unit("Wants=b.service") | {f"{UNITS}/b.service": f"ExecStart={OFF}"}),
        ("unit", "OFF", rc_local("systemctl start b") | {f"{UNITS}/b.service": f"ExecStart={OFF}"}),
        (
            "unit",
            "OFF",
            enabled("b.timer")
            | {f"{UNITS}/b.timer": "[Timer]", f"{UNITS}/b.service": f"ExecStart={OFF}"},
        ),
        (
            "unit",
            "EITHER",
            enabled("b@off.service")
            | {f"{UNITS}/b@.service": "ExecStart=iw wlan0 set power_save %i"},
        ),
        (
            "unit",
            "OFF",
            {
                "etc/udev/rules.d/9.rules": 'ENV{SYSTEMD_WANTS}+="b@%k.service"',
                f"{UNITS}/b@.service": f"ExecStart={OFF}",
            },
        ),
        ("script", "OFF", unit("ExecStart=-/opt/a/run now") | {"opt/a/run": SCRIPT}),
        ("script", "OFF", unit("ExecStart=/bin/sh -e /home/pi/a") | {"home/pi/a": OFF}),
        ("script", "OFF", unit("ExecStart=env \\\n  /opt/a") | {"opt/a": SCRIPT}),
        (
            "script",
            "OFF",
            unit("ExecStart=python3 /opt/a.py")
            | {"opt/a.py": 'run(["iw", IF, "set", "power_save", "off"])'},
        ),
        (
            "script",
            "OFF",
            {"etc/udev/rules.d/9.rules": 'RUN+="wrapper"', "usr/lib/udev/wrapper": SCRIPT},
        ),
        ("script", "OFF", {f"{HOOKS}/a": "#!\nwrapper up", "usr/local/bin/wrapper": SCRIPT}),
        ("script", "OFF", {"etc/cron.d/a": "@reboot pi ~/bin/a", "home/pi/bin/a": SCRIPT}),
        ("script", "OFF", rc_local("/opt/a") | {"opt/a": "#!\n. $DIR/b", "opt/b": OFF}),
        (
            "script",
            "OFF",
            rc_local("/opt/a") | {"opt/a": '#!\n"$(dirname "$0")/b"', "opt/b": SCRIPT},
        ),
    ],
)
def test_a_writer_is_found_with_its_line_and_meaning(tmp_path, tool, effect, files):
    name, text = list(files.items())[-1]
    assert [
        (each.tool, each.path, each.line_number, each.effect)
        for each in writers_in(tmp_path, files)
    ] == [(tool, tmp_path / name, text.count("\n") + 1, Effect[effect])]


@pytest.mark.parametrize(
    "files",
    [
        {f"{UNITS}/a.service": f"ExecStart={OFF}"},
        {f"{UNITS}/a.service": "ExecStart=/usr/local/bin/a", "usr/local/bin/a": SCRIPT},
        unit(f"Description=Runs {OFF}"),
        unit("After=b.service") | {f"{UNITS}/b.service": f"ExecStart={OFF}"},
        enabled("a.service")
        | {
            f"{UNITS}/a.service": Path("/dev/null"),
            f"{UNITS}/a.service.d/b.conf": f"ExecStartPost={OFF}",
            "usr/lib/systemd/system/a.service": f"ExecStart={OFF}",
        },
        {
            "usr/lib/udev/rules.d/9.rules": f'RUN+="{OFF}"',
            "etc/udev/rules.d/9.rules": Path("/dev/null"),
        },
        {"etc/udev/rules.d/9.rules": 'SUBSYSTEM=="net", RUN+="true"', "usr/bin/net": SCRIPT},
        rc_local(". /usr/share/tlp/functions") | {"usr/share/tlp/functions": OFF},
        {
            "usr/lib/NetworkManager/conf.d/a.conf": "wifi.powersave=2",
            "etc/NetworkManager/conf.d/a.conf": "",
        },
        {f"{HOOKS}/a{suffix}": SCRIPT for suffix in ("~", ".dpkg-old", ".rpmsave")},
        {"etc/NetworkManager/NetworkManager.conf": ";wifi.powersave=2"},
        {f"{HOOKS}/.a": SCRIPT, f"{PROFILES}/a~": "powersave=2"},
        {f"{HOOKS}/a": OFF, "etc/rc.local": OFF},
        {"etc/network/if-up.d/a.bak": SCRIPT},
        rc_local(f"# {OFF}\ntrue # {OFF}\niw wlan0 get power_save"),
        rc_local(f'echo "Try {OFF}"'),
        rc_local("iwconfig wlan0 txpower off"),
        rc_local("date >> /opt/notes") | {"opt/notes": OFF},
        {"etc/modprobe.d/a.conf": "options iwlmvm power_scheme=2\noptions snd power_save=0"},
        {"etc/tlp.conf": "WIFI_PWR_ON_AC=off"},
        TLP | {"etc/tlp.conf": 'WIFI_PWR_ON_AC=""'},
        TLP | {"etc/tlp.conf": "TLP_ENABLE=0"},
        LAPTOP_MODE
        | {WIRELESS_POWER: "CONTROL_WIRELESS_POWER_SAVING=0\nWIRELESS_AC_POWER_SAVING=0"},
    ],
)
def test_what_has_no_effect_is_left_out(tmp_path, files):
    assert writers_in(tmp_path, files) == []


def test_calls_are_followed_once_and_only_so_deep(tmp_path):
    chain = {f"opt/{n}": f"{SCRIPT}\n/opt/1; /opt/alias; /opt/{n + 1}" for n in range(1, 10)}
    found = writers_in(tmp_path, rc_local("/opt/1") | chain | {"opt/alias": Path("1")})
    assert [(each.caller.name, each.path.name) for each in found] == [
        ("rc.local", "1"),
        ("1", "2"),
        ("2", "3"),
        ("3", "4"),
    ]


def test_nothing_is_run_and_odd_files_are_passed_over(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    odd = {
        "a": f"#!/bin/sh\ntouch {tmp_path}/ran\n{OFF}",
        "binary": f"#!\0\n{OFF}",
        "huge": SCRIPT + "\n" * 2**18,
        "loop": Path("loop"),
        f"{HOOKS}/folder/file": "",
    }
    calls = "; ".join(f"sh /{name}" for name in (*odd, "pipe", "x" * 300))
    assert [each.path.name for each in writers_in(tmp_path, odd | rc_local(calls))] == ["a"]
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Doctor's output on a machine with these files, and a dongle that is connected to "Café 5"."""

    class Radio:
        def power_save(self, ifindex):
            return True

    def run(files):
        write_tree(tmp_path, files)
        doctor.doctor(None)
        return capsys.readouterr().out.replace(str(tmp_path), "")

    station, link = Station(3, "wlx02aabbccddee"), Link("Café 5", bytes(6), 0.1, 1)
    steered = {
        "name": station.name,
        "mode": "auto",
        "reason": "Café 5 dropped the link",
        "listen_interval": {"why": ""},
        "totals": {"day": {"drops": 3, "outside_changes": 0}},
    }
    for name, fake in {
        "ask": lambda command: {"interfaces": [steered]},
        "survey": lambda: [(Radio(), station, link)],
        "identify": lambda name: Device("mt7921e", "pci:14c3:0616"),
        "find_writers": partial(find_writers, tmp_path),
        "saved_network_names": partial(network_names.saved_network_names, tmp_path),
    }.items():
        monkeypatch.setattr(doctor, name, fake)
    return run


def test_doctor_shows_no_networks_name_key_or_address(report):
    text = report(
        {
            f"{PROFILES}/Secret.1": "powersave=2",
            f"{PROFILES}/b": "[wifi]\nssid=Secret Flat",
            "etc/wpa_supplicant/a.conf": 'network={\n\tssid="SecretBarn"\n}',
            "var/lib/iwd/Secret Shed.psk": "",
            f"{HOOKS}/50-secret-flat.sh": "#!\n/opt/secretbarn_up",
            "opt/secretbarn_up": SCRIPT,
            f"{HOOKS}/SecretShed": SCRIPT,
            f"{HOOKS}/café5": "#!\niwconfig wlan0 essid Secret key s:secret power off",
        }
    )
    for private in ("secret", "café", "aabbcc"):
        assert private not in text.lower()
    assert f"NetworkManager, /{PROFILES}/<network>:1: powersave = 2\n" in text
    assert f"hook, /{HOOKS}/<network>:2: iwconfig power off\n" in text
    assert "script, /opt/<network>_up:2: set power_save off\n" in text
    assert f"Called from /{HOOKS}/50-<network>.sh.\n" in text


def test_a_short_name_leaves_other_words_whole():
    assert network_names.masked("/etc/rc.local", ["e", "cal", ""]) == "/etc/rc.local"


def test_doctor_prints_a_files_name_as_text(report):
    assert "/a\\x1b[2J\\nb:2" in report({f"{HOOKS}/a\x1b[2J\nb": SCRIPT})


def test_doctor_says_where_it_found_nothing_and_names_a_fragile_device(report):
    text = report({})
    assert "No other writer of power save found.\nLooked in the settings of" in text
    assert "sudo" not in text.partition("Looked in")[2]
    assert "MT7922" in text


def test_doctor_says_when_it_stopped_reading(report, monkeypatch):
    monkeypatch.setattr(scripts, "MOST_FILES", 3)
    text = report(rc_local("/1; /2; /3; /4") | dict.fromkeys("1234", SCRIPT))
    assert text.count("Called from") == 2
    assert "too many" in text


@pytest.mark.parametrize(("method", "name"), [("iterdir", "crontabs"), ("read_text", "root")])
def test_doctor_says_when_it_was_refused(report, monkeypatch, method, name):
    original = getattr(Path, method)

    def refuse(path, **options):  # root, which runs CI, is refused nothing
        if path.name == name:
            raise PermissionError
        return original(path, **options)

    monkeypatch.setattr(Path, method, refuse)
    assert "Could not read 1 of these" in report({"var/spool/cron/crontabs/root": OFF})
