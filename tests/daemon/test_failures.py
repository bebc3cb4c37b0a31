"""A failure of ours never makes a radio doze that was told to stay awake, and is never silent."""

import errno
import logging
import os
from pathlib import Path

import pytest

from tests.standin.kernel import Kernel, PiKernel, refuse
from tests.standin.machine import PAST_THE_GRACE_S, Machine
from tests.standin.user import type_command
from wifiadapt.cli import service
from wifiadapt.cli.status_text import status_lines
from wifiadapt.config import ConfigError, Network
from wifiadapt.daemon import startup
from wifiadapt.protocol import ControlError

TYPO = ConfigError("/etc/wifiadapt/config.toml: gama: unknown key")


def restart_with_a_typo(machine):
    machine.stop()
    machine.config = TYPO
    machine.start()


@pytest.mark.parametrize(
    ("configured", "chosen", "mode"),
    [
        ("auto", "awake", "awake"),
        ("auto", "pause", "pause"),
        ("awake", None, "awake"),
        ("pause", None, "pause"),
        ("auto", None, "awake"),  # the mistake may have come in beside mode = "awake"
    ],
)
def test_a_bad_configuration_leaves_a_running_service(kernel, tmp_path, configured, chosen, mode):
    machine = Machine(kernel, tmp_path, mode=configured)
    if chosen:
        machine.choose(chosen)
    restart_with_a_typo(machine)
    assert (machine.status()["mode"], kernel.power_save) == (mode, mode == "pause")
    assert "gama: unknown key" in "".join(status_lines(machine.report()))
    machine.reload(mode=configured)
    assert (machine.status()["mode"], machine.report()["problems"]) == (chosen or configured, [])


def test_a_bad_configuration_touches_no_interface_that_was_left_out(kernel, tmp_path):
    restart_with_a_typo(Machine(kernel, tmp_path, interfaces=["wlan1"]))
    assert kernel.toggles == 0


def test_awake_chosen_under_a_bad_configuration_outlasts_it(machine, kernel):
    restart_with_a_typo(machine)
    machine.choose("awake")
    machine.reload()
    assert not kernel.power_save


def test_a_bad_reload_keeps_the_old_settings_and_status_says_so(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, gamma=7)
    machine.config = TYPO
    machine.service.reload(machine.now)
    assert machine.report()["gamma"] == 7
    assert "old settings" in machine.report()["problems"][0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text('{"choices": [{"mo'), "damaged"),
        (Path.mkdir, "cannot be read"),
    ],
)
def test_a_lost_state_file_means_awake_until_a_mode_is_chosen(kernel, tmp_path, spoil, cause):
    spoil(tmp_path / "state.json")
    inode = (tmp_path / "state.json").stat().st_ino
    machine = Machine(kernel, tmp_path)
    machine.start()
    assert not kernel.power_save
    assert cause in machine.report()["problems"][0]
    assert machine.choose("auto")["problems"] == []
    assert (tmp_path / "state.damaged").stat().st_ino == inode
    machine.start()
    assert machine.status()["state"] == "adapting"


def test_what_root_saves_by_hand_the_service_can_read(machine, tmp_path):
    umask = os.umask(0o077)
    try:
        machine.choose("awake")
    finally:
        os.umask(umask)
    assert (tmp_path / "state.json").stat().st_mode & 0o004


def test_a_mode_that_cannot_be_saved_applies_says_so_and_is_saved_later(machine, kernel, tmp_path):
    (tmp_path / "state.new").mkdir()
    with pytest.raises(ControlError, match=f"cannot save {tmp_path}/state.json"):
        machine.choose("awake")
    assert not kernel.power_save
    (tmp_path / "state.new").rmdir()
    machine.run(60)
    machine.start()
    assert (machine.status()["mode"], machine.report()["problems"]) == ("awake", [])


def test_a_timed_mode_works_beside_a_lost_state_file(kernel, tmp_path):
    (tmp_path / "state.json").write_text("{")
    machine = Machine(kernel, tmp_path)
    assert type_command(machine, "sudo wifiadaptctl mode adapt --for 10m")[0] == 0
    assert kernel.power_save
    machine.run(601)
    assert not kernel.power_save


def test_a_mode_that_cannot_be_saved_outlasts_a_restart_and_is_still_named(
    machine, kernel, tmp_path
):
    (tmp_path / "state.new").mkdir()
    assert type_command(machine, "sudo wifiadaptctl mode awake")[0] == 1
    machine.stop()
    machine.start()
    assert not kernel.power_save
    assert "end at a reboot" in machine.report()["problems"][0]
    assert (tmp_path / "unsaved").stat().st_mode & 0o077 == 0


def test_a_read_only_disk_is_said_once_and_is_no_problem(machine, tmp_path, monkeypatch, caplog):
    make = Path.mkdir
    monkeypatch.setattr(
        Path,
        "mkdir",
        lambda path, **how: refuse(errno.EROFS) if path == tmp_path else make(path, **how),
    )
    with caplog.at_level(logging.INFO, "wifiadapt"):
        for line in ("mode awake --for 5m", "mode awake", "status --check"):
            assert type_command(machine, f"sudo wifiadaptctl {line}")[0] == 0
            machine.run(2 * 3600)
    assert caplog.text.count("cannot save") == 1


@pytest.fixture
def fill_the_disk(monkeypatch):
    def refuse(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: monkeypatch.setattr(Path, "touch", refuse)


def test_awake_needs_no_undo_record_but_the_command_names_the_folder(any_machine, fill_the_disk):
    fill_the_disk()
    with pytest.raises(ControlError, match=f"{any_machine.directory}: No space"):
        any_machine.choose("awake")
    assert any_machine.awake_share(100) == 1
    any_machine.stop()
    assert any_machine.kernel.power_save


def test_nothing_that_dozes_more_is_set_without_an_undo_record(tmp_path, fill_the_disk):
    fill_the_disk()
    found_off, pi = Kernel(power_save=False), PiKernel()
    for kernel in (found_off, pi):
        Machine(kernel, tmp_path, mode="adapt").run(30, ping_every=1)
    assert (found_off.toggles, pi.writes) == (0, [])


def test_a_refused_command_fails_and_the_next_is_tried_again(machine, kernel):
    kernel.set_error = errno.EOPNOTSUPP
    with pytest.raises(ControlError, match="wlan0: cannot control power save"):
        machine.choose("awake")
    kernel.set_error = None
    machine.choose("awake")
    assert not kernel.power_save


@pytest.mark.parametrize(("error", "within_s"), [(errno.EBUSY, 11), (errno.EOPNOTSUPP, 601)])
def test_a_refusal_is_tried_again_with_no_command(kernel, tmp_path, caplog, error, within_s):
    kernel.set_error = error
    with caplog.at_level(logging.INFO, "wifiadapt"):
        machine = Machine(kernel, tmp_path, mode="awake")
        machine.run(2000, ping_every=7)
    assert machine.status()["state"] == "unsupported"
    assert caplog.text.count("cannot control power save") == 1
    kernel.set_error = None
    machine.run(within_s)
    assert not kernel.power_save


class Killed(BaseException):
    pass


@pytest.mark.parametrize("kind", [Kernel, PiKernel])
@pytest.mark.parametrize("requests", range(1, 40))
def test_a_kill_between_any_two_requests_is_restored_after(
    tmp_path, monkeypatch, holder, kind, requests
):
    kernel = kind()
    first_variables = dict(getattr(kernel, "variables", {}))
    machine = Machine(kernel, tmp_path, mode="pause")
    machine.run(PAST_THE_GRACE_S)
    left, records = iter(range(requests)), []

    def count_down(command):
        if next(left, None) is None:
            records.append(list(tmp_path.glob("undo*")))
            raise Killed

    kernel.on_request = count_down
    with pytest.raises(Killed):
        machine.choose("adapt")
        machine.ask("hold", pid=holder.pid)
        for mode in ("awake", "adapt", "pause") * 20:
            machine.choose(mode)
    kernel.on_request = lambda command: None
    kernel.queue.clear()
    # A real kill runs no clean-up code.
    for path in tmp_path.glob("undo*"):
        path.unlink()
    for path in records[0]:
        path.touch()
    monkeypatch.setenv("WIFIADAPT_RUN_DIRECTORY", str(tmp_path))
    monkeypatch.setattr("sys.argv", ["wifiadapt", "--restore"])
    monkeypatch.setattr(startup, "_claim_run_directory", lambda: tmp_path)
    monkeypatch.setattr(startup, "_start_logging", lambda verbose: None)
    monkeypatch.setattr(startup, "Platform", lambda directory: machine.platform())
    assert service.main() == 0
    assert (kernel.power_save, getattr(kernel, "variables", {})) == (True, first_variables)
    assert not list(tmp_path.glob("undo*"))


def test_a_restart_after_a_kill_does_not_take_our_setting_for_the_owners(any_machine):
    any_machine.choose("awake", seconds=10)
    any_machine.now += 20
    any_machine.start()
    assert (any_machine.status()["state"], any_machine.kernel.power_save) == ("adapting", True)


@pytest.mark.parametrize(("everywhere", "here"), [("pause", "awake"), ("auto", "pause")])
def test_a_bad_configuration_keeps_a_networks_own_mode(kernel, tmp_path, everywhere, here):
    machine = Machine(kernel, tmp_path, mode=everywhere, networks={"home": Network(mode=here)})
    restart_with_a_typo(machine)
    assert (machine.status()["mode"], kernel.power_save) == (here, here == "pause")


@pytest.mark.parametrize(
    "text",
    [
        "{",
        '{"choices": [{"mode": "awake", "until": NaN}]}',
        '{"breakers": {"home": {"awake_until": 1e999}}}',
    ],
)
def test_a_lost_state_file_leaves_a_pause_alone_and_is_named_until_a_reset(kernel, tmp_path, text):
    (tmp_path / "state.json").write_text(text)
    machine = Machine(kernel, tmp_path, mode="pause")
    machine.start()
    assert (machine.status()["mode"], kernel.toggles) == ("pause", 0)
    assert "damaged" in machine.report()["problems"][0]
    assert machine.choose("reset")["problems"] == []


def test_a_command_fails_if_a_station_could_not_be_opened(machine, kernel):
    kernel.on_request = lambda command: command == 62 and refuse(errno.EIO)
    machine.start()
    with pytest.raises(ControlError, match="wlan0: left alone"):
        machine.choose("awake")


@pytest.mark.parametrize("obstacle", ["a dead bus", "an outside change"])
def test_a_pause_restores_the_firmware_in_the_end(tmp_path, obstacle):
    machine = Machine(kernel := PiKernel(), tmp_path, polling_times_ms=[100])
    machine.run(30, ping_every=1)
    if obstacle == "a dead bus":
        kernel.fault = lambda name, is_write: refuse(errno.EIO)
        with pytest.raises(ControlError, match="firmware"):
            machine.choose("pause")
    else:
        kernel.switch(False)
        machine.choose("pause")
    kernel.fault = lambda name, is_write: None
    machine.run(100)
    assert (kernel.variables["bcn_li_bcn"], kernel.timer_s) == (0, 2)
    assert machine.report()["problems"] == []


def test_odd_names_and_timers_crash_nothing(tmp_path):
    kernel = PiKernel(default_timer_ms=10, name=os.fsdecode(b"wl\xe9n0"))
    machine = Machine(kernel, tmp_path, mode="adapt", vendor_controls=False)
    machine.run(4000, ping_every=9)
    machine.stop()
    assert (tmp_path / "history.json").exists()
