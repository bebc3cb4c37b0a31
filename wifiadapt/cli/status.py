"""`wifiadaptctl status`."""

import argparse
import json
import sys
import time
from typing import Any

from wifiadapt.cli.common import Failure, aligned, on_off, show, span
from wifiadapt.cli.health import complaints
from wifiadapt.protocol import ControlError, ask

_BARS = "▁▂▃▄▅▆▇█"
_CLEAR_SCREEN = "\033[H\033[J"
_EXPERTS_PER_LINE = 8
_SOURCES = {
    "command": " (a command overrides the file; to end that: sudo wifiadaptctl mode reset)",
    "network": " (set for this network)",
    "desktop": " (following the desktop's power profile)",
    "file": "",
    "default": "",
}
_MEANS = {
    "timer": "its timer",
    "frames": "frames",
    "firmware": "its firmware",
    "switch": "the switch",
}
# What systemctl and init scripts give for a service that is not running.
_NOT_RUNNING = 3


def ask_service(command: str) -> Any:
    try:
        return ask(command)
    except ControlError as error:
        raise Failure(error, _NOT_RUNNING) from error


def status(arguments: argparse.Namespace) -> None:
    while True:
        report = ask_service("status")
        if arguments.json:
            print(json.dumps(report, indent=None if arguments.watch else 2), flush=True)
        elif not arguments.check:
            if arguments.watch and sys.stdout.isatty():
                print(_CLEAR_SCREEN, end="")
            show(status_lines(report))
        if arguments.check and (found := complaints(report)):
            raise Failure("; ".join(found))
        if not arguments.watch:
            return
        time.sleep(1)


def status_lines(report: dict[str, Any]) -> list[str]:
    rows = [("Problem", problem) for problem in report["problems"]]
    for interface in report["interfaces"]:
        rows += [*_interface_rows(interface, report), ("", "")]
    rows += [("Interface", why) for why in report["refused"]]
    if not (report["interfaces"] or report["refused"]):
        rows.append(("Interface", "no Wi-Fi station yet; waiting for one"))
    own = report["daemon"]
    cost = f"{own['cpu_percent']:.3f}% of a core, {own['memory_mib']:.0f} MiB"
    rows.append(("Service", f"{cost}, up {span(own['uptime_s'])}, version {report['version']}"))
    return aligned(rows)


def mode_text(interface: dict[str, Any]) -> str:
    left_s = interface["mode_reverts_in_s"]
    lasting = "" if left_s is None else f" for another {span(left_s)}"
    return f"{interface['mode']}{lasting}{_SOURCES[interface['mode_from']]}"


def profile_text(facts: dict[str, Any]) -> str:
    return f"{facts['profile']}, γ {facts['gamma']:g}{_SOURCES[facts['profile_from']]}"


def _interface_rows(interface: dict[str, Any], report: dict[str, Any]) -> list[tuple[str, str]]:
    power_save, polling = interface["power_save"], interface["polling_ms"]
    wanted = (
        "not ours to set"
        if power_save["wanted"] is None
        else f"wanted {on_off(power_save['wanted'])}"
    )
    effective = f"{polling['effective']:.0f} ms" if polling["effective"] else "unknown"
    timer = f" (firmware timer {interface['timer_ms']} ms)" if interface["timer_ms"] else ""
    return [
        ("Interface", f"{interface['name']} ({interface['driver']})"),
        ("Network", _network(interface)),
        ("Mode", mode_text(interface)),
        ("Profile", profile_text(interface)),
        ("Power save", f"{wanted}, kernel reports {on_off(power_save['reported'])}"),
        ("Reason", interface["reason"]),
        *([("To adapt", interface["override"])] if interface["override"] else []),
        *_means_rows(interface),
        ("Hold", f"{interface['hold_ms']} ms{timer}"),
        (
            "Polling time",
            f"{effective}; requested {polling['requested']:.0f} ms ({polling['why']})",
        ),
        ("Listen interval", _listen_interval(interface["listen_interval"])),
        *_expert_rows(interface["experts"]),
        ("Learner", f"α {interface['alpha']:.3g}, loss {report['loss']}"),
        ("Last hour", _totals(interface["totals"]["hour"])),
        ("Last day", _totals(interface["totals"]["day"])),
    ]


def _means_rows(interface: dict[str, Any]) -> list[tuple[str, str]]:
    rows = []
    if means := interface["means"]:
        rows.append(("Awake by", f"{_MEANS[means]}: {interface['means_why']}"))
    if left_s := interface["owners_window_s"]:
        rows.append(("Switch", f"left to its owner's scripts for another {span(left_s)}"))
    return rows


def _network(interface: dict[str, Any]) -> str:
    if not interface["connected"]:
        return "not connected"
    beacon, dtim = interface["beacon_ms"] or "?", interface["dtim"] or "?"
    return f"{interface['ssid']} (beacon {beacon} ms, DTIM {dtim})"


def _listen_interval(control: dict[str, Any]) -> str:
    if not control["settable"]:
        return f"cannot be set: {control['why']}"
    changes = f"{control['changes_last_minute']} changes in the last minute"
    return f"can be set {control['why']}; {changes}, cap {control['changes_cap']}"


def _expert_rows(experts: list[dict[str, Any]]) -> list[tuple[str, str]]:
    heaviest = max(expert["weight"] for expert in experts)
    cells = [
        f"{_BARS[round(expert['weight'] / heaviest * (len(_BARS) - 1))]} {expert['label']}"
        for expert in experts
    ]
    return [
        ("" if start else "Experts", "  ".join(cells[start : start + _EXPERTS_PER_LINE]))
        for start in range(0, len(cells), _EXPERTS_PER_LINE)
    ]


def _totals(totals: dict[str, float]) -> str:
    awake = totals["awake_s"] / totals["seconds"] if totals["seconds"] else 0
    return (
        f"awake about {awake:.0%} of {span(totals['seconds'])}; toggles {totals['toggles']}, "
        f"drops {totals['drops']}, outside changes {totals['outside_changes']}"
    )
