"""Modes and holds, and what they outlive."""

import subprocess

import pytest

from tests.standin.kernel import Kernel
from tests.standin.machine import PAST_THE_GRACE_S, Machine
from wifiadapt.cli.control import doubts_about_hold
from wifiadapt.protocol import ControlError


def rename(machine, name):
    machine.kernel.name = name
    machine.name_events.ring()
    machine.run(1)


def test_only_root_may_change_the_mode(machine, kernel):
    with pytest.raises(ControlError, match="needs root"):
        machine.ask("mode", uid=1000, mode="awake")
    assert (machine.status()["mode"], kernel.power_save) == ("auto", True)


def test_awake_takes_the_switch_and_tells_the_access_point(any_machine):
    any_machine.run(10)
    any_machine.choose("awake")
    assert max(any_machine.run(20, ping_every=4.3)) == 0
    assert not any_machine.kernel.power_save


@pytest.mark.parametrize(
    ("settings", "awake"), [({}, True), ({"on_mains": "adapt"}, False), ({"mode": "adapt"}, False)]
)
def test_mains(kernel, tmp_path, settings, awake):
    machine = Machine(kernel, tmp_path, **settings)
    machine.plug(True)
    assert round(machine.awake_share(600), 2) == awake


def test_a_new_link_settles_before_anything_is_written_or_sent(any_machine):
    any_machine.ask("hold", seconds=100)
    any_machine.disconnect()
    assert any_machine.kernel.dozes
    frames = len(any_machine.air.frames)
    any_machine.connect()
    any_machine.run(2.7, ping_every=0.3)
    assert (any_machine.kernel.dozes, len(any_machine.air.frames)) == (True, frames)
    any_machine.run(1)
    assert any_machine.awake_share(10) == 1


@pytest.mark.parametrize("turned_on_meanwhile", [False, True])
def test_awake_stays_awake_from_one_link_to_the_next(any_machine, turned_on_meanwhile):
    any_machine.choose("awake")
    any_machine.disconnect()
    any_machine.kernel.switch(turned_on_meanwhile)
    any_machine.connect()
    any_machine.run(0.2)  # a slow driver takes this long to turn it off again
    assert max(any_machine.run(10, ping_every=0.3)) == 0


def test_awake_stays_awake_beside_a_program_that_keeps_turning_it_on(machine, kernel):
    machine.choose("awake")
    delays = []
    for _ in range(30):
        kernel.switch(True)
        delays += machine.run(17.3, ping_every=0.7)
    assert sum(delay > 0 for delay in delays) <= 7
    assert max(delays[25:]) == 0


def test_awake_stays_awake_through_a_roam(machine, kernel):
    machine.choose("awake")
    kernel.announce(47)
    assert machine.awake_share(10) == 1


def test_a_timed_mode_returns_to_the_lasting_one(machine, kernel):
    machine.choose("awake")
    machine.choose("adapt", seconds=600)
    machine.run(599)
    assert kernel.power_save
    machine.run(1.1)
    assert not kernel.power_save


def test_a_short_timed_mode_returns_to_a_longer_one(machine):
    machine.choose("awake", seconds=3600)
    machine.choose("adapt", seconds=60)
    machine.run(61)
    assert machine.status()["mode"] == "awake"


def test_a_reboot_ends_a_timed_mode_and_a_restart_does_not(machine):
    machine.choose("awake")
    machine.choose("pause", seconds=600)
    machine.start()
    assert machine.status()["mode"] == "pause"
    machine.start(boot="second")
    assert machine.status()["mode"] == "awake"


def test_a_choice_follows_its_device_and_not_its_name(machine, kernel):
    machine.choose("awake", interface="wlan0")
    rename(machine, "wlp3s0")
    assert machine.awake_share(30) == 1
    machine.stop()
    machine.start(boot="second")
    assert not kernel.power_save
    machine.stop()
    kernel.name, machine.lasting_id = "wlan0", "another device"
    machine.start(boot="third")
    assert machine.status()["mode"] == "auto"


def test_a_listed_interface_is_still_steered_after_a_rename(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, mode="awake", interfaces=["wlan0"])
    rename(machine, "wlp3s0")
    assert (machine.status()["name"], kernel.power_save) == ("wlp3s0", False)
    machine.reload(mode="awake", interfaces=["wlan1"])
    assert (machine.report()["interfaces"], kernel.power_save) == ([], True)


@pytest.mark.parametrize("iftype", [1, None], ids=["ad hoc", "another namespace"])
def test_our_off_is_not_taken_for_the_owners_when_the_device_comes_back(machine, kernel, iftype):
    machine.run(PAST_THE_GRACE_S)
    machine.ask("hold", seconds=15)
    for kernel.iftype in (iftype, 2):
        assert not kernel.power_save
        kernel.ifindex += iftype is None
        kernel.announce(6)
        machine.run(10)
    assert (machine.status()["state"], kernel.power_save) == ("adapting", True)


def test_a_hold_outlives_a_restart_and_ends_with_its_process(machine, holder, tmp_path):
    machine.ask("hold", uid=1000, pid=holder.pid)
    machine.stop()
    machine.start()
    assert machine.awake_share(20) == 1
    machine.start()
    holder.communicate()
    machine.run(1)
    assert machine.awake_share(20) == 0
    assert not list(tmp_path.glob("hold*"))


def test_a_hold_is_not_given_to_a_later_process_with_its_number(machine, holder, tmp_path):
    (tmp_path / f"hold-{holder.pid}-0-0").touch()
    machine.start()
    assert machine.status()["state"] == "adapting"
    assert not list(tmp_path.glob("hold*"))


def test_a_hold_that_has_no_effect_says_so(machine, holder, kernel):
    assert doubts_about_hold(machine.ask("hold", pid=holder.pid)) == []
    machine.choose("pause")
    (doubt,) = doubts_about_hold(machine.ask("hold", pid=holder.pid))
    assert "wlan0 is not kept awake" in doubt


def test_a_holder_that_reads_the_counters_gets_no_frames(machine, holder):
    machine.ask("hold", pid=holder.pid, frameless=True)
    assert machine.awake_share(30) == 1
    assert len(machine.air.frames) == 1


def test_however_many_holds_came_before_a_wake_is_never_refused(tmp_path):
    machine = Machine(Kernel(driver="rtw_8822be"), tmp_path, mode="adapt", hold_times_ms=[2000])
    for _ in range(40):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
            machine.ask("hold", pid=holder.pid)
        machine.run(0.2)
    # Commands are never refused, but they use up the toggles that dozing needs.
    assert machine.kernel.toggles <= 31
    assert "cap" in machine.status()["reason"]
    machine.disconnect()
    machine.connect()
    machine.run(3.5)
    assert max(machine.run(5, ping_every=0.5)[1:]) == 0
    machine.run(70)
    assert machine.kernel.power_save


def test_holds_are_bounded(machine, monkeypatch, holder):
    monkeypatch.setattr("wifiadapt.daemon.inhibitors.MAX_PROCESSES", 1)
    machine.ask("hold", pid=holder.pid)
    with pytest.raises(ControlError, match="already keep"):
        machine.ask("hold")


def test_awake_soon_undoes_a_hook_that_turns_it_on_after_a_join(machine, kernel):
    machine.choose("awake")
    machine.join(b"office")
    machine.run(4)
    kernel.switch(True)
    assert machine.awake_share(30) == 1


@pytest.mark.parametrize("after_s", [320 + 1.3 * step for step in range(10)])
def test_a_charger_that_is_pulled_without_an_event_is_noticed(machine, after_s):
    machine.plug(True)
    machine.run(after_s)
    machine.on_mains = False
    machine.run(60, ping_every=1)
    assert machine.status()["state"] == "adapting"
