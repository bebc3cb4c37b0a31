"""The owner's own `power_save off` is seen, kept, and restored."""

import logging
import random

import pytest

from tests.file_tree import write_tree
from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import BEACON_LOSS, PAST_THE_GRACE_S, Machine
from wifiadapt.config import ConfigError


def assert_off_is_honoured(machine):
    machine.kernel.switch(False)
    machine.download(5)
    machine.run(700)
    status = machine.status()
    assert (status["state"], status["totals"]["day"]["outside_changes"]) == ("left_alone", 1)
    machine.stop()
    assert not machine.kernel.power_save
    assert not machine.kernel.dozes


def restart(machine):
    machine.stop()
    machine.start()


def reconnect(machine):
    machine.disconnect()
    machine.connect()


def roam(machine):
    machine.kernel.announce(47)


def resume(machine):
    machine.suspend(60)


def plug_in(machine):
    machine.plug(True)


def plug_in_and_out(machine):
    machine.plug(True)
    machine.run(PAST_THE_GRACE_S)
    machine.plug(False)


def trip_the_breaker(machine):
    for _ in range(3):
        machine.run(30)
        machine.disconnect(BEACON_LOSS)
        machine.connect()


@pytest.mark.parametrize("after_s", [0.05, 20, 295])
@pytest.mark.parametrize(
    "cue", [restart, reconnect, roam, resume, plug_in, plug_in_and_out, trip_the_breaker]
)
def test_a_script_is_seen_for_five_minutes_whatever_flows(machine, cue, after_s):
    machine.run(PAST_THE_GRACE_S)
    machine.ask("hold", seconds=400)
    cue(machine)
    machine.run(max(after_s - 10, 0))
    machine.download(min(after_s, 10))
    assert_off_is_honoured(machine)


@pytest.mark.parametrize("guard", ["hold", "breaker", "mains"])
def test_in_the_window_guards_keep_it_awake_without_the_switch(any_machine, holder, guard):
    if guard == "hold":
        any_machine.ask("hold", pid=holder.pid)
    else:
        (plug_in if guard == "mains" else trip_the_breaker)(any_machine)
    any_machine.run(5)
    assert any_machine.awake_share(100) == 1
    assert any_machine.status()["means"] in ("frames", "firmware")
    assert_off_is_honoured(any_machine)


def test_after_the_window_a_guard_takes_the_switch_and_sends_no_more_frames(machine, kernel):
    machine.plug(True)
    machine.run(5)
    assert machine.awake_share(PAST_THE_GRACE_S) == 1
    frames = len(machine.air.frames)
    machine.run(100)
    assert (kernel.power_save, len(machine.air.frames)) == (False, frames)


def test_a_charger_that_sends_no_event_is_noticed_while_the_switch_is_ours(machine, kernel):
    machine.run(PAST_THE_GRACE_S)
    machine.ask("hold", seconds=100)
    machine.on_mains = True
    machine.download(5)
    assert_off_is_honoured(machine)


def test_off_in_a_download_is_seen_at_any_time(any_machine):
    any_machine.run(PAST_THE_GRACE_S)
    any_machine.download(30)
    assert_off_is_honoured(any_machine)


@pytest.mark.parametrize("driver", ["rtw_8822be", "rtw89_8852ce"])
@pytest.mark.parametrize("cue", [restart, reconnect, resume])
def test_a_radio_without_frames_adapts_within_a_minute(tmp_path, driver, cue):
    machine = Machine(Kernel(driver=driver), tmp_path)
    cue(machine)
    machine.run(40, ping_every=0.5)
    assert (machine.status()["state"], machine.kernel.toggles) == ("waiting", 0)
    assert max(machine.run(20, ping_every=0.5)[-10:]) == 0


def hold_just_after_connecting(machine):
    machine.ask("hold", seconds=60)
    yield
    machine.run(61)


def mend_a_typo(machine):
    machine.stop()
    machine.config = ConfigError("gama: unknown key")
    machine.start()
    yield
    machine.run(20)
    machine.reload()


@pytest.mark.parametrize("has_script", [False, True])
@pytest.mark.parametrize("spell", [hold_just_after_connecting, mend_a_typo])
def test_an_early_spell_awake_ends_unless_a_script_asked_for_off(tmp_path, spell, has_script):
    machine = Machine(kernel := Kernel(driver="rtw_8822be"), tmp_path)
    cron = "@reboot root iw wlan0 set power_save off" * has_script
    write_tree(tmp_path / "root", {"etc/crontab": cron})
    for _ in spell(machine):
        assert not kernel.power_save
    machine.run(100)
    assert machine.status()["state"] == ("left_alone" if has_script else "adapting")
    assert kernel.power_save != has_script


STEAM = {"etc/NetworkManager/conf.d/99-valve.conf": "[connection]\nwifi.powersave=2\n"}
IWD = {"etc/iwd/main.conf": "[DriverQuirks]\nPowerSaveDisable=*\n"}


@pytest.mark.parametrize("ending", ["unplug", "disconnect", "stop", "kill"])
@pytest.mark.parametrize(("before", "meanwhile"), [({}, STEAM), ({}, IWD), (IWD, STEAM), (IWD, {})])
def test_a_setting_that_comes_to_say_off_on_mains_is_kept(machine, before, meanwhile, ending):
    write_tree(machine.directory / "root", before)
    machine.plug(True)
    machine.run(PAST_THE_GRACE_S)
    write_tree(machine.directory / "root", meanwhile)
    machine.on_mains = False
    endings = {"disconnect": machine.disconnect, "stop": machine.stop, "kill": machine.start}
    endings.get(ending, lambda: machine.plug(False))()
    assert machine.kernel.power_save == (not meanwhile)


def test_off_typed_over_ssh_is_seen_at_any_time(machine):
    machine.run(PAST_THE_GRACE_S)
    machine.run(120, ping_every=0.02, size=190)  # OpenSSH's chaff and its acknowledgement
    assert_off_is_honoured(machine)


@pytest.mark.parametrize("vendor_controls", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_a_pi_honours_it_at_any_moment(tmp_path, holder, seed, vendor_controls):
    chance = random.Random(seed)
    machine = Machine(PiKernel(), tmp_path, vendor_controls=vendor_controls)
    machine.run(PAST_THE_GRACE_S)
    for _ in range(seed + 1):
        machine.run(chance.uniform(1, 30), chance.choice([0.02, 0.3, 1, 3, 5]), size=15_000)
    if seed % 3 == 0 and vendor_controls:
        machine.ask("hold", pid=holder.pid)
    assert_off_is_honoured(machine)


@pytest.mark.parametrize("request_number", range(1, 6))
def test_a_pi_honours_it_between_any_two_commands_that_end_a_hold(tmp_path, holder, request_number):
    machine = Machine(kernel := PiKernel(), tmp_path)
    machine.ask("hold", pid=holder.pid)
    machine.run(0.5)
    requests = iter(range(1, 10**6))
    kernel.on_request = lambda command: next(requests) == request_number and kernel.switch(False)
    holder.communicate()
    machine.run(30)
    assert machine.awake_share(60) == 1
    assert machine.status()["state"] == "left_alone"


def test_an_owner_who_tells_the_firmware_itself_is_obeyed(tmp_path):
    machine = Machine(kernel := PiKernel(), tmp_path)
    kernel.variables["PM"] = 0
    machine.run(200, ping_every=1)
    assert (machine.status()["state"], kernel.dozes) == ("left_alone", False)


def test_an_off_just_before_we_would_switch_is_not_taken_for_our_own(tmp_path):
    machine = Machine(Kernel(driver="rtw_8822be"), tmp_path, hold_times_ms=[2000])
    machine.run(PAST_THE_GRACE_S)
    machine.run(25 - machine.now % 25 + 1.01)  # just after a look
    machine.air.expect(machine.now + 0.01)
    assert_off_is_honoured(machine)


def test_an_off_from_an_earlier_network_stays_and_is_explained(machine, kernel):
    machine.disconnect()
    kernel.switch(False)
    machine.connect()
    machine.run(30)
    assert "earlier network" not in machine.status()["reason"]
    machine.disconnect()
    kernel.ssid = b"office"
    machine.connect()
    machine.run(30)
    assert "earlier network" in machine.status()["reason"]
    assert not kernel.power_save


def test_found_off_is_left_off_until_someone_turns_it_on(kernel, tmp_path):
    kernel.power_save = False
    machine = Machine(kernel, tmp_path)
    machine.run(100, ping_every=20)
    assert (kernel.toggles, machine.air.frames) == (0, [])
    assert machine.status()["override"] == "sudo wifiadaptctl mode adapt"
    kernel.switch(True)
    assert machine.status()["state"] == "adapting"


@pytest.mark.parametrize(("ping_every", "within_s"), [(0.02, 5), (1, 5), (None, 30)])
@pytest.mark.parametrize("mode", ["auto", "awake"])
def test_a_rival_is_noticed_in_time(machine, kernel, caplog, mode, ping_every, within_s):
    machine.choose(mode)
    machine.run(40, ping_every)
    kernel.switch(not kernel.power_save)
    machine.run(within_s, ping_every)
    assert "another program" in caplog.text


def test_adapt_undoes_a_rival_every_time_and_logs_it_once(kernel, tmp_path, caplog):
    machine = Machine(kernel, tmp_path, mode="adapt")
    with caplog.at_level(logging.INFO, "wifiadapt"):
        for _ in range(5):
            kernel.switch(False)
            machine.run(30)
            assert kernel.power_save
    assert machine.totals()["outside_changes"] == 5
    assert len(caplog.records) == 1
    machine.stop()
    assert not kernel.power_save  # the last value that someone else gave it


def test_an_off_survives_a_kill_that_came_before_it_was_noticed(machine, kernel):
    machine.run(PAST_THE_GRACE_S)
    machine.ask("hold", seconds=10)
    machine.run(20)
    kernel.switch(False)
    machine.start()
    assert (machine.status()["state"], kernel.power_save) == ("left_alone", False)


def test_the_toggle_cap_does_not_keep_the_switch_from_its_owner(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, on_mains="adapt")
    machine.run(PAST_THE_GRACE_S)
    for _ in range(16):
        machine.ask("hold", seconds=1)
        machine.run(1.5)
    machine.plug(True)
    assert_off_is_honoured(machine)
