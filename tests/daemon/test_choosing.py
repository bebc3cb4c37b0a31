"""Profiles, settings for one network, and which of them wins."""

import pytest

from tests.standin.kernel import Mailbox
from tests.standin.machine import Machine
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


def join(machine, ssid):
    machine.disconnect()
    machine.kernel.ssid = ssid
    machine.connect()
    machine.run(4)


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
    join(machine, b"cafe")
    assert profile(machine) == ("responsive", 300, "desktop")
    join(machine, b"office")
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
    join(machine, b"office")
    assert (machine.status()["mode"], kernel.power_save) == ("auto", True)
    join(machine, b"home")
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
