"""The history's calendar, bounds and file."""

import json
import socket
import time
from datetime import UTC, datetime

import pytest

from wifiadapt.cli.report import last_days
from wifiadapt.daemon.status import report
from wifiadapt.linux import clock
from wifiadapt.protocol import encode
from wifiadapt.report import history as history_module
from wifiadapt.report.figures import Figures
from wifiadapt.report.history import MAX_DEVICES, History

DAY_S = 86_400


@pytest.fixture(autouse=True)
def set_clock(monkeypatch):
    """Sets the wall clock to a time in UTC, at a time since boot."""

    def set_clock(text, now=100):
        wall = datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
        monkeypatch.setattr(clock, "wall_offset", lambda: wall - now)

    monkeypatch.setenv("TZ", "UTC")
    set_clock("2027-03-01 12:00")
    yield set_clock
    monkeypatch.undo()
    time.tzset()


def seconds_by_day(machine):
    (interface,) = last_days(machine.ask("report"), 90)["interfaces"]
    return {day["date"]: pytest.approx(day["seconds"], abs=90) for day in interface["days"]}


def test_days_end_at_local_midnight(machine, set_clock, monkeypatch):
    monkeypatch.setenv("TZ", "NPT-5:45")
    set_clock("2027-03-01 17:55")
    machine.run(3000)
    assert seconds_by_day(machine) == {"2027-03-01": 1200, "2027-03-02": 1800}


@pytest.mark.parametrize("wrong", ["1970-01-01 00:00", "2099-01-01 00:00"])
def test_a_wrong_clock_at_boot_loses_nothing_and_is_put_right(machine, set_clock, wrong):
    machine.run(1000)
    machine.stop()
    set_clock(wrong, machine.now)
    machine.start(boot="second")
    machine.run(8000)
    set_clock("2027-03-05 01:00", machine.now)
    machine.stop()
    machine.start(boot="second")
    days = seconds_by_day(machine)
    assert list(days) == ["2027-03-01", "2027-03-04", "2027-03-05"]
    assert days["2027-03-01"] == 1000
    assert days["2027-03-05"].expected == pytest.approx(3600, abs=900)
    assert wrong[:4] + "-" not in (machine.directory / "history.json").read_text()


def test_it_is_written_hourly_and_so_outlasts_a_loss_of_power(machine, monkeypatch):
    writes, write = [], history_module.replace_file
    monkeypatch.setattr(
        history_module, "replace_file", lambda *each: (writes.append(machine.now), write(*each))
    )
    machine.run(9000)
    assert writes == pytest.approx([3700, 7300], abs=60)
    machine.service._shared.saved.history._path = None  # no clean stop
    machine.start(boot="second")
    assert seconds_by_day(machine) == {"2027-03-01": 7200}


def test_it_follows_the_device_and_keeps_no_network_name(machine):
    machine.run(1000)
    ssid = machine.status()["ssid"]
    machine.stop()
    assert ssid not in (machine.directory / "history.json").read_text()
    machine.kernel.name = "wlan7"
    machine.start()
    assert seconds_by_day(machine) == {"2027-03-01": 1000}
    machine.run(100)
    machine.stop()
    first, machine.lasting_id = machine.lasting_id, "b8:27:eb:00:00:02"
    machine.start()
    machine.run(1)
    reply = machine.ask("report")
    assert [(each["name"], each["present"], len(each["days"])) for each in reply["interfaces"]] == [
        ("wlan7", False, 1),
        ("wlan7", True, 1),
    ]
    assert first not in json.dumps(reply)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "",
        lambda text: text.replace('"version":1', '"version":2'),
        lambda text: text.replace('"drops":0', '"drops":-1'),
        lambda text: text.replace('"paused_s":0.0', '"paused_s":NaN'),
    ],
)
def test_damage_loses_only_history(machine, damage):
    machine.choose("adapt")
    machine.run(100)
    machine.stop()
    path = machine.directory / "history.json"
    path.write_text(damaged := damage(path.read_text()))
    machine.start()
    machine.choose("adapt", seconds=5)
    machine.run(10)
    (problem,) = machine.report()["problems"]
    assert "history.json is damaged" in problem
    assert (machine.status()["mode"], machine.status()["state"]) == ("adapt", "adapting")
    machine.run(3700)
    assert machine.report()["problems"] == []
    assert path.with_suffix(".damaged").read_text() == damaged


def test_a_failed_write_is_named_and_made_up_for(machine):
    (obstacle := machine.directory / "history.new").mkdir()
    machine.run(3700)
    assert "cannot save" in machine.report()["problems"][0]
    obstacle.rmdir()
    machine.run(3700)
    assert machine.report()["problems"] == []


def test_it_is_bounded_and_the_longest_fits_one_reply(tmp_path):
    history = History(tmp_path / "history.json", 0)
    figures = Figures(*[86_399.123] * 2, *[99_999] * 4, *[86_399.123] * 6)
    for day in range(100):
        for device in range(MAX_DEVICES + 2 * (day == 0)):
            history.record(str(device), "w" * 15, figures, day * DAY_S)
    history.save(100 * DAY_S)
    reply = report(History(tmp_path / "history.json", 0), [], 100 * DAY_S)
    assert [len(each["days"]) for each in reply["interfaces"]] == [90] * MAX_DEVICES
    assert min(reply["interfaces"][0]["days"]) == "2027-03-11"
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert ours.send(encode(reply), socket.MSG_DONTWAIT) == len(encode(reply))
