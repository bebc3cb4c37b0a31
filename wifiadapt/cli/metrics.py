"""`wifiadaptctl metrics`."""

import argparse
import sys
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest, write_to_textfile
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wifiadapt.cli.status import complaints
from wifiadapt.names import printable
from wifiadapt.protocol import ControlError, ask

# By their keys in a station's `counters`.
_COUNTERS = {
    "seconds": ("connected_seconds", "Time connected."),
    "paused_s": ("paused_seconds", "Time connected in mode pause."),
    "toggles": ("toggles", "Times that the service let the radio doze or stopped it."),
    "frames": ("frames", "Frames sent to keep the radio awake."),
    "drops": ("drops", "Links lost by no known intent."),
    "outside_changes": ("outside_changes", "Changes of power save by other programs."),
}
_ESTIMATES = {
    "awake": "Estimated time awake, as it was and under other settings.",
    "waiting": "Estimated time with a packet held at the access point, likewise.",
}
_SETTINGS = {"actual": "", "adapt": "adapt_", "balanced": "balanced_", "on": "on_", "off": "off_"}


def metrics(arguments: argparse.Namespace) -> None:
    try:
        status = ask("status")
    except ControlError:
        status = None
    registry = registry_of(status)
    if arguments.out:
        write_to_textfile(arguments.out, registry)
    else:
        sys.stdout.buffer.write(generate_latest(registry))


def registry_of(status: dict[str, Any] | None) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Snapshot(status))
    return registry


class _Snapshot(Collector):
    def __init__(self, status: dict[str, Any] | None) -> None:
        self._status = status
        self._families: dict[str, Metric] = {}

    def collect(self) -> list[Metric]:
        status, add = self._status, self._add
        self._families = {}
        add("up", "Whether the service answered.", status is not None)
        add("healthy", "Whether status --check passes.", bool(status and not complaints(status)))
        if status:
            own = status["daemon"]
            add("build_info", "The service's version.", 1, version=status["version"])
            add("problems", "Problems that status names.", len(status["problems"]))
            add("commands", "Commands that override the files.", len(status["commands"]))
            add("holders", "Users whose hold keeps the radios awake.", len(status["held_by"]))
            add("cpu_seconds_total", "The service's processor time.", own["cpu_s"])
            add("wakes_total", "Wakes of the service.", own["wakes"])
            add("resident_memory_bytes", "The service's memory.", own["memory_mib"] * 2**20)
            for each in status["interfaces"]:
                self._add_station(each, interface=printable(each["name"]))
        return list(self._families.values())

    def _add_station(self, station: dict[str, Any], **labels: str) -> None:
        add, counters = self._add, station["counters"]
        doing = {"mode": station["mode"], "state": station["state"], "driver": station["driver"]}
        add("interface_info", "What the service is doing with a station.", 1, **labels, **doing)
        chosen = {key: station[key] for key in ("mode_from", "profile", "profile_from")}
        add("choice_info", "Its profile, and who chose that and its mode.", 1, **labels, **chosen)
        add("guard_tripped", "Whether a guard keeps it awake.", bool(station["guard"]), **labels)
        add("power_save", "Whether the switch is on.", station["power_save"]["reported"], **labels)
        add("hold_seconds", "The learned hold.", station["hold_ms"] / 1000, **labels)
        for key, (name, text) in _COUNTERS.items():
            add(f"{name}_total", text, counters[key], **labels)
        for name, text in _ESTIMATES.items():
            for setting, prefix in _SETTINGS.items():
                value = counters[f"{prefix}{name}_s"]
                add(f"{name}_seconds_total", text, value, **labels, setting=setting)

    def _add(self, name: str, text: str, value: float, /, **labels: str) -> None:
        name = f"wifiadapt_{name}"
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        self._families.setdefault(name, kind(name, text)).add_sample(name, labels, value)
