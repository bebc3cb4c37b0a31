"""The service under systemd: starting, dying and its privileges."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from tests.lab.rig.service import AS_NOBODY, CONFIG, RUNTIME, STATE
from tests.lab.rig.shell import attempt, run, wait_until

CAP_NET_ADMIN, CAP_NET_RAW = 12, 13


def test_runs_as_one_unprivileged_thread_with_two_capabilities(steered, service):
    lines = Path(f"/proc/{service.pid}/status").read_text().splitlines()
    process = {key: values.split() for key, values in (line.split(":", 1) for line in lines)}
    assert "0" not in process["Uid"]
    for key in ("CapEff", "CapBnd"):
        assert int(process[key][0], 16) == 1 << CAP_NET_ADMIN | 1 << CAP_NET_RAW
    assert (process["Threads"], process["THP_enabled"]) == (["1"], ["0"])

    verdict = run("systemd-analyze security wifiadapt").splitlines()[-1]
    assert float(re.search(r"\d+\.\d", verdict)[0]) <= 1.6


def test_the_journal_gets_changes_of_mode_and_link_but_no_toggles(steered, service):
    quiet = service.journal()
    with service.switched_off(steered):
        pass
    steered.wait_power_save(True)
    assert service.journal() == quiet

    run("wifiadaptctl mode awake")
    steered.wpa_cli("disconnect")
    service.wait_for(steered, state="disconnected")
    news = service.journal("--output=cat _TRANSPORT=journal")
    assert "awake" in news
    assert "not connected" in news


@pytest.mark.parametrize(
    ("fatal_signal", "result"), [(signal.SIGKILL, "signal"), (signal.SIGSTOP, "watchdog")]
)
def test_a_killed_daemon_is_restored_after(steered, service, fatal_signal, result):
    service.override("Restart=no")
    with service.switched_off(steered):
        os.kill(service.pid, fatal_signal)
    wait_until(lambda: service.show("ActiveState") == "failed", "the unit has failed", within=300)
    assert service.show("Result") == result
    assert steered.power_save


def test_a_short_watchdog_period_is_honoured(station, service):
    service.override("WatchdogSec=6")
    service.start()
    pid = service.pid
    time.sleep(60)
    assert service.pid == pid


def test_a_crash_loop_never_takes_our_setting_for_the_users(steered, service):
    run("wifiadaptctl mode awake")
    # Without the clean-up step, each new daemon meets the radio as its predecessor left it.
    service.override("ExecStopPost=")
    for _ in range(2):
        steered.wait_power_save(False)
        pid = service.pid
        os.kill(pid, signal.SIGKILL)
        service.wait_restarted(pid)
        assert service.wait_for(steered, state="awake")["power_save"]["found"]
    service.stop()
    assert steered.power_save


def test_a_crash_loop_that_systemd_gives_up_on_ends_restored(steered, service):
    run("wifiadaptctl mode awake")

    def kill_until_given_up():
        if service.show("ActiveState") == "active":
            steered.wait_power_save(False)
            os.kill(service.pid, signal.SIGKILL)
        return service.show("ActiveState") == "failed"

    service.override("[Unit]\nStartLimitIntervalSec=600\nStartLimitBurst=2")
    wait_until(kill_until_given_up, "systemd has given up", within=300)
    assert steered.power_save


def test_a_bad_configuration_is_refused_at_reload_and_means_awake_at_start(steered, service):
    service.reload("gamma = 10")
    wait_until(lambda: service.status()["gamma"] == 10, "the new gamma is in use")
    CONFIG.write_text("gamma = -1")
    assert attempt("systemctl reload wifiadapt").returncode != 0
    os.kill(service.pid, signal.SIGHUP)
    wait_until(
        lambda: re.search(f"old settings.*{CONFIG}.*gamma", service.journal()), "it is logged"
    )
    assert service.status()["gamma"] == 10

    service.restart()
    assert not steered.power_save
    assert re.search(f"Problem.*{CONFIG}.*gamma", run("wifiadaptctl status"))
    run("wifiadaptctl mode pause")
    assert steered.power_save


def test_a_state_file_that_cannot_be_read_means_awake(steered, service):
    run("wifiadaptctl mode pause")
    run(f"install --mode=600 /dev/null {STATE}/state.json")
    service.restart()
    assert not steered.power_save
    assert "state.json cannot be read" in run("wifiadaptctl status")
    run("wifiadaptctl mode auto")
    service.restart()
    assert service.interface(steered)["state"] == "adapting"


@pytest.mark.parametrize(("lacking", "status"), [("size=4k", 0), ("nr_inodes=3", 1)])
def test_a_full_run_directory_does_not_stop_awake(station, service, lacking, status):
    RUNTIME.mkdir()
    run(f"mount -t tmpfs -o {lacking} full {RUNTIME}")
    try:
        (RUNTIME / "filler").write_bytes(bytes(4096))
        service.start()
        result = attempt("wifiadaptctl mode awake")
        assert (result.returncode, str(RUNTIME) in result.stderr) == (status, bool(status))
        assert not station.power_save
        service.stop()
        assert station.power_save
    finally:
        run(f"umount {RUNTIME}")


def test_a_file_on_the_boot_partition_disables_it(service):
    marker = Path("/boot/wifiadapt.disable")
    marker.touch()
    service.start()
    marker.unlink()
    assert service.show("ActiveState") == "inactive"
    result = attempt("wifiadaptctl status")
    assert result.returncode != 0
    assert "systemctl" in result.stderr


def test_a_second_copy_exits_and_disturbs_nothing(steered, service):
    run("wifiadaptctl mode awake")
    result = attempt("wifiadapt")
    assert result.returncode != 0
    assert re.fullmatch(r".*already running.*\n", result.stderr)
    assert service.interface(steered)["state"] == "awake"
    assert not steered.power_save
    service.stop()
    assert steered.power_save


def test_without_permission_it_says_so_in_one_line(station, service):
    result = attempt(f"{AS_NOBODY} wifiadapt")
    assert result.returncode != 0
    assert re.fullmatch(r".*CAP_NET_ADMIN.*\n", result.stderr)
