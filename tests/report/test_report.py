"""The report's estimates against the stand-in air, and how it words them."""

import random
import subprocess
import sys

import pytest

from tests.patterns import every
from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.cli import report_plot
from wifiadapt.cli.report import last_days, report_lines
from wifiadapt.linux.counters import Counts
from wifiadapt.linux.sensor import stand_ins
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Observation
from wifiadapt.replay.baselines import Stock
from wifiadapt.report.figures import Figures
from wifiadapt.report.shadow import Shadow

PLAYED_S = 1200


def typing(dice):
    now = 1
    while now < PLAYED_S - 20:
        for _ in range(dice.randint(4, 25)):
            yield (now := now + 0.05 + dice.lognormvariate(-1.9, 0.6))
        now += 0.5 + dice.expovariate(1 / 4)


def sparse(dice):
    now = 1
    while (now := now + dice.expovariate(1 / 3)) < PLAYED_S - 1:
        yield now


def played(kernel, directory, traffic, mode, **settings):
    """The service's figures, and the air's true times awake and waiting."""
    directory.mkdir()
    machine = Machine(kernel(), directory, mode=mode, **settings)
    start, times = machine.now, list(traffic(random.Random(1)))
    for time in times:
        machine.air.expect(start + time)
    delays = machine.run(PLAYED_S)
    # Packets that are fetched together have waited together.
    longest = {}
    for time, delay in zip(times, delays, strict=True):
        longest.setdefault(round(time + delay, 4), delay)
    truth = PLAYED_S - machine.air.dozed_s(), sum(longest.values())
    return total(machine), truth


def history(machine, days=90):
    return last_days(machine.ask("report", uid=1000), days)


def total(machine):
    return history(machine)["interfaces"][0]["total"]


def pair(figures, prefix=""):
    return figures[f"{prefix}awake_s"], figures[f"{prefix}waiting_s"]


@pytest.mark.parametrize("traffic", [typing, sparse])
@pytest.mark.parametrize("kernel", [Kernel, PiKernel])
def test_each_estimate_agrees_with_a_radio_that_really_had_that_setting(kernel, traffic, tmp_path):
    adapting, adapted = played(kernel, tmp_path / "a", traffic, "adapt")
    paused, stock = played(kernel, tmp_path / "b", traffic, "pause")
    assert pair(adapting) == pytest.approx(adapted, rel=0.15)
    assert pair(adapting, "on_") == pytest.approx(stock, rel=0.15)
    assert pair(paused) == pytest.approx(stock, rel=0.15)
    assert pair(paused, "adapt_") == pytest.approx(adapted, rel=0.15)
    assert pair(paused, "on_") == pair(paused)
    assert pair(adapting, "adapt_") == pair(adapting)
    assert (adapting["paused_s"], paused["paused_s"]) == (0, paused["seconds"])


def adapting_and_its_estimate(tmp_path, dtim, periods_s):
    """The share of time that adapting truly is awake, and what a pause says that it would be."""
    shares = []
    for mode in ("adapt", "pause"):
        (tmp_path / mode).mkdir()
        machine = Machine(Kernel(dtim=dtim), tmp_path / mode, mode=mode)
        for period_s in periods_s:
            for time in every(period_s, machine.now + period_s / 3, machine.now + 900):
                machine.air.expect(time)
        shares.append(machine.awake_share(900))
    return shares[0], total(machine)["adapt_awake_s"] / 900


@pytest.mark.parametrize("dtim", [1, 2, 3])
@pytest.mark.parametrize(
    "periods_s", [[0.2], [0.5], [1], [1.024], [2], [3.2], [10], [5, 7.3]], ids=str
)
def test_a_pause_foretells_adapting_to_regular_senders(tmp_path, periods_s, dtim):
    truth, estimate = adapting_and_its_estimate(tmp_path, dtim, periods_s)
    assert estimate == pytest.approx(truth, abs=0.05, rel=0.2)


def test_a_pause_follows_a_change_of_the_dtim_period(tmp_path):
    """These packets are worth staying awake for at DTIM 3, and not at DTIM 1."""
    machine = Machine(Kernel(dtim=1), tmp_path, mode="pause")
    machine.join(b"home", dtim=3)
    for time in sparse(random.Random(1)):
        machine.air.expect(machine.now + time)
    machine.run(PLAYED_S)
    assert total(machine)["adapt_awake_s"] > 0.7 * PLAYED_S


@pytest.mark.parametrize("traffic", [typing, sparse])
def test_under_steady_it_says_what_balanced_would_have_done(tmp_path, traffic):
    steady, _ = played(PiKernel, tmp_path / "a", traffic, "adapt")
    balanced, truth = played(PiKernel, tmp_path / "b", traffic, "adapt", profile="balanced")
    assert steady["balanced_awake_s"] == pytest.approx(truth[0], rel=0.2, abs=0.05 * PLAYED_S)
    assert steady["balanced_awake_s"] < steady["awake_s"]
    assert (steady["steady_s"], balanced["steady_s"]) == (steady["seconds"], 0)
    day = Figures(*(steady[name] for name in Figures.__dataclass_fields__))
    assert "Had the profile been balanced" in "".join(report_lines(last_days(reply(d09=day), 7)))


def test_a_pause_sends_nothing_and_models_stock_on_when_the_owner_has_it_off(tmp_path):
    _, stock = played(Kernel, tmp_path / "a", typing, "pause")
    off, _ = played(lambda: Kernel(power_save=False), tmp_path / "b", typing, "pause")
    assert pair(off) == (off["seconds"], 0)
    assert pair(off, "on_") == pytest.approx(stock, rel=0.1)
    assert off["frames"] == off["toggles"] == 0


def test_only_the_time_in_pause_is_modelled_as_adapting(machine):
    for mode in ("pause", "awake", "pause"):
        machine.choose(mode)
        machine.run(100, ping_every=0.5)
    figures = total(machine)
    assert figures["paused_s"] == pytest.approx(200, abs=1)
    assert figures["adapt_awake_s"] > figures["awake_s"] + 10


def test_time_suspended_or_disconnected_counts_for_no_setting(tmp_path):
    machine = Machine(Kernel(), tmp_path, mode="pause", hold_times_ms=[20_000])
    machine.run(10, ping_every=1)
    machine.suspend(3 * 86_400)
    machine.run(10, ping_every=1)
    machine.disconnect()
    machine.run(500)
    machine.connect()
    machine.run(10, ping_every=1)
    (interface,) = machine.service.stations
    interface.count(machine.now)
    figures = interface.ledger.counted
    assert figures.seconds == pytest.approx(30, abs=5)
    assert figures.adapt_awake_s == pytest.approx(figures.seconds, abs=2)


def test_a_flood_that_overflows_the_socket_is_time_awake(machine, monkeypatch):
    observe = machine.air.observe

    def overflowing():
        seen = observe()
        if len(seen.packets) <= 10:
            return seen
        counts = Counts(seen.rx_bytes, 0, len(seen.packets), 0)
        packets = stand_ins(counts, seen.now, seen.now - seen.packets[0][0])
        return Observation(seen.now, packets, seen.rx_bytes, overflowed=True)

    machine.choose("pause")
    monkeypatch.setattr(machine.air, "observe", overflowing)
    machine.download(100)
    figures = total(machine)
    assert figures["awake_s"] > 90 and figures["adapt_awake_s"] > 90
    assert figures["waiting_s"] < 0.5


@pytest.mark.parametrize(("sent_after_s", "waiting_s"), [(0.01, 0.2), (0.1, 0.1)])
def test_a_reply_waits_with_its_request_but_other_packets_wake_the_model(sent_after_s, waiting_s):
    radio = Radio(beacon_s=0.3, dtim=2)
    shadow = Shadow(Stock(power_save=True), radio)
    packets = [(1, True, 98), (1 + sent_after_s, False, 98)]
    assert shadow.advance(10, packets, seen_s=10)[1] == pytest.approx(waiting_s)


@pytest.mark.parametrize("loss", ["radio", "paper"])
def test_a_silent_pause_records_nothing_negative(tmp_path, loss):
    machine = Machine(Kernel(), tmp_path, mode="pause", loss=loss)
    recorded, history = [], machine.service._shared.saved.history
    history.record = lambda device, name, figures, now: recorded.extend(figures.values())
    machine.run(3000)
    assert min(recorded) == 0


def test_status_has_todays_figures_and_asking_changes_none(machine):
    machine.run(100, ping_every=0.3)
    (day,) = history(machine, 1)["interfaces"][0]["days"]
    assert {"date": day["date"], **machine.ask("status")["interfaces"][0]["today"]} == day
    assert history(machine, 1)["interfaces"][0]["days"] == [day]


def reply(name="wlan0", **days):
    rows = {f"2027-01-{day[1:]}": figures.values() for day, figures in days.items()}
    interface = {"name": name, "present": True, "counters_only": False, "days": rows}
    return {"date": "2027-01-09", "interfaces": [interface], "problems": []}


@pytest.mark.parametrize(
    ("awake_s", "waiting_s", "energy", "latency"),
    [
        (200, 5, "a saving (awake 20% against 40%)", "better (waiting 5.0 against 20.0"),
        (410, 21, "no saving", "about the same"),
        (600, 30, "an extra cost", "worse"),
    ],
)
def test_the_answer_comes_first_and_calls_no_doubtful_difference(
    awake_s, waiting_s, energy, latency
):
    day = Figures(1000, awake_s, waiting_s=waiting_s, on_awake_s=400, on_waiting_s=20)
    _, against_off, against_on, *_ = report_lines(last_days(reply(d09=day), 7))
    assert "off: a saving" in against_off and "worse" in against_off
    assert energy in against_on and latency in against_on


def test_a_pause_claims_no_saving():
    day = Figures(1000, 400, paused_s=1000, on_awake_s=400, adapt_awake_s=200)
    lines = report_lines(last_days(reply(d09=day), 7))
    assert "nothing was saved" in lines[0] and "Had it adapted" in lines[1]
    assert "20% against 40%" in lines[3]


def test_days_are_counted_back_from_today():
    days = reply(d10=Figures(1), d09=Figures(2), d07=Figures(4), d06=Figures(8))
    assert last_days(days, 3)["interfaces"][0]["total"]["seconds"] == 6
    assert report_lines(last_days(reply(d01=Figures(1)), 3))[0].startswith("No time connected")


def test_a_name_stays_text_in_the_picture(tmp_path):
    days = reply(
        "$\\x$\x1b", d09=Figures(10, 5), d07=Figures(drops=1), d05=Figures(10, paused_s=10)
    )
    report_plot.draw(last_days(days, 7)["interfaces"], tmp_path / "out.svg")
    assert "$\\x$\\x1b" in (tmp_path / "out.svg").read_text()


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("daemon.startup", "prometheus_client matplotlib"), ("cli.report", "numpy pydantic")],
)
def test_heavy_libraries_stay_out(module, heavy):
    code = f"import sys, wifiadapt.{module}; assert not sys.modules.keys() & {heavy.split()}"
    subprocess.run([sys.executable, "-c", code], check=True)
