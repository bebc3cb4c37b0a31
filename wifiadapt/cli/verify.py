"""`wifiadaptctl verify`."""

import argparse
import json
import os
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from wifiadapt.cli.common import Failure, aligned, complain, progress_bar, show, span
from wifiadapt.core.precedence import TUNED_TRIAL
from wifiadapt.linux.device import identify
from wifiadapt.linux.firmware import Firmware
from wifiadapt.linux.nl80211 import survey
from wifiadapt.linux.power_source import discharge
from wifiadapt.protocol import ControlError, ask
from wifiadapt.radio.hardware import USUAL_BEACON_S
from wifiadapt.verify.experiment import LONGEST_DOZE_S, SLOW_PING, Experiment, schedule
from wifiadapt.verify.findings import findings, to_keep
from wifiadapt.verify.listener import Listener

_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def verify(arguments: argparse.Namespace) -> None:
    if arguments.duration and not 60 <= arguments.duration <= 3600:
        raise Failure("--duration must be from 1m to 1h", 2)
    if os.geteuid() != 0:
        raise Failure("verify needs root; run it with sudo")
    try:
        report = _measure(_station(ask("status"), arguments.interface), arguments.duration)
    except ControlError as error:
        raise Failure(error) from error
    show(json.dumps(report, indent=2).splitlines() if arguments.json else _lines(report))


def _station(report: dict[str, Any], name: str | None) -> dict[str, Any]:
    connected = {each["name"]: each for each in report["interfaces"] if each["connected"]}
    chosen: list[dict[str, Any]] = [connected[each] for each in connected if name in (None, each)]
    if len(chosen) > 1:
        raise Failure(f"choose one with --interface: {', '.join(connected)}", 2)
    if not chosen:
        raise Failure(
            f"{name or 'Wi-Fi'} is not connected or not steered; see: wifiadaptctl status"
        )
    return chosen[0]


def _measure(status: dict[str, Any], duration_s: float | None) -> dict[str, Any]:
    name, tunable = status["name"], status["listen_interval"]["settable"]
    links = [
        (nl80211, each, link) for nl80211, each, link in survey() if link and each.name == name
    ]
    if not links:
        raise Failure(f"{name} has just lost its link")
    nl80211, station, link = links[0]

    def trial(setting: str | None) -> dict[str, Any]:
        stations = ask("trial", trial=setting, interface=name)["interfaces"]
        status.update(*(each for each in stations if each["name"] == name))
        return status

    def read_asleep_ms() -> int | None:
        with suppress(OSError):  # not every firmware has it
            return Firmware(nl80211, station.ifindex).read("pm_dur") if tunable else None
        return None

    delicate = _warn_if_delicate(status)
    timed, weighed = schedule(duration_s, tunable, any(discharge()), delicate)
    # A Pi's own timer can be 2 s, which a ping each second would never let run out.
    ping = SLOW_PING if status["hardware"] != "switch" else "ping"
    complain(f"on another machine, run `{ping}` to this one's Wi-Fi address, and leave it running")
    listener = Listener(name, link.bssid)
    experiment = Experiment(listener, trial, read_asleep_ms, link.beacon_s or USUAL_BEACON_S)
    try:
        experiment.await_pings()
        total = span(sum(block.seconds for block in timed + weighed))
        complain(f"measuring for {total}; keep the link quiet, and do not type over SSH")
        with progress_bar(1) as on_progress:
            experiment.run(timed + weighed, on_progress)
    finally:
        with suppress(ControlError):  # it ends with this process in any case
            trial(None)
    report = findings(experiment, weighed, status)
    if report["dozes"] is not None and not experiment.ended_early:
        try:
            ask("findings", interface=name, findings=asdict(to_keep(experiment, report)))
        except ControlError as error:
            complain(f"the service has not kept these findings: {error}")
    return report


def _warn_if_delicate(status: dict[str, Any]) -> bool:
    fragile = identify(status["name"]).fragile
    if not fragile and status["power_save"]["found"] and status["state"] != "awake":
        return False
    cause = f"the {fragile.name} can fail when it dozes" if fragile else "this radio is kept awake"
    complain(
        f"{cause}; verify lets it doze for at most {span(LONGEST_DOZE_S)} at a time, "
        "and wakes it if the pings stop; Ctrl-C puts everything back"
    )
    return True


def _lines(report: dict[str, Any]) -> list[str]:
    table = [["", "pings", "lost", "mean delay", "95% within", "asleep"]]
    for setting, summary in report["trials"].items():
        delays = [_ms((summary["delay_ms"] or {}).get(figure), 1) for figure in ("mean", "p95")]
        asleep = "unknown" if summary["asleep"] is None else f"{summary['asleep']:.0%}"
        table.append([setting, str(summary["pings"]), str(summary["lost"]), *delays, asleep])
    link = f"beacon {_ms(report['beacon_ms'], 1)}, DTIM {report['dtim'] or 'unknown'}"
    rows = [
        ("Radio", f"{report['driver']}, {link}"),
        ("Dozes", _ANSWERS[report["dozes"]]),
        ("Timer", _ms(report["timer_ms"])),
        ("Polling time", _ms(report["polling_ms"])),
        ("Frames work", _ANSWERS[report["frames_work"]]),
        ("Hears broadcasts", _ANSWERS[report["hears_broadcasts"]]),
    ]
    if firmware := report["firmware"]:
        for label, told, effect, measured in (
            ("Our timer", _ms(TUNED_TRIAL.timer_ms), "timer_took_effect", "timer_ms"),
            ("Our listen interval", "1 beacon", "listen_interval_took_effect", "polling_ms"),
        ):
            figures = f"set to {told}, measured {_ms(firmware[measured])}"
            rows.append((label, f"took effect: {_ANSWERS[firmware[effect]]}; {figures}"))
        rows.append(("Tuning", firmware["why"]))
    else:
        table = [row[:-1] for row in table]
    if report["battery"]:
        rows.append(("Battery", _saving(**report["battery"])))
    return [*aligned(table, text_columns=1), "", *aligned(rows), "", report["verdict"]]


def _ms(value: float | None, decimals: int = 0) -> str:
    return "unknown" if value is None else f"{value:.{decimals}f} ms"


def _saving(saved_w: float | None, low_w: float, high_w: float) -> str:
    if saved_w is None:
        return "cannot tell: too few fresh readings; try a longer --duration"
    effect = f"saves {saved_w:.2f} W" if saved_w > 0 else f"costs {-saved_w:.2f} W"
    finding = "cannot tell" if low_w <= 0 <= high_w else f"dozing {effect} against off"
    return f"{finding} (95% interval: {low_w:.2f} to {high_w:.2f} W saved)"
