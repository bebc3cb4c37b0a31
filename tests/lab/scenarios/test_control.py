"""wifiadaptctl and the control socket."""

import contextlib
import shutil
import socket
import subprocess
import time
import uuid
from pathlib import Path

import psutil
import pytest

from tests.lab.rig.service import AS_NOBODY, RUNTIME
from tests.lab.rig.shell import attempt, background, run, wait_until
from tests.lab.rig.traffic import median_ping_ms

BAD_REQUESTS = (b"", b"{", b"\xff\xfe\n", b"[]\n", b'{"command": 7}\n', b"[" * 3000 + b"\n")


def test_anyone_reads_status_but_only_root_changes_the_mode(steered, service):
    assert steered.name in run(f"{AS_NOBODY} wifiadaptctl status")
    refused = attempt(f"{AS_NOBODY} wifiadaptctl mode awake")
    assert refused.returncode != 0
    assert "root" in refused.stderr
    assert service.interface(steered)["mode"] == "auto"


def test_awake_tells_the_access_point_and_pause_touches_nothing(steered, service, capture):
    time.sleep(15)
    run("wifiadaptctl mode awake")
    assert capture.awake_share_during(time.sleep, 5) == pytest.approx(1, abs=0.01)

    run("wifiadaptctl mode pause")
    assert service.interface(steered)["state"] == "paused"
    assert median_ping_ms(steered) > 30


def test_a_mode_for_a_while_reverts_by_itself(steered, service):
    run("wifiadaptctl mode awake --for 10m")
    assert 590 < service.interface(steered)["mode_reverts_in_s"] <= 600
    time.sleep(580)
    assert not steered.power_save
    steered.wait_power_save(True, within=25)
    assert service.interface(steered)["mode"] == "auto"


def test_a_reboot_keeps_the_mode_but_not_a_trial(steered, service):
    run("wifiadaptctl mode awake")
    run("wifiadaptctl mode adapt --for 1h")
    service.stop()
    # The guest boots only once, so the service is shown an empty /run and a new boot id.
    shutil.rmtree(RUNTIME)
    Path("/run/lab-boot-id").write_text(f"{uuid.uuid4()}\n")
    service.override("BindReadOnlyPaths=/run/lab-boot-id:/proc/sys/kernel/random/boot_id")
    service.start()
    service.wait_for(steered, mode="awake", mode_reverts_in_s=None)


def test_hold_lasts_as_long_as_its_command(steered, service):
    service.outwait_grace(steered)
    script = f"sleep 20; iw {steered.name} get power_save; exit 7"
    output = attempt(f"{AS_NOBODY} wifiadaptctl hold -- sh -c '{script}'")
    assert (output.returncode, output.stdout) == (7, "Power save: off\n")
    steered.wait_power_save(True)

    with background("wifiadaptctl hold -- sleep 1000") as holder:
        steered.wait_power_save(False)
        holder.kill()
        steered.wait_power_save(True)
    assert attempt("pgrep --full --exact 'sleep 1000'").stdout == ""


def test_a_hold_outlives_a_restart_and_says_when_it_has_no_effect(steered, service, capture):
    with background(f"{AS_NOBODY} wifiadaptctl hold -- sleep 1000"):
        service.wait_for(steered, state="awake")
        service.restart()
        time.sleep(1)
        assert capture.awake_share_during(time.sleep, 20) == pytest.approx(1)
    service.wait_for(steered, state="adapting")
    run("wifiadaptctl mode pause")
    assert "not kept awake" in attempt("wifiadaptctl hold -- true").stderr


def send_request(request):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(2)
    with contextlib.suppress(OSError):  # The daemon may hang up at any point.
        client.connect(str(RUNTIME / "control.sock"))
        client.sendall(request)
    return client


def test_bad_clients_neither_delay_steering_nor_grow_memory(steered, service):
    daemon = psutil.Process(service.pid)
    descriptors, memory = daemon.num_fds(), daemon.memory_info().rss
    with contextlib.ExitStack() as clients:
        for request in (*BAD_REQUESTS, b"x" * 10_000_000, *[b"{"] * 300):
            clients.enter_context(send_request(request))
        assert service.interface(steered)["state"] == "adapting"
        assert median_ping_ms(steered, count=25) < 5
        assert daemon.memory_info().rss - memory < 2 << 20
    wait_until(lambda: daemon.num_fds() == descriptors, "every client's descriptor is closed")
    assert service.pid == daemon.pid


def test_a_hostile_ssid_prints_as_text(network, service):
    station = network.add_station(network.add_access_point(b"evil\x1b[2J\xff\n\xc2\x9b"))
    service.start()
    service.wait_for(station, state="adapting")
    assert "evil" not in run("wifiadaptctl doctor")  # Its output is for public bug reports.
    for text in (run("wifiadaptctl status"), service.journal()):
        assert "evil" in text
        assert all(line.isprintable() for line in text.split("\n"))


def test_status_watch_keeps_printing(steered):
    with background("wifiadaptctl status --watch --json", stdout=subprocess.PIPE) as watcher:
        time.sleep(5)
        watcher.terminate()
        assert watcher.stdout.read().count('"interfaces"') >= 2
