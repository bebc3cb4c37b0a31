"""Whose setting wins, and what survives a kill, a suspend and a failing link."""

import errno
import logging
import random
from pathlib import Path

import pytest

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.cli.status import status_lines


@pytest.fixture
def kernel():
    return Kernel()


@pytest.fixture
def machine(kernel, tmp_path):
    return Machine(kernel, tmp_path)


def hold_awake(machine):
    machine.run(15, ping_every=0.5)
    assert not machine.kernel.power_save


def drop(machine, times):
    for _ in range(times):
        machine.run(20)
        machine.disconnect(dropped=True)
        machine.connect()
    machine.run(4)


def test_traffic_wakes_the_radio_and_silence_lets_it_doze(machine, kernel):
    hold_awake(machine)
    assert machine.nudges >= 1
    machine.run(10)
    assert kernel.power_save


def test_a_silent_link_costs_under_a_tenth_of_a_wake_a_second(machine):
    machine.run(1000)
    assert machine.wakes < 100


def test_stopping_restores_what_was_found(machine, kernel, tmp_path):
    hold_awake(machine)
    machine.interface.close()
    assert kernel.power_save
    assert not list(tmp_path.glob("undo.*"))


def test_found_off_is_left_off_until_someone_turns_it_on(kernel, tmp_path):
    kernel.power_save = False
    machine = Machine(kernel, tmp_path)
    machine.run(100, ping_every=20)
    assert kernel.toggles == 0
    assert machine.status()["override"] == "sudo wifiadaptctl mode adapt"
    kernel.switch(True)
    machine.run(30)
    assert machine.interface.verdict.state == "adapting"


def test_an_outside_off_just_before_a_hold_is_not_taken_for_our_own(machine, kernel):
    hold_awake(machine)
    machine.run(10)
    machine.status()
    kernel.switch(False)
    machine.run(1.5, ping_every=0.5)
    machine.run(60)
    assert not kernel.power_save
    assert machine.status()["totals"]["hour"]["outside_changes"] == 1


@pytest.mark.parametrize(("ping_every", "within_s"), [(0.02, 5), (1, 5), (None, 30)])
def test_a_rival_is_noticed_in_time(kernel, tmp_path, ping_every, within_s):
    machine = Machine(kernel, tmp_path)
    machine.run(40, ping_every)
    kernel.switch(not kernel.power_save)
    machine.run(within_s, ping_every)
    assert machine.interface.totals.since(0)["outside_changes"] == 1


def test_adapt_undoes_a_rival_every_time_and_logs_it_once(kernel, tmp_path, caplog):
    machine = Machine(kernel, tmp_path, mode="adapt")
    with caplog.at_level(logging.INFO, "wifiadapt"):
        for _ in range(5):
            kernel.switch(False)
            machine.run(30)
            assert kernel.power_save
    assert machine.status()["totals"]["day"]["outside_changes"] == 5
    assert len(caplog.records) == 1
    machine.interface.close()
    assert not kernel.power_save  # the last value that someone else gave it


def test_a_restart_after_a_kill_does_not_take_our_setting_for_the_users(machine, kernel):
    hold_awake(machine)
    machine.start()
    assert machine.status()["state"] == "adapting"
    machine.interface.close()
    assert kernel.power_save


def test_a_users_off_survives_a_kill_that_came_before_it_was_noticed(machine, kernel):
    hold_awake(machine)
    machine.run(20)
    kernel.switch(False)
    machine.start()
    assert machine.status()["state"] == "left_alone"
    assert not kernel.power_save


def test_a_new_link_settles_before_any_write(machine, kernel):
    hold_awake(machine)
    machine.disconnect()
    assert kernel.power_save
    machine.choose("awake")
    machine.connect()
    machine.run(2.9, ping_every=0.1)
    assert kernel.power_save
    machine.run(0.2)
    assert not kernel.power_save


def test_a_suspend_teaches_nothing_and_is_no_drop(machine):
    hold_awake(machine)
    before = machine.status()
    machine.now += 1800
    machine.interface.resumed(machine.now)
    machine.disconnect(dropped=True)
    machine.connect()
    machine.run(4)
    machine.run(0.5, ping_every=0.5)
    after = machine.status()
    assert after["alpha"] == before["alpha"]
    assert after["totals"]["hour"]["drops"] == 0
    assert after["totals"]["hour"]["seconds"] < 25


def test_a_fragile_device_is_left_alone_unless_told(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, pci_id="10ec:b852")
    machine.run(20, ping_every=0.5)
    assert kernel.toggles == 0
    assert "RTL8852BE" in machine.status()["reason"]
    machine.choose("adapt")
    hold_awake(machine)


@pytest.mark.parametrize(
    ("settings", "dozes"), [({}, False), ({"on_mains": "adapt"}, True), ({"mode": "adapt"}, True)]
)
def test_mains(kernel, tmp_path, settings, dozes):
    machine = Machine(kernel, tmp_path, **settings)
    machine.shared.on_mains = True
    machine.run(30)
    assert kernel.power_save == dozes


@pytest.mark.parametrize("mode", ["auto", "adapt"])
def test_drops_while_dozing_trip_the_breaker_with_growing_back_off(kernel, tmp_path, mode):
    machine = Machine(kernel, tmp_path, mode=mode)
    for backoff_s in (600, 1200, 2400):
        drop(machine, 2)
        assert kernel.power_save
        drop(machine, 1)
        machine.run(backoff_s - 10)
        assert not kernel.power_save
        assert "dropped the link" in machine.status()["reason"]
        machine.run(10)
        assert kernel.power_save


def test_the_breaker_is_for_one_network_and_survives_a_reboot(machine, kernel):
    drop(machine, 3)
    machine.now = 5.0
    machine.start(boot="second")
    assert not kernel.power_save
    machine.disconnect()
    kernel.ssid = b"office"
    machine.connect()
    machine.run(4)
    assert kernel.power_save


def test_drops_while_awake_and_disconnects_on_purpose_do_not_trip_it(machine, kernel):
    machine.choose("awake")
    drop(machine, 4)
    machine.choose("auto")
    for _ in range(4):
        machine.disconnect()
        machine.connect()
        machine.run(20)
    assert kernel.power_save


def test_a_timed_mode_returns_to_the_lasting_one(machine, kernel):
    machine.choose("awake")
    machine.choose("adapt", seconds=600)
    machine.run(599)
    assert kernel.power_save
    machine.run(2)
    assert not kernel.power_save


def test_a_short_timed_mode_returns_to_a_longer_one(machine):
    machine.choose("awake", seconds=3600)
    machine.choose("adapt", seconds=60)
    machine.run(61)
    assert machine.status()["mode"] == "awake"


def test_a_mode_that_cannot_be_saved_still_applies(machine, tmp_path):
    (tmp_path / "state.new").mkdir()
    with pytest.raises(IsADirectoryError):
        machine.choose("awake")
    assert machine.status()["state"] == "awake"


def test_firmware_that_cannot_list_its_peers_is_still_steered(kernel, tmp_path):
    kernel.lists_peers = False
    machine = Machine(kernel, tmp_path)
    hold_awake(machine)
    assert machine.status()["dtim"] is None


def test_a_script_that_turns_it_off_after_a_new_link_is_not_undone(machine, kernel):
    machine.shared.late_rival = Path("/etc/network/if-up.d/power")
    machine.disconnect()
    machine.connect()
    machine.run(40, ping_every=0.5)
    kernel.switch(False)
    machine.run(300)
    assert not kernel.power_save


def test_a_reboot_ends_a_timed_mode_and_a_restart_does_not(machine):
    machine.choose("awake")
    machine.choose("pause", seconds=600)
    machine.start()
    assert machine.status()["mode"] == "pause"
    machine.start(boot="second")
    assert machine.status()["mode"] == "awake"


def test_a_damaged_state_file_means_awake_and_is_kept(kernel, tmp_path):
    (tmp_path / "state.json").write_text('{"choices": [{"mode": "awa')
    assert Machine(kernel, tmp_path).status()["mode"] == "awake"
    assert "awa" in (tmp_path / "state.damaged").read_text()


def test_a_state_file_of_version_1_opens(kernel, tmp_path):
    (tmp_path / "state.json").write_text(
        '{"version": 1, "boot_id": "old", "saved_at": 900.0,'
        ' "choices": [{"mode": "adapt", "interface": "wlan0", "until": null}],'
        ' "breakers": {"home": {"drops": [], "backoff_s": 600, "awake_until": 1400.0}}}'
    )
    status = Machine(kernel, tmp_path).status()
    assert (status["mode"], status["state"]) == ("adapt", "awake")


def test_a_driver_without_power_save_gets_one_line(kernel, tmp_path, caplog):
    kernel.power_save, kernel.set_error = False, errno.EOPNOTSUPP
    with caplog.at_level(logging.INFO, "wifiadapt"):
        machine = Machine(kernel, tmp_path, mode="adapt")
        machine.run(300, ping_every=7)
    assert machine.status()["state"] == "unsupported"
    assert caplog.text.count("cannot control power save") == 1


def test_a_passing_error_is_retried(machine, kernel):
    hold_awake(machine)
    kernel.set_error = errno.EBUSY
    machine.run(15)
    kernel.set_error = None
    machine.run(15)
    assert kernel.power_save


def test_totals_estimate_the_time_awake(machine):
    machine.run(600, ping_every=0.02)
    machine.run(5400)
    totals = machine.status()["totals"]
    assert totals["day"]["awake_s"] == pytest.approx(600, abs=10)
    assert totals["hour"]["awake_s"] == 0


def test_a_hostile_network_name_prints_as_text(kernel, tmp_path):
    kernel.ssid = b"\x1b[2J\xff\xfe\nx\xc2\x9b\xe2\x80\xae"
    lines = status_lines(Machine(kernel, tmp_path).report())
    assert all(line.isprintable() for line in lines)
    assert r"\x1b[2J\xff\xfe\nx\x9b\u202e" in lines[1]


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_faults_ends_with_the_last_outside_setting(tmp_path, seed):
    chance = random.Random(seed)
    kernel = (Kernel, PiKernel)[seed % 2]()
    first_variables = dict(getattr(kernel, "variables", {}))
    machine = Machine(kernel, tmp_path, loss=chance.choice(["radio", "radio", "paper"]))
    outside = True
    for _ in range(80):
        machine.run(chance.uniform(0, 12), chance.choice([None, 0.05, 0.7, 3]))
        match chance.randrange(6):
            case 0:
                outside = not kernel.power_save
                kernel.switch(outside)
                machine.run(30)
            case 1:
                machine.choose(chance.choice(["auto", "adapt", "awake", "pause"]))
            case 2:
                machine.start()
            case 3:
                machine.disconnect(dropped=chance.random() < 0.5)
                assert kernel.power_save == outside
                kernel.dtim = chance.randint(1, 4)
                machine.connect()
    machine.interface.close()
    assert kernel.power_save == outside
    assert getattr(kernel, "variables", {}) == first_variables
