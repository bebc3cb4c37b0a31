"""The answer to `wifiadaptctl status`."""

import time
from collections.abc import Iterable

import psutil

from wifiadapt import __version__
from wifiadapt.config import Config
from wifiadapt.daemon.interface import Interface
from wifiadapt.policy.limits import TUNINGS_PER_MINUTE
from wifiadapt.policy.modes import State
from wifiadapt.policy.types import NEVER


class OwnCost:
    """What the service has used since it became ready."""

    def __init__(self, now: float) -> None:
        self.wakes = 0
        self._ready_at = now
        self._cpu_when_ready = time.process_time()
        self._process = psutil.Process()

    def report(self, now: float) -> dict[str, float]:
        uptime_s = now - self._ready_at
        cpu_s = time.process_time() - self._cpu_when_ready
        return {
            "pid": self._process.pid,
            "uptime_s": round(uptime_s, 3),
            "cpu_s": round(cpu_s, 6),
            "cpu_percent": round(100 * cpu_s / max(uptime_s, 1), 4),
            "memory_mib": round(self._process.memory_info().rss / 2**20, 1),
            "wakes": self.wakes,
        }


def status(
    interfaces: Iterable[Interface],
    refused: Iterable[str],
    config: Config,
    cost: OwnCost,
    now: float,
) -> object:
    return {
        "version": __version__,
        "loss": config.loss,
        "gamma": config.paper.gamma if config.loss == "paper" else config.gamma,
        "daemon": cost.report(now),
        "interfaces": [_describe(interface, config, now) for interface in interfaces],
        "refused": list(refused),
    }


def _describe(interface: Interface, config: Config, now: float) -> object:
    link, verdict, controls = interface.link, interface.verdict, interface.controls
    radio, reported = controls.radio, controls.reported
    belief = interface.policy.belief()
    mode, mode_ends = interface.mode(now)
    steering = verdict.state in (State.ADAPTING, State.AWAKE)
    polled_beacons = reported.listen_beacons or (link.dtim if link else 0)
    return {
        "name": interface.name,
        "driver": interface.device.driver,
        "hardware": interface.device.hardware,
        "connected": link is not None,
        "ssid": link.ssid if link else None,
        "beacon_ms": round(link.beacon_s * 1000, 3) or None if link else None,
        "dtim": link.dtim or None if link else None,
        "mode": mode,
        "mode_reverts_in_s": round(mode_ends - now, 1) if mode_ends < NEVER else None,
        "state": verdict.state,
        "reason": interface.decision.reason,
        "override": verdict.override,
        "power_save": {
            "wanted": interface.decision.setting.power_save if steering else None,
            "reported": reported.power_save,
            "found": controls.found,
        },
        "hold_ms": round(belief.hold_s * 1000),
        "timer_ms": reported.timer_ms,
        "polling_ms": {
            "requested": round(belief.requested_polling_ms, 1),
            "effective": round(polled_beacons * radio.beacon_s * 1000, 1) or None,
            "why": radio.polling_limit(config.skip_dtim),
        },
        "listen_interval": {
            "settable": radio.tunable,
            "why": controls.tuning_note,
            "changes_last_minute": interface.controller.tunings.used(now),
            "changes_cap": TUNINGS_PER_MINUTE,
        },
        "experts": [{"label": label, "weight": weight} for label, weight in belief.experts],
        "alpha": belief.alpha,
        "totals": {
            "hour": interface.totals.since(now - 3600),
            "day": interface.totals.since(now - 86_400),
        },
    }
