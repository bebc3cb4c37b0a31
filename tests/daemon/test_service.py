"""The service as a process, through its control socket and wifiadaptctl."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.commands import CTL, ctl
from tests.standin.machine import Machine
from wifiadapt.daemon.control import MAX_CLIENTS, parse_request
from wifiadapt.protocol import ControlError, ask, socket_path


@pytest.fixture
def directory(monkeypatch):
    with tempfile.TemporaryDirectory() as name:  # pytest's own is too long for a socket's path
        monkeypatch.setenv("WIFIADAPT_RUN_DIRECTORY", name)
        yield Path(name)


@pytest.fixture
def service(directory):
    # One short hold and no rule for mains, so that this machine's own life changes nothing.
    (directory / "config.toml").write_text('mode = "adapt"\nhold_times_ms = [100]')
    command = [sys.executable, "-m", "tests.standin.service", "lo", directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "READY=1\n"
        yield process
        process.terminate()
        assert process.stdout.read().endswith("power save on\n")
    assert process.returncode == 0


def station():
    return ask("status")["interfaces"][0]


def eventually(condition):
    for _ in range(400):
        if condition():
            return True
        time.sleep(0.025)
    return False


def connect(stack):
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.connect(socket_path())
    return connection


def test_status_of_a_stopped_service_gives_a_hint(directory):
    result = ctl("status")
    assert result.returncode == 3
    assert "systemctl start wifiadapt" in result.stderr


def test_status_as_text_and_json(service):
    assert "wanted on, kernel reports on" in ctl("status").stdout
    assert json.loads(ctl("status", "--json").stdout)["daemon"]["pid"] == service.pid


def test_a_hold_lasts_as_long_as_its_command_even_if_killed(service):
    with subprocess.Popen([*CTL, "hold", "--", "sleep", "60"]) as command:
        assert eventually(lambda: station()["state"] == "awake")
        command.kill()
    assert eventually(lambda: station()["state"] == "adapting")


def test_a_hold_passes_on_the_exit_status_with_or_without_the_service(directory):
    assert ctl("hold", "--", "sh", "-c", "exit 42").returncode == 42
    assert ctl("hold", "--", "no-such-command").returncode == 127


def test_a_held_command_gets_the_environment_unchanged(directory, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert "OPENBLAS_NUM_THREADS" not in ctl("hold", "--", "env").stdout


def test_the_mode_command_says_what_it_did_or_that_it_needs_root(service):
    result = ctl("mode", "awake", "--for", "10m")
    if os.geteuid() == 0:
        assert "mode awake for another 10 min" in result.stdout
        assert "the stations are: lo" in ctl("mode", "auto", "--interface", "wlan9").stderr
    else:
        assert "needs root" in result.stderr


def test_reload_keeps_the_old_settings_if_the_file_is_bad(service, directory):
    for text, gamma in (("gamma = 7", 7), ("gamma = -1", 7), ("gamma = 9", 9)):
        (directory / "config.toml").write_text(text)
        service.send_signal(signal.SIGHUP)
        ask("status")
        assert eventually(lambda gamma=gamma: ask("status")["gamma"] == gamma)


def test_bad_clients_are_refused_and_bounded(service):
    descriptors = psutil.Process(service.pid).num_fds()
    with ExitStack() as stack:
        for number in range(400):
            connect(stack).sendall(b'{"comm' * (number % 2))
        assert station()["name"] == "lo"
        assert psutil.Process(service.pid).num_fds() <= descriptors + MAX_CLIENTS + 1
        for request in (b"\xff\n", b"[" * 1000 + b"\n", b'{"command": "reboot"}\n', bytes(10**5)):
            connection = connect(stack)
            with suppress(ConnectionError):
                connection.sendall(request)
            assert b"bad request" in connection.recv(4096)
    assert eventually(lambda: psutil.Process(service.pid).num_fds() == descriptors)


VALUES = (
    st.none()
    | st.floats()
    | st.integers()
    | st.text(max_size=20)
    | st.sampled_from(["mode", "awake"])
)
KEYS = st.sampled_from(["command", "mode", "interface", "seconds", "x"])


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.binary() | st.dictionaries(KEYS, VALUES).map(lambda request: json.dumps(request).encode())
)
def test_any_request_is_understood_or_refused(line):
    try:
        request = parse_request(line)
    except ControlError as error:
        assert str(error).startswith("bad request")
    else:
        assert request.seconds is None or 0 < request.seconds < 1e8


def test_a_client_that_says_nothing_is_dropped_in_time(directory, kernel):
    machine = Machine(kernel, directory)
    with ExitStack() as stack:
        (client := connect(stack)).setblocking(False)
        machine.run(5)
        with pytest.raises(BlockingIOError):
            client.recv(1)
        machine.run(60)
        assert client.recv(1) == b""
