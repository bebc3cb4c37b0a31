"""`wifiadaptctl report`."""

import argparse
import json
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from wifiadapt.cli.common import Failure, aligned, check_plot, show, span
from wifiadapt.cli.status import ask_service
from wifiadapt.report.figures import HISTORY_DAYS, Figures, settings_of, shares

# The estimates are good to about this share, so a smaller difference is not called one.
_DOUBT = 0.15
_NOTICEABLE_WAITING = 0.0005
_BASIS = [
    "Estimated from packet times and a model of the radio; no power was measured.",
    "Awake is a share of the time connected. It includes time that the service's frames kept the",
    "radio awake, but not the service's processor time, nor listening for beacons while dozing.",
    "Waiting is the ms of each second in which the access point held a packet.",
]


def report(arguments: argparse.Namespace) -> None:
    if not 1 <= arguments.days <= HISTORY_DAYS:
        raise Failure(f"--days takes a number from 1 to {HISTORY_DAYS}", 2)
    if arguments.plot:
        check_plot(Path(arguments.plot))
    history = last_days(ask_service("report"), arguments.days)
    if arguments.json:
        print(json.dumps(history, indent=2))
    else:
        show(report_lines(history))
    if arguments.plot:
        if not history["interfaces"]:
            raise Failure("nothing to draw yet")
        from wifiadapt.cli.report_plot import draw

        draw(history["interfaces"], Path(arguments.plot))


def last_days(reply: dict[str, Any], count: int) -> dict[str, Any]:
    """What `--json` prints. A radio with no time connected in those days is left out."""
    last = reply["date"]
    first = str(date.fromisoformat(last) - timedelta(count - 1))
    interfaces = []
    for each in reply["interfaces"]:
        days = {day: Figures(*row) for day, row in each["days"].items() if first <= day <= last}
        total = sum(days.values(), Figures())
        if total.seconds:
            rows = [{"date": day, **days[day].as_json()} for day in sorted(days)]
            interfaces.append(each | {"days": rows, "total": total.as_json()})
    return {"from": first, "to": last, "interfaces": interfaces, "problems": reply["problems"]}


def report_lines(history: dict[str, Any]) -> list[str]:
    lines = []
    for each in history["interfaces"]:
        name = each["name"] + ("" if each["present"] else " (no longer present)")
        lines += [*_answer(name, each["total"]), "", *_table(each), ""]
        if each["counters_only"]:
            lines += ["The service cannot see this radio's packets, so these are rough.", ""]
    nothing = f"No time connected is on record from {history['from']} to {history['to']}."
    problems = [f"Problem: {problem}" for problem in history["problems"]]
    return (lines + _BASIS if lines else [nothing]) + problems


def _answer(name: str, total: dict[str, float]) -> list[str]:
    connected, paused = span(total["seconds"]), total["paused_s"] / total["seconds"]
    if paused > 0.99:
        lines = [
            f"{name}: paused for {connected}, so nothing was saved and latency did not change."
        ]
    else:
        lines = [f"{name}, over {connected} connected:", *_comparisons(total, "")]
    if paused > 0.01:
        lines += ["Had it adapted instead of pausing:", *_comparisons(total, "adapt_")]
    if total["steady_s"] / total["seconds"] > 0.01:
        lines += ["Had the profile been balanced, not steady:", *_comparisons(total, "balanced_")]
    return lines


def _comparisons(total: dict[str, float], prefix: str) -> list[str]:
    awake, waiting = shares(total, prefix)
    lines = []
    for stock in ("off", "on"):
        its_awake, its_waiting = shares(total, f"{stock}_")
        energy = ("no saving", "a saving", "an extra cost")
        latency = ("about the same", "better", "worse")
        # Time dozing is in as much doubt as time awake, so the smaller of them sets the margin.
        awake_margin = max(_DOUBT * min(its_awake, 1 - its_awake), 0.01)
        waiting_margin = max(_DOUBT * its_waiting, _NOTICEABLE_WAITING)
        lines.append(
            f"  Against power save {stock + ':':4} {_word(energy, awake - its_awake, awake_margin)}"
            f" (awake {awake:.0%} against {its_awake:.0%}), and latency"
            f" {_word(latency, waiting - its_waiting, waiting_margin)}"
            f" (waiting {waiting * 1000:.1f} against {its_waiting * 1000:.1f} ms/s)."
        )
    return lines


def _word(same_less_more: tuple[str, str, str], difference: float, margin: float) -> str:
    return same_less_more[0 if abs(difference) <= margin else 1 if difference < 0 else 2]


def _table(interface: dict[str, Any]) -> list[str]:
    settings = settings_of(interface["total"])
    others = list(settings)[1:]
    header = ["Day", "Connected", "Awake", *others, "Waiting", *others, "Drops", "Outside changes"]
    rows = [header]
    for day in [*interface["days"], {"date": "All", **interface["total"]}]:
        pairs = [shares(day, prefix) for prefix in settings.values()]
        awake = [f"{share:.1%}" for share, _ in pairs]
        waiting = [f"{share * 1000:.1f}" for _, share in pairs]
        counts = [str(day["drops"]), str(day["outside_changes"])]
        rows.append([day["date"], span(day["seconds"]), *awake, *waiting, *counts])
    return aligned(rows, 1)
