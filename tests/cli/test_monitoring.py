"""`metrics` and `status --check`, through the command's own code on the stand-in machine."""

import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.standin.machine import BEACON_LOSS
from wifiadapt.cli import ctl, metrics, status
from wifiadapt.config import ConfigError


@pytest.fixture
def command(machine, monkeypatch, capfd):
    """Runs wifiadaptctl, and returns its exit status, output and errors."""
    monkeypatch.setenv("WIFIADAPT_RUN_DIRECTORY", str(machine.directory / "none"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    real = status.ask

    def ask(name):
        return machine.ask(name, uid=1000) if machine.service else real(name)

    monkeypatch.setattr(status, "ask", ask)
    monkeypatch.setattr(metrics, "ask", ask)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["wifiadaptctl", *map(str, words)])
        capfd.readouterr()
        return ctl.main(), *capfd.readouterr()

    return command


def samples(text):
    return {
        (sample.name.removeprefix("wifiadapt_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def trip_the_breaker(machine):
    for _ in range(3):
        machine.run(30)
        machine.disconnect(BEACON_LOSS)
        machine.connect()


def turn_it_off(machine):
    machine.kernel.power_save = False


def break_the_configuration(machine):
    machine.config = ConfigError("a mistake\non two lines")
    machine.service.reload(machine.now)


def refuse_everything(machine):
    machine.kernel.failing_every = 1
    machine.reload(mode="awake")


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (trip_the_breaker, "dropped the link"),
        (turn_it_off, "left off"),
        (break_the_configuration, "a mistake"),
        (refuse_everything, "cannot control"),
        (lambda machine: machine.reload(interfaces=["wlan9"]), "no Wi-Fi station"),
    ],
)
def test_check_fails_with_one_line(machine, command, trouble, words):
    machine.run(5)
    assert command("status", "--check") == (0, "", "")
    trouble(machine)
    machine.run(5)
    code, output, errors = command("status", "--check")
    assert (code, output, errors.count("\n")) == (1, "", 1) and words in errors
    found = samples(command("metrics")[1])
    assert (found["up",], found["healthy",]) == (1, 0)


def test_check_passes_a_pause_and_a_machine_with_no_link(machine, command):
    machine.choose("pause")
    assert command("status", "--check")[0] == 0
    machine.choose("auto")
    machine.disconnect()
    assert command("status", "--check")[0] == 0


def test_a_hold_does_not_hide_a_guard(machine, holder):
    assert machine.status()["guard"] is None
    trip_the_breaker(machine)
    machine.run(5)
    machine.ask("hold", pid=holder.pid)
    assert machine.status()["guard"] == "breaker"


def test_counters_only_grow_and_name_no_network(machine, command):
    before = {}
    for mode in ("adapt", "pause", "awake", "pause"):
        machine.choose(mode)
        for _ in range(20):
            machine.run(7, ping_every=0.4)
            text = command("metrics")[1]
            now = {key: value for key, value in samples(text).items() if key[0].endswith("_total")}
            assert all(now[key] >= before[key] for key in before)
            before = now
    assert 490 < now["connected_seconds_total", "wlan0"] <= 560
    assert now["awake_seconds_total", "wlan0", "on"] < now["awake_seconds_total", "wlan0", "actual"]
    assert machine.status()["ssid"] not in text


def test_a_name_stays_one_label(machine, command):
    machine.stop()
    machine.kernel.name = 'a"}\\\x1b'
    machine.start()
    assert ("guard_tripped", 'a"}\\\\x1b') in samples(command("metrics")[1])


def test_with_the_service_down_the_file_says_only_that(machine, command, tmp_path):
    file = tmp_path / "wifiadapt.prom"
    command("metrics", "--out", file)
    assert samples(file.read_text())["up",] == 1
    machine.stop()
    assert command("metrics", "--out", file) == (0, "", "")
    assert samples(file.read_text()) == {("up",): 0, ("healthy",): 0}
    assert command("status", "--check")[0] == command("report")[0] == 3


@pytest.mark.parametrize(
    "words",
    ["report --days 0", "report --days 91", "report --plot x.txt", "metrics --out /none/x.prom"],
)
def test_a_bad_option_gets_one_line(command, words):
    code, output, errors = command(*words.split())
    assert code and not output and errors.count("\n") == 1
