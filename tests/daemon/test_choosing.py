"""Profiles, settings for one network, and which of them wins."""

import re
import tomllib

import pytest

from tests.standin.kernel import Mailbox
from tests.standin.machine import BEACON_LOSS, Machine
from tests.standin.user import follow, type_command
from wifiadapt.cli.status_text import status_lines
from wifiadapt.config import Network
from wifiadapt.protocol import ControlError


class Desktop:
    def __init__(self):
        self.socket = Mailbox()
        self.read = self.socket.recv


@pytest.fixture
def desktop(machine):
    machine.desktop = Desktop()
    machine.run(1)
    return machine.desktop.socket


def profile(machine):
    status = machine.status()
    return status["profile"], status["gamma"], status["profile_from"]


def test_the_desktops_profile_is_followed_and_without_one_it_is_balanced(machine, desktop):
    for name, expected in (
        ("power-saver", ("battery", 3, "desktop")),
        ("performance", ("responsive", 300, "desktop")),
        ("turbo", ("balanced", 30, "default")),
        ("power-saver", ("battery", 3, "desktop")),
        (ConnectionResetError(), ("balanced", 30, "default")),
    ):
        machine.desktop = None
        desktop.post(name)
        assert profile(machine) == expected


def test_a_profile_reaches_the_radio(machine):
    shares = []
    for name in ("battery", "responsive"):
        machine.ask("profile", profile=name)
        for gap_s in (1.3, 2.9, 0.7, 3.7, 2.1) * 20:
            machine.run(gap_s, ping_every=gap_s)
        shares.append(machine.awake_share(2, ping_every=2))
    assert shares[0] < 0.3 < 0.9 < shares[1]


def test_a_command_wins_over_a_network_and_that_over_the_file_and_the_desktop(machine, desktop):
    desktop.post("performance")
    office = Network(profile="balanced", gamma=50)
    machine.reload(profile="battery", networks={"office": office, "cafe": Network(profile="auto")})
    assert profile(machine) == ("battery", 3, "file")
    machine.join(b"cafe")
    assert profile(machine) == ("responsive", 300, "desktop")
    machine.join(b"office")
    assert profile(machine) == ("balanced", 50, "network")
    machine.ask("profile", profile="battery")
    machine.start(boot="second")
    assert profile(machine) == ("battery", 3, "command")
    machine.choose("reset")
    assert profile(machine) == ("balanced", 50, "network")


def test_only_root_may_choose_a_profile(machine):
    with pytest.raises(ControlError, match="needs root"):
        machine.ask("profile", uid=1000, profile="battery")
    assert machine.status()["profile"] == "balanced"


def test_a_networks_mode_applies_there_from_the_start_and_nowhere_else(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, networks={"home": Network(mode="awake")})
    assert not kernel.power_save
    machine.join(b"office")
    assert (machine.status()["mode"], kernel.power_save) == ("auto", True)
    machine.join(b"home")
    assert (machine.status()["mode_from"], kernel.power_save) == ("network", False)
    machine.choose("adapt")
    assert (machine.status()["mode_from"], kernel.power_save) == ("command", True)


def test_status_shows_an_override_until_it_is_reset(machine):
    machine.choose("adapt")
    machine.choose("awake", interface="wlan0")
    assert "a command overrides the file" in "".join(status_lines(machine.report()))
    with pytest.raises(ControlError, match="every interface remains"):
        machine.choose("reset", interface="wlan0")
    assert machine.status()["mode"] == "adapt"
    machine.choose("reset")
    machine.start()
    assert "overrides" not in "".join(status_lines(machine.report()))


def test_any_user_may_keep_it_awake_for_a_time_and_end_only_their_own(machine):
    machine.ask("hold", uid=1000, seconds=3600)
    machine.ask("hold", uid=1001, seconds=1)
    machine.start()
    machine.run(1)
    assert machine.awake_share(3598) == 1
    machine.run(2)
    assert machine.awake_share(10) == 0
    machine.ask("hold", uid=1000, seconds=3600)
    machine.ask("hold", uid=1000, seconds=1)
    machine.start()
    machine.run(2)
    assert machine.awake_share(10) == 0


def test_auto_undoes_a_command_and_gives_each_network_its_own_settings_back(kernel, tmp_path):
    networks = {"home": Network(mode="awake")}
    machine = Machine(kernel, tmp_path, profile="battery", networks=networks)
    for line in ("mode adapt", "profile responsive", "mode auto", "profile auto", "mode auto"):
        assert type_command(machine, f"sudo wifiadaptctl {line}")[0] == 0
    assert (machine.report()["commands"], kernel.power_save) == ([], False)
    assert profile(machine) == ("battery", 3, "file")


def test_auto_with_nothing_to_undo_overrides_the_file_and_is_shown(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, mode="pause", profile="battery")
    for line in ("mode auto", "profile auto") * 2:
        type_command(machine, f"sudo wifiadaptctl {line}")
    assert (machine.status()["state"], profile(machine)) == (
        "adapting",
        ("balanced", 30, "command"),
    )
    for line in ("status", "mode", "profile"):
        printed = type_command(machine, f"wifiadaptctl {line}")[1]
        assert "`mode auto` stands" in printed and "`profile auto` stands" in printed


def test_a_choice_for_one_network_outlasts_a_reboot_and_an_undone_command(machine, kernel):
    type_command(machine, "sudo wifiadaptctl mode awake --network")
    type_command(machine, "sudo wifiadaptctl profile battery --network cafe")
    for line in ("mode adapt", "mode auto"):
        type_command(machine, f"sudo wifiadaptctl {line}")
    machine.start(boot="second")
    assert (kernel.power_save, profile(machine)[0]) == (False, "balanced")
    machine.join(b"cafe")
    assert (kernel.power_save, profile(machine)[0]) == (True, "battery")
    machine.disconnect()
    assert "name the network" in type_command(machine, "sudo wifiadaptctl mode awake --network")[1]


@pytest.mark.parametrize(
    ("ssid", "typed"),
    [("Home\u00a0Net", "Home Net"), ("Al\u2019s", "Al's"), ("a\u200db", "ab"), ("Net ", "net")],
)
def test_a_name_from_status_can_be_pasted_and_a_near_one_is_pointed_out(machine, ssid, typed):
    machine.join(ssid.encode())
    machine.reload(networks={typed: Network(mode="awake")})
    text = type_command(machine, "wifiadaptctl status")[1]
    shown = re.search(r"do not apply to '(.*)'; copy that name", text)[1]
    assert f"{shown} (beacon" in text
    for quoted in (f'"{shown}"', f"'{shown}'"):
        (name,) = tomllib.loads(f"{quoted} = 1")
        machine.reload(networks={name: Network(mode="awake")})
        assert (machine.status()["mode"], machine.status()["near_ssids"]) == ("awake", [])
    machine.reload()
    assert machine.choose("awake", network=shown)["interfaces"][0]["mode"] == "awake"


def test_a_hold_names_its_user_has_a_limit_and_is_ended_by_them_or_root(machine, holder):
    assert "only root" in type_command(machine, "wifiadaptctl hold --for 25h")[1]
    machine.ask("hold", uid=65534, pid=holder.pid)
    machine.start()
    type_command(machine, "wifiadaptctl hold --for 24h")
    assert "not that of nobody" in type_command(machine, "wifiadaptctl hold --end")[1]
    assert "nobody ran `wifiadaptctl hold`" in type_command(machine, "wifiadaptctl status")[1]
    follow(machine, machine.status()["hint"])
    machine.start()
    assert (machine.status()["state"], holder.poll()) == ("adapting", None)


def test_reset_ends_a_days_back_off(machine):
    for _ in range(5):
        machine.run(12 * 3600)
        machine.disconnect(BEACON_LOSS)
        machine.connect()
    machine.run(4)
    assert machine.status()["guard_ends_in_s"] > 80_000
    follow(machine, machine.status()["hint"])
    machine.start()
    assert machine.status()["state"] == "adapting"


@pytest.mark.parametrize("paused", [False, True])
def test_the_hint_hands_over_a_radio_that_is_turned_off_at_each_connection(machine, kernel, paused):
    kernel.switch(False)
    if paused:
        machine.choose("pause")
    follow(machine, machine.status()["hint"])
    machine.stop()
    machine.start(boot="second")
    machine.disconnect()
    kernel.switch(False)
    machine.connect()
    machine.run(5)
    assert machine.air.dozing()
    machine.plug(True)
    assert machine.awake_share(60) == 1


def test_the_journal_gives_the_same_hint_as_status(kernel, tmp_path, caplog):
    kernel.power_save = False
    with caplog.at_level("INFO", "wifiadapt"):
        machine = Machine(kernel, tmp_path)
    follow(machine, re.search(r"\(to adapt: (.*)\)", caplog.text)[1])
    assert machine.status()["state"] == "adapting"


def test_a_fragile_cards_hint_keeps_it_awake(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, bus_id="pci:14c3:0616", mode="adapt")
    follow(machine, machine.status()["hint"])
    assert machine.awake_share(600) == 1


@pytest.mark.parametrize("command", ["mode awake", "mode adapt --for 5s"])
def test_undoing_a_command_that_did_nothing_leaves_a_files_awake(kernel, tmp_path, command):
    machine = Machine(kernel, tmp_path, mode="awake")
    type_command(machine, f"sudo wifiadaptctl {command}")
    machine.run(10)
    type_command(machine, "sudo wifiadaptctl mode auto")
    assert (machine.report()["commands"], kernel.power_save) == ([], False)
