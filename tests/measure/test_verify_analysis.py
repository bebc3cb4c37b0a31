"""What `verify` concludes of simulated radios and batteries whose truth is known."""

import math
import random

import pytest

from tests.file_tree import write_tree
from tests.standin.pinged import STAMPS, PingedRadio
from wifiadapt.linux import power_source
from wifiadapt.measure import battery
from wifiadapt.measure.pings import Block, Echo
from wifiadapt.protocol import ControlError
from wifiadapt.verify.experiment import LONGEST_DOZE_S, Experiment, schedule

SEEDS = range(6)


def radio_by_chance(seed, **chosen):
    chance = random.Random(seed)
    usual = {
        "timer_s": chance.choice([0.1, 0.2, 0.3, 0.5]),
        "beacons": chance.choice([1, 2, 3]),
        "period_s": chance.choice([1, 1.001, 1.003]),
        "sender": chance.choice(list(STAMPS)),
        "drift": chance.uniform(-200e-6, 200e-6),
        "lag_s": chance.uniform(0, 0.01),
        "jitter_s": chance.uniform(0.0003, 0.003),
        "spikes": chance.uniform(0, 0.04),
        "loss": chance.uniform(0, 0.05),
        "chatter_per_s": chance.uniform(0, 0.1),
    }
    return PingedRadio(seed, **usual | chosen)


def claims(radio):
    """The keys that verify did not leave unknown. Each must be true."""
    report = radio.verify()
    truth = {
        "dozes": radio.timer_s < math.inf,
        "timer_ms": pytest.approx(radio.timer_s * 1000, rel=0.2),
        "polling_ms": round(radio.beacons * radio.beacon_s * 1000),
        "frames_work": radio.frames_work,
    }
    made = {key: report[key] for key in truth if report[key] is not None}
    assert made == {key: truth[key] for key in made}
    assert "loses" not in report["verdict"]
    return set(made)


ALL = {"dozes", "timer_ms", "polling_ms", "frames_work"}
# Each radio, and what must be found of it.
RADIOS = {
    "usual": ({}, ALL),
    "timer of 800 ms": ({"timer_s": 0.8}, ALL),
    "beacon of 300 TU": ({"beacon_s": 0.3072, "beacons": 1}, ALL),
    "stock Pi": ({"timer_s": 2, "period_s": 2.603}, ALL - {"polling_ms"}),
    "stock Pi, plain ping": ({"timer_s": 2}, set()),
    "never dozes": ({"timer_s": math.inf, "period_s": 2.603}, {"dozes"}),
    "frames are ignored": ({"frames_work": False}, ALL - {"timer_ms"}),
    "in step with beacons": ({"period_s": 1.024}, ALL - {"polling_ms"}),
    "wandering sender": ({"sender": "windows", "wander_s": 0.002, "timer_s": math.inf}, set()),
    "busy link": ({"chatter_per_s": 5}, set()),
    "busy channel": ({"spikes": 0.15}, {"dozes"}),
    "busy channel, never dozes": ({"spikes": 0.3, "timer_s": math.inf}, set()),
}


@pytest.mark.parametrize("name", RADIOS)
def test_finds_what_can_be_found_and_claims_nothing_false(name):
    chosen, findable = RADIOS[name]
    for seed in SEEDS:
        assert claims(radio_by_chance(seed, **chosen)) >= findable


def test_a_sender_that_always_just_catches_a_beacon_proves_nothing():
    radio = PingedRadio(period_s=30 * 0.1024, frames_work=False)
    radio._first_beacon = radio._sent_at + 0.001
    assert radio.verify()["dozes"] is None


def test_a_plain_ping_to_a_long_timer_asks_for_a_slower_one():
    verdict = PingedRadio(timer_s=2).verify()["verdict"]
    assert "awake through silences of 1.0 s; try `ping -i 2.6`" in verdict


@pytest.mark.parametrize("sender", STAMPS)
def test_delay_is_the_wait_for_a_beacon_whatever_the_senders_clock(sender):
    report = PingedRadio(sender=sender, drift=200e-6, beacons=2).verify()
    assert report["delay_from"] == ("sequence numbers" if sender == "windows" else "timestamps")
    off, stock, ours = (each["delay_ms"] for each in report["trials"].values())
    assert max(off["p95"], ours["p95"]) < 4
    assert stock == pytest.approx({"mean": 105, "p95": 197}, rel=0.1)
    assert report["verdict"].startswith("The radio dozes, and wifiadapt cut")


def test_an_unsteady_sender_without_timestamps_gives_no_delays():
    report = PingedRadio(sender="windows", wander_s=0.02).verify()
    assert [each["delay_ms"] for each in report["trials"].values()] == [None] * 3
    assert "unsteady" in report["verdict"]


def test_loss_is_charged_to_the_setting_that_caused_it():
    report = PingedRadio(loss_dozing=0.3).verify()
    off, stock, ours = report["trials"].values()
    assert (off["lost"], ours["lost"]) == (0, 0)
    assert stock["lost"] / stock["pings"] == pytest.approx(0.3, abs=0.12)
    assert "loses pings" in report["verdict"]


def test_another_machines_pings_are_ignored():
    class Monitored(PingedRadio):
        def wait(self, until):
            if self.now() > 3 and self._random.random() < 0.01:
                return Echo(self.now(), "monitor", self._random.randrange(2**16), bytes(16))
            return super().wait(until)

    assert claims(Monitored()) == ALL


def test_the_progress_bar_moves_seldom_and_only_just_after_a_ping():
    radio, silences = PingedRadio(), []
    experiment = Experiment(radio, radio.trial, lambda: None, radio.beacon_s)
    experiment.await_pings()
    experiment.run([Block("stock", 60)], lambda _: silences.append(radio.now() - radio.traffic[-1]))
    assert 5 <= len(silences) <= 11
    assert max(silences) < 0.01


def test_a_ping_that_was_stopped_is_not_blamed_on_the_radio():
    report = PingedRadio(stops_at=15).verify()
    assert report["verdict"].endswith("stock and did not come back with power save off.")


@pytest.mark.parametrize("chosen", [{"stops_at": 0}, {"period_s": 0.2}, {"period_s": 10}])
def test_without_a_usable_ping_it_says_what_to_send(chosen):
    with pytest.raises(ControlError, match="no steady ping came"):
        PingedRadio(**chosen).verify()


@pytest.mark.parametrize("seconds", [60, 500, 3600])
@pytest.mark.parametrize("on_battery", [False, True])
def test_the_schedule_keeps_to_the_duration_and_bounds_each_doze(seconds, on_battery):
    assert sum(
        block.seconds for part in schedule(seconds, True, on_battery, False) for block in part
    ) == pytest.approx(seconds)
    dozed_s = 0
    for part in schedule(seconds, True, on_battery, delicate=True):
        for block in part:
            dozed_s = 0 if block.setting == "off" else dozed_s + block.seconds
            assert dozed_s <= LONGEST_DOZE_S


def weighed(seed, saved_w, update_s, energy_only=False, block_s=40):
    """A gauge that reports the mean since its last update, on a machine whose load drifts."""
    chance, blocks, joules = random.Random(seed), [], 150_000
    shown, shown_joules = 8, joules
    for number, dozing in enumerate(battery.DOZING):
        blocks.append(block := Block("stock" if dozing else "off", block_s, start=number * block_s))
        for time in range(block.start, block.start + block_s):
            if time % update_s == 0 and time:
                shown, shown_joules = (shown_joules - joules) / update_s, joules
            block.readings.append((time, 0 if energy_only else shown, shown_joules))
            joules -= 8 + time / 5000 - saved_w * dozing + chance.gauss(0, 0.3)
    return battery.saving(blocks)


@pytest.mark.parametrize("energy_only", [False, True])
@pytest.mark.parametrize("update_s", [1, 13])
@pytest.mark.parametrize("saved_w", [0, 0.6])
def test_the_interval_holds_the_true_saving_and_is_of_use(saved_w, update_s, energy_only):
    results = [weighed(seed, saved_w, update_s, energy_only) for seed in range(100)]
    assert 90 <= sum(each["low_w"] < saved_w < each["high_w"] for each in results) <= 99
    assert max(each["high_w"] - each["low_w"] for each in results) < 0.6


def test_a_slow_gauge_needs_longer_blocks():
    assert weighed(0, 0.6, update_s=60)["saved_w"] is None
    assert weighed(0, 0.6, update_s=60, block_s=200)["saved_w"] == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"power_now": "7500000", "energy_now": "2000000"}, (7.5, 7200)),
        ({"current_now": "-500000", "voltage_now": "12000000"}, (6, 0)),
        ({"energy_now": "2000000", "voltage_now": "12000000"}, (0, 7200)),
        ({"power_now": "7500000", "status": "Charging"}, (0, 0)),
        ({"power_now": "7500000", "scope": "Device"}, (0, 0)),
    ],
)
def test_reads_whatever_a_discharging_battery_gives(tmp_path, monkeypatch, attributes, expected):
    write_tree(tmp_path / "BAT0", {"type": "Battery", "status": "Discharging"} | attributes)
    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path)
    assert power_source.discharge() == expected
