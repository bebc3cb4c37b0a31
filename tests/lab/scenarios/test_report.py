"""The report against the capture, and the metrics through the real exporter."""

import contextlib
import json
import random
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from tests.lab.measure._synthetic import typing_trace
from tests.lab.rig.air import Capture, coming_beacon
from tests.lab.rig.player import Packet, play
from tests.lab.rig.service import AS_NOBODY, STATE
from tests.lab.rig.shell import attempt, run, wait_until
from tests.lab.rig.traffic import ping_times_ms

TYPING_S, PLAYED_S = 90, 500
TEXTFILE = Path("/var/lib/prometheus/node-exporter/wifiadapt.prom")


def typing_then_messages():
    """Few keys wait under wifiadapt, so the messages add enough waits for a steady sum."""
    yield from (packet for packet in typing_trace() if packet.time_s < TYPING_S)
    dice, now = random.Random(1), TYPING_S
    while now < PLAYED_S:
        now += 0.5 + dice.expovariate(1 / 2)
        yield from (Packet(now, "rx", 200), Packet(now + 0.001, "tx", 66))


def test_estimates_agree_with_the_capture(network, access_point, service):
    adapting, paused = stations = [network.add_station(access_point) for _ in range(2)]
    service.start('mode = "adapt"')
    run(f"wifiadaptctl mode pause --interface {paused.name}")
    service.wait_for(adapting, state="adapting")
    with contextlib.ExitStack() as stack:
        captures = [stack.enter_context(Capture(station)) for station in stations]
        for station in stations:
            ping_times_ms(station, 1)
        time.sleep(6)
        before, start = service.interfaces(), time.time()
        conversations = play(list(typing_then_messages()), stations, coming_beacon())
        after, end = service.interfaces(), time.time()
        truth = {
            station: {
                "awake_s": capture.awake_share(start, end) * (end - start),
                "waiting_s": conversation.waiting_s(),
            }
            for station, capture, conversation in zip(
                stations, captures, conversations, strict=True
            )
        }

    # The paused station is at stock `on`, so each is the truth behind the other's comparison.
    errors = {}
    for label, station, prefix, real in (
        ("adapting", adapting, "", adapting),
        ("stock, while adapting", adapting, "on_", paused),
        ("stock, in pause", paused, "", paused),
        ("adapting, in pause", paused, "adapt_", adapting),
    ):
        for figure, true in truth[real].items():
            first, last = (each[station.name]["today"][prefix + figure] for each in (before, after))
            errors[label, figure] = (last - first) / true - 1
            print(f"{label}: {figure} {last - first:.2f}, capture {true:.2f}")
    print(run(f"{AS_NOBODY} wifiadaptctl report"), service.status()["daemon"])
    assert errors == pytest.approx(dict.fromkeys(errors, 0), abs=0.15)

    service.restart()
    report = json.loads(run(f"{AS_NOBODY} wifiadaptctl report --json"))
    assert [each["total"]["seconds"] > PLAYED_S for each in report["interfaces"]] == [True, True]
    assert (STATE / "history.json").exists()


def scrape():
    with contextlib.suppress(OSError), urllib.request.urlopen("http://127.0.0.1:9100/metrics") as f:
        return f.read().decode()


def test_the_timer_feeds_the_real_exporter(steered, service):
    assert attempt("systemctl is-enabled wifiadapt-metrics.timer").stdout == "disabled\n"
    assert attempt("systemctl is-active wifiadapt-metrics.timer").stdout == "inactive\n"
    assert run(f"{AS_NOBODY} wifiadaptctl status --check") == ""
    exporter = (
        "systemd-run --unit=lab-exporter --uid=prometheus prometheus-node-exporter"
        " --web.listen-address=127.0.0.1:9100 --collector.disable-defaults --collector.textfile"
    )
    with contextlib.ExitStack() as stack:
        stack.callback(TEXTFILE.unlink, missing_ok=True)
        stack.callback(run, "systemctl stop wifiadapt-metrics.timer lab-exporter")
        run(exporter)
        run("systemctl start wifiadapt-metrics.timer")
        wait_until(TEXTFILE.exists, "the metrics are written", within=60)
        subprocess.run(["promtool", "check", "metrics"], input=TEXTFILE.read_bytes(), check=True)
        served = wait_until(scrape, "the exporter answers", within=60)
        assert "\nwifiadapt_up 1\n" in served
        assert "\nnode_textfile_scrape_error 0\n" in served
        assert f'wifiadapt_awake_seconds_total{{interface="{steered.name}",setting="on"}}' in served

        service.stop()
        wait_until(lambda: "wifiadapt_up 0" in TEXTFILE.read_text(), "the next run", within=120)
        served = scrape()
        assert "\nwifiadapt_up 0\n" in served
        assert "wifiadapt_awake" not in served
