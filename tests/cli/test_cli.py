"""The dry run, compare, record and check-config, as a user runs them."""

import csv
import json
import signal
import subprocess
import time

import pytest

from tests.commands import CTL, WIFIADAPT, ctl, wifiadapt

SCORE_KEYS = {
    "energy",
    "waiting_ms_per_s",
    "cost",
    "toggles_per_min",
    "frames_per_min",
    "wakes_per_s",
}
BASELINES = {"off", "on", "hifi-wifi", "bounded-slowdown", "paper", "fixed-hold", "best-hold"}


@pytest.fixture
def pings(tmp_path):
    path = tmp_path / "iot-pings.csv"
    rows = [f"{second},rx,98\n{second}.001,tx,90\n" for second in range(120)]
    path.write_text("time_s,direction,bytes\n" + "".join(rows))
    return path


@pytest.fixture
def ping_counters(tmp_path):
    path = tmp_path / "counters.csv"
    rows = [f"{tick / 10},{tick // 10 * 98},{tick // 10 * 90}\n" for tick in range(1200)]
    path.write_text("time_s,rx_bytes,tx_bytes\n" + "".join(rows))
    return path


def test_the_dry_run_beats_both_stock_settings_on_waiting_or_energy(pings):
    report = json.loads(wifiadapt("--dry-run", pings, "--json").stdout)
    assert report.keys() >= SCORE_KEYS
    assert (report["rx_bytes"], report["tx_bytes"]) == (120 * 98, 120 * 90)
    assert report["duration_s"] == pytest.approx(124.001)
    assert report["cost"] == pytest.approx(report["energy"] + 0.03 * report["waiting_ms_per_s"])
    assert report["waiting_ms_per_s"] < report["policies"]["on"]["waiting_ms_per_s"] / 5
    assert report["cost"] < report["policies"]["on"]["cost"] / 2


def test_counters_show_the_range_of_who_spoke_first(ping_counters):
    report = json.loads(wifiadapt("--dry-run", ping_counters, "--json").stdout)
    assert report["policies"]["on"]["waiting_ms_per_s"] > 80
    assert report["outbound_first"]["on"]["waiting_ms_per_s"] == 0
    assert "(0.0)" in wifiadapt("--dry-run", ping_counters).stdout


def test_a_logger_that_runs_late_gives_the_punctual_ones_result(tmp_path):
    costs = []
    for step_s in (0.1, 0.1007):
        rows = [f"{tick * step_s:.4f},{tick * 5000},{tick * 300}\n" for tick in range(20_000)]
        (tmp_path / "stream.csv").write_text("time_s,rx_bytes,tx_bytes\n" + "".join(rows))
        report = json.loads(wifiadapt("--dry-run", tmp_path / "stream.csv", "--json").stdout)
        costs.append(report["policies"]["on"]["cost"])
    assert costs[1] == pytest.approx(costs[0], abs=0.003)


def test_decisions_have_times_and_reasons(ping_counters, tmp_path):
    wifiadapt("--dry-run", ping_counters, "--decisions", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    times = [float(row["time_s"]) for row in rows]
    assert times == sorted(times)
    assert {(row["power_save"], row["means"]) for row in rows} >= {("on", "frames"), ("on", "")}
    assert all(row["reason"] for row in rows)


@pytest.mark.parametrize(("loss", "count"), [("radio", 118), ("paper", None)])
def test_rounds_have_a_loss_and_a_weight_for_each_expert(ping_counters, tmp_path, loss, count):
    (tmp_path / "c.toml").write_text(f"loss = '{loss}'")
    out = tmp_path / "rounds.csv"
    wifiadapt("--config", tmp_path / "c.toml", "--dry-run", ping_counters, "--rounds", out)
    header, *rows = csv.reader(out.read_text().splitlines())
    labels = [name.removeprefix("loss:") for name in header if name.startswith("loss:")]
    assert header[:2] + header[2 + len(labels) :] == [
        "time_s",
        "alpha",
        *(f"weight:{each}" for each in labels),
    ]
    times = [float(row[0]) for row in rows]
    assert times == sorted(set(times))
    assert len(rows) == count or (loss == "paper" and len(rows) > 120)
    assert all(sum(map(float, row[-len(labels) :])) == pytest.approx(1) for row in rows)


def test_the_note_on_the_papers_loss_gives_options_that_change_it(ping_counters, tmp_path):
    def run(text, *options):
        (tmp_path / "c.toml").write_text(f"loss = 'paper'\n{text}")
        return wifiadapt(
            "--config", tmp_path / "c.toml", "--dry-run", ping_counters, *options
        ).stdout

    assert "skip_dtim = true" in " ".join(run("", "--hardware", "brcmfmac").split())
    assert "skip_dtim" not in run("skip_dtim = true", "--hardware", "brcmfmac")


def test_no_mistake_costs_a_file(pings, tmp_path):
    before = pings.read_text()
    assert "no file of decisions" in wifiadapt("--dry-run", pings, "--decisions", pings).stderr
    assert wifiadapt("--dry-run", tmp_path / "absent.csv", "--decisions", pings).returncode == 1
    assert "no file of rounds" in wifiadapt("--dry-run", pings, "--rounds", pings).stderr
    assert ".png" in ctl("compare", "--plot", pings, pings).stderr
    assert "--force" in ctl("record", pings, "--interface", "lo").stderr
    assert pings.read_text() == before


@pytest.mark.parametrize(("hardware", "beyond"), [("switch", 2), ("brcmfmac", 0)])
def test_compare_all(pings, hardware, beyond):
    report = json.loads(ctl("compare", pings, "--all", "--json", "--hardware", hardware).stdout)
    (trace,) = report["traces"]
    assert trace["policies"].keys() == BASELINES | {"wifiadapt"} | (
        {"on-200ms"} if not beyond else set()
    )
    assert all(score.keys() >= SCORE_KEYS for score in trace["policies"].values())
    assert trace["policies"]["best-hold"]["cost"] <= trace["policies"]["fixed-hold"]["cost"]
    assert len(trace["beyond_hardware"]) == beyond


def test_a_year_of_silence_is_not_played_wake_by_wake(tmp_path):
    scores = []
    for days in (0.01, 365):
        (path := tmp_path / "far.csv").write_text(
            f"time_s,direction,bytes\n0,rx,9\n{days * 86400},rx,9\n"
        )
        scores.append(json.loads(ctl("compare", path, "--all", "--json").stdout)["mean"])
    for name in ("wifiadapt", "hifi-wifi"):
        for key in ("energy", "wakes_per_s"):
            assert scores[1][name][key] == pytest.approx(scores[0][name][key], abs=0.015)


def test_gamma_comes_from_the_option_or_the_configured_profile(pings, tmp_path):
    def energy(text, *options):
        (tmp_path / "c.toml").write_text(text)
        output = ctl("compare", pings, "--json", "--config", tmp_path / "c.toml", *options).stdout
        return json.loads(output)["mean"]["wifiadapt"]["energy"]

    thrifty = energy("gamma = 0.1")
    assert thrifty == energy("", "--gamma", "0.1") < energy("")
    assert thrifty == energy("profile = 'battery'\nbattery_gamma = 0.1")
    assert "from 0.01 to 10000" in wifiadapt("--dry-run", pings, "--gamma", "1e9").stderr


def test_compare_and_the_dry_run_agree(pings, ping_counters):
    compared = json.loads(ctl("compare", ping_counters, pings, "--json", "--dtim", "3").stdout)
    alone = json.loads(wifiadapt("--dry-run", pings, "--json", "--dtim", "3").stdout)
    assert compared["traces"][1]["policies"] == alone["policies"]


def test_a_hostile_file_name_stays_text_in_the_table_and_the_picture(pings, tmp_path):
    hostile = pings.rename(tmp_path / "$\\oops$\x1b[2J.csv")
    result = ctl("compare", hostile, hostile, "--plot", tmp_path / "out.png")
    assert "\x1b" not in result.stdout + result.stderr
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_configuration_stops_each_command(pings, tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text("gamma = -1")
    for result in (
        ctl("check-config", path),
        wifiadapt("--config", path),
        wifiadapt("--config", path, "--dry-run", pings),
    ):
        assert result.returncode == 78
        assert "bad.toml: gamma" in result.stderr


def test_check_config_shows_effective_polling_times(tmp_path):
    path = tmp_path / "good.toml"
    path.write_text("polling_times_ms = [100, 500]\nskip_dtim = true")
    rows = [line.split() for line in ctl("check-config", path).stdout.splitlines()]
    assert ["effective", "on", "switch", "205", "205"] in rows
    assert ["effective", "on", "brcmfmac", "102", "512"] in rows


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_recording_plays(tmp_path, number):
    out = tmp_path / "out.csv"
    with subprocess.Popen([*CTL, "record", out, "--interface", "lo"]) as recorder:
        while recorder.poll() is None and not (out.exists() and out.read_text().count("\n") > 4):
            time.sleep(0.05)
        recorder.send_signal(number)
    assert json.loads(wifiadapt("--dry-run", out, "--json").stdout)["duration_s"] >= 5


def test_a_live_dry_run_follows_any_named_interface():
    command = [*WIFIADAPT, "--dry-run", "--interface", "lo"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("lo: adapting" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_doctor_needs_no_service_and_no_wifi():
    assert "Kernel" in ctl("doctor").stdout
