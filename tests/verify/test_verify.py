"""`wifiadaptctl verify` and its trials, against the real service on the stand-in kernel."""

import argparse
import json
import random
import re
from pathlib import Path

import pytest

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import BEACON_LOSS, Machine
from tests.standin.pinged import MachineListener
from tests.test_docs import keys_in
from wifiadapt.cli import verify as command
from wifiadapt.cli.common import Failure
from wifiadapt.linux.device import Device
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.protocol import TRIAL_LEASE_S, ControlError
from wifiadapt.verify import experiment

FRAGILE = "pci:8086:272b"


def trial(machine, setting, **peer):
    return machine.ask("trial", trial=setting, interface="wlan0", **peer)


def radio_of(kernel):
    return kernel.power_save, dict(getattr(kernel, "variables", {}))


@pytest.mark.parametrize("ending", ["asked", "death", "lease", "restart"])
@pytest.mark.parametrize("setting", ["off", "stock", "tuned", "wifiadapt"])
@pytest.mark.parametrize("found_on", [False, True])
def test_any_end_of_a_trial_puts_everything_back(tmp_path, holder, found_on, setting, ending):
    machine = Machine(PiKernel(power_save=found_on), tmp_path)
    machine.choose("pause" if found_on else "auto")
    before = radio_of(machine.kernel), machine.status()["state"]
    saved = (tmp_path / "state.json").read_bytes()
    trial(machine, setting, pid=holder.pid)
    machine.run(1)
    assert machine.kernel.dozes == (setting != "off")
    if ending == "asked":
        trial(machine, None, pid=holder.pid)
    elif ending == "death":
        holder.kill()
        holder.wait()
    elif ending == "restart":
        machine.start()
    machine.run(TRIAL_LEASE_S - 0.9 if ending == "lease" else 0.1)
    assert (radio_of(machine.kernel), machine.status()["state"]) == before
    assert (tmp_path / "state.json").read_bytes() == saved


def test_a_trial_of_off_in_the_owners_window_does_not_last(machine):
    trial(machine, "off")
    trial(machine, None)
    assert machine.status()["state"] == "adapting"


def test_stock_undoes_what_adapting_wrote(tmp_path):
    machine = Machine(PiKernel(), tmp_path, profile="balanced")
    machine.run(60, ping_every=7)
    assert machine.kernel.timer_s != 2
    trial(machine, "stock")
    assert (machine.kernel.timer_s, machine.kernel.listen_beacons()) == (2, 2)


def test_a_trial_is_for_root_alone_one_at_a_time_and_yields_to_a_hold(machine, holder):
    with pytest.raises(ControlError, match="needs root"):
        trial(machine, "off", uid=1000)
    with pytest.raises(ControlError, match="no station named wlan9"):
        machine.ask("trial", trial="off", interface="wlan9")
    trial(machine, "stock")
    with pytest.raises(ControlError, match="another"):
        trial(machine, None, pid=holder.pid)
    assert machine.ask("hold", pid=holder.pid)["interfaces"][0]["state"] == "awake"
    with pytest.raises(ControlError, match="hold"):
        trial(machine, "stock")


@pytest.fixture
def verify(monkeypatch, capsys):
    def run(machine, period_s=1.001, prepare=lambda listener: None, as_json=True, **options):
        listener, nl80211 = MachineListener(machine, period_s), Nl80211(machine.kernel)
        prepare(listener)
        (station,) = nl80211.stations()
        for name, stand_in in {
            "ask": machine.ask,
            "survey": lambda: [(nl80211, station, nl80211.link(station.ifindex))],
            "identify": lambda name: Device(machine.kernel.driver, machine.bus_id),
            "Listener": lambda name, bssid: listener,
        }.items():
            monkeypatch.setattr(command, name, stand_in)
        options = {"duration": None, "interface": None, "json": as_json} | options
        command.verify(argparse.Namespace(**options))
        output, run.said = capsys.readouterr()
        return json.loads(output) if as_json else output

    monkeypatch.setattr(command.os, "geteuid", lambda: 0)
    draw(monkeypatch, lambda: 0)
    return run


def draw(monkeypatch, watts):
    for module in (command, experiment):
        monkeypatch.setattr(module, "discharge", lambda: (watts(), 0))


def count_sleep(machine, per_second):
    def count(name, is_write):
        # About to wrap.
        asleep = round(machine.air.dozed_s() * per_second) - 20_000
        machine.kernel.variables["pm_dur"] = asleep % 2**32

    machine.kernel.fault = count
    count("pm_dur", False)


def test_a_pi_whose_firmware_obeys(tmp_path, verify):
    machine = Machine(PiKernel(), tmp_path)
    count_sleep(machine, 1000)
    report = verify(machine, 2.603)
    assert "`ping -i 2.6`" in verify.said
    assert "at a time" not in verify.said
    assert report["timer_ms"] == pytest.approx(2000, rel=0.2)
    assert report["polling_ms"] == 205
    firmware = report["firmware"]
    assert firmware["timer_took_effect"] is firmware["listen_interval_took_effect"] is True
    assert report["trials"]["off"]["asleep"] == 0
    assert report["trials"]["stock"]["asleep"] == pytest.approx(0.6 / 2.6, abs=0.05)
    page = (Path(__file__).parents[2] / "docs/verify.md").read_text()
    assert keys_in(report) <= set(re.findall(r"`(\w+)`", page))


@pytest.mark.parametrize(
    ("habit", "key"),
    [
        ({"timer_s": 2}, "timer_took_effect"),
        ({"listen_beacons": lambda kernel: 2}, "listen_interval_took_effect"),
    ],
)
def test_a_pi_whose_firmware_keeps_our_value_and_ignores_it(tmp_path, verify, habit, key):
    machine = Machine(type("Deaf", (PiKernel,), habit)(), tmp_path)
    count_sleep(machine, 1_000_000)
    report = verify(machine, 2.603)
    assert [name for name, value in report["firmware"].items() if value is False] == [key]
    assert report["trials"]["stock"]["asleep"] is None


def test_at_dtim_1_the_listen_interval_cannot_be_told(tmp_path, verify):
    text = verify(Machine(PiKernel(dtim=1), tmp_path), 2.603, as_json=False)
    assert re.search(r"Our timer +took effect: yes; set to 500 ms, measured \d+ ms", text)
    assert re.search(r"Our listen interval +took effect: unknown", text)


def test_a_pi_without_vendor_controls_is_not_tuned(tmp_path, verify):
    machine = Machine(PiKernel(), tmp_path, vendor_controls=False)
    firmware = verify(machine, 2.603, duration=120)["firmware"]
    assert (firmware["timer_took_effect"], firmware["why"]) == (None, "vendor_controls = false")
    assert not machine.kernel.writes


@pytest.mark.parametrize(
    ("found_on", "bus_id", "warning"), [(False, None, "kept awake"), (True, FRAGILE, "BE200")]
)
def test_a_radio_that_goes_deaf_is_woken_at_once(tmp_path, verify, found_on, bus_id, warning):
    machine = Machine(Kernel(power_save=found_on), tmp_path, bus_id)

    def deaf_while_dozing(listener):
        listener.gets_through = lambda: not machine.air.dozing()

    report = verify(machine, prepare=deaf_while_dozing)
    assert warning in verify.said.splitlines()[0]
    assert "may fail when it dozes" in report["verdict"]
    assert report["trials"]["stock"]["lost"] >= 5
    assert machine.air.dozed_s() < 10
    assert machine.kernel.power_save == found_on


def at(machine, seconds, action):
    def prepare(listener):
        due = [machine.now + seconds]

        def gets_through():
            if due and machine.now > due[0]:
                due.clear()
                action()
            return True

        listener.gets_through = gets_through

    return prepare


def test_a_lost_link_ends_it_early(machine, verify):
    report = verify(machine, prepare=at(machine, 15, machine.disconnect))
    assert report["ended_early"] == "the trial of stock broke off (not connected)"


def remove_the_driver(machine):
    machine.kernel.iftype, machine.kernel.connected = None, False
    machine.kernel.announce(8)


def kill_the_service(machine):
    def refuse(*arguments):
        raise ControlError("the service is not running")

    machine.service.commands.serve = refuse


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda machine: machine.suspend(600), "held up"),
        (lambda machine: machine.ask("hold", seconds=600), "hold --end"),
        (kill_the_service, "not running"),
        (remove_the_driver, "no station named"),
    ],
)
def test_a_run_that_is_cut_short_still_reports_what_it_saw(machine, verify, mishap, cause):
    report = verify(machine, prepare=at(machine, 100, lambda: mishap(machine)))
    assert cause in report["ended_early"]
    assert report["trials"]["stock"]["pings"] > 10
    assert report["trials"]["wifiadapt"]["lost"] == 0


def test_findings_are_used_after_a_restart_until_a_reset_or_another_kernel(
    machine, verify, monkeypatch
):
    def frames_for_a_hold():
        frames = len(machine.air.frames)
        machine.ask("hold", seconds=10)
        assert machine.awake_share(10) == 1
        return len(machine.air.frames) - frames

    machine.air.timer_s, machine.air.polled_beacons = 0.4, 3
    report = verify(machine)
    machine.start(boot="second")
    measured = machine.status()["measured"]
    assert (measured["timer_ms"], measured["polling_ms"]) == (report["timer_ms"], 307.2)
    assert frames_for_a_hold() < 35
    machine.join(b"office", dtim=1)
    assert machine.status()["measured"] == measured | {"polling_ms": None}
    with monkeypatch.context() as patch:
        patch.setattr("os.uname", lambda: argparse.Namespace(release="9.9"))
        machine.start(boot="third")
        assert machine.status()["measured"]["dozes"] is None
    machine.start(boot="fourth")
    assert machine.status()["measured"]["dozes"]
    machine.choose("reset")
    assert frames_for_a_hold() > 100


def test_never_dozing_shows_in_the_report_and_stops_neither_adapting_nor_a_guard(machine, verify):
    machine.air.timer_s = 1e9
    assert verify(machine, 2.603)["dozes"] is False
    machine.air.timer_s, before = None, machine.totals()
    assert max(machine.run(60, ping_every=0.7)[10:]) == 0
    assert machine.totals()["awake_s"] - before["awake_s"] == pytest.approx(60, abs=1)
    for _ in range(3):
        machine.run(30)
        machine.disconnect(BEACON_LOSS)
        machine.connect()
    machine.run(5)
    assert machine.status()["guard"] == "breaker"


def test_a_pi_that_ignores_its_timer_is_no_longer_counted_on_to_shorten_it(tmp_path, verify):
    machine = Machine(type("Deaf", (PiKernel,), {"timer_s": 2})(), tmp_path, profile="balanced")
    verify(machine, 2.603)
    assert machine.status()["awake_after_packet_ms"] == pytest.approx(2000, rel=0.2)


@pytest.mark.parametrize(
    ("radio_w", "finding"), [(1, r"dozing saves 0\.\d\d W against off"), (0, "cannot tell")]
)
def test_on_a_battery_it_weighs_dozing_against_off(machine, verify, monkeypatch, radio_w, finding):
    earlier, noise = [machine.now - 1, 0], random.Random(1)

    def watts():
        dozed = (machine.air.dozed_s() - earlier[1]) / max(machine.now - earlier[0], 1)
        earlier[:] = machine.now, machine.air.dozed_s()
        return 8 - radio_w * dozed + noise.gauss(0, 0.1)

    draw(monkeypatch, watts)
    text = verify(machine, as_json=False)
    assert re.search(rf"Battery +{finding} \(95% interval", text)
    assert "home" not in text
    assert "wlan0" not in text


@pytest.mark.parametrize(
    ("options", "cause"), [({"duration": 5}, "from 1m to 1h"), ({"interface": "eth0"}, "eth0 is")]
)
def test_bad_options_name_their_cause(machine, verify, options, cause):
    with pytest.raises(Failure, match=cause):
        verify(machine, **options)


def test_without_the_service_it_says_how_to_start_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WIFIADAPT_RUN_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(command.os, "geteuid", lambda: 0)
    with pytest.raises(Failure, match="systemctl start wifiadapt"):
        command.verify(argparse.Namespace(duration=None, interface=None))
