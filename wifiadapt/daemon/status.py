"""The answers to `wifiadaptctl status` and `report`."""

import shlex
import time

import psutil

from wifiadapt import __version__
from wifiadapt.config import Config, Network
from wifiadapt.core.modes import State
from wifiadapt.core.steering import Steering
from wifiadapt.daemon.interface import Interface
from wifiadapt.daemon.shared import Shared
from wifiadapt.daemon.stations import Stations
from wifiadapt.names import Profile
from wifiadapt.radio.limits import FRAMES_PER_SECOND, TUNINGS_PER_MINUTE
from wifiadapt.radio.prices import cheapest_means
from wifiadapt.radio.types import NEVER, Means
from wifiadapt.report.figures import Figures
from wifiadapt.report.history import History, local_date

_MEASURED = ("dozes", "timer_ms", "polling_ms", "frames_work", "hears_broadcasts")


class OwnCost:
    """What the service has used since it became ready."""

    def __init__(self, now: float) -> None:
        self._process = psutil.Process()
        self.restart(now)

    def restart(self, now: float) -> None:
        self.wakes, self._ready_at, self._cpu_when_ready = 0, now, time.process_time()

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
    stations: Stations,
    problems: list[str],
    shared: Shared,
    cost: OwnCost,
    now: float,
) -> object:
    config, (profile_from, profile) = shared.config, shared.profile(Network())
    return {
        "version": __version__,
        "loss": config.loss,
        "gamma": _gamma(config, profile),
        "profile": profile,
        "profile_from": profile_from,
        "daemon": cost.report(now),
        "interfaces": [_describe(interface, now) for interface in stations],
        "refused": list(stations.refused.values()),
        "problems": problems,
    }


def report(history: History, stations: Stations, now: float) -> object:
    """A day is a bare row of figures, so that the longest history fits the socket's buffer."""
    present = {interface.lasting_id: interface for interface in stations}
    devices = []
    for device in present | history.devices:
        interface = present.get(device)
        days = history.days(
            device, interface.ledger.uncounted(now) if interface else Figures(), now
        )
        rows = {str(day): [round(value, 3) for value in days[day].values()] for day in days}
        devices.append(
            {
                "name": (interface or history.devices[device]).name,
                "present": interface is not None,
                "counters_only": interface is not None and not interface.sensor.traffic,
                "days": rows,
            }
        )
    return {"date": str(local_date(now)), "interfaces": devices, "problems": history.problems}


def _today(interface: Interface, now: float) -> dict[str, float]:
    days = interface.history.days(interface.lasting_id, interface.ledger.uncounted(now), now)
    return days.get(local_date(now), Figures()).as_json()


def _describe(interface: Interface, now: float) -> object:
    steering, controls = interface.steering, interface.controls
    link, verdict, decision = steering.link, steering.verdict, steering.decision
    radio, reported = steering.actuator.awake.radio, controls.reported
    belief = steering.policy.belief()
    orders, config = steering.orders, steering.orders.config
    wanted = decision.setting if verdict.state in (State.ADAPTING, State.AWAKE) else None
    means = decision.means
    if verdict.state is State.ADAPTING and not means:  # dozing, so that of a hold of a second
        means = cheapest_means(radio, 1.0, may_switch=not steering.in_owners_window(now))
    window_s = steering.association.window_ends - now
    breaker, measured = steering.association.breaker, dict.fromkeys(_MEASURED)
    if steering.instruments:
        measured |= steering.instruments.measured(steering.actuator.awake, controls.radio)
    if verdict.guard == "broadcasts":
        measured["hears_broadcasts"] = False
    polled_beacons = reported.listen_beacons or (link.dtim if link else 0)
    return {
        "name": interface.name,
        "driver": interface.device.driver,
        "hardware": interface.device.hardware,
        "connected": link is not None,
        "ssid": link.ssid if link else None,
        "beacon_ms": round(link.beacon_s * 1000, 3) or None if link else None,
        "dtim": link.dtim or None if link else None,
        "mode": orders.mode,
        "mode_from": orders.mode_from,
        "mode_reverts_in_s": _left_s(orders.mode_ends, now),
        "kept_awake_for_s": _left_s(orders.hold_ends, now),
        "profile": orders.profile,
        "profile_from": orders.profile_from,
        "gamma": _gamma(config, "balanced"),  # already the profile's
        "state": verdict.state,
        "reason": decision.reason,
        "override": verdict.override,
        "hint": _hint(interface),
        "expects": belief.expects if verdict.state is State.ADAPTING else None,
        "power_save": {
            "wanted": wanted.power_save if wanted else None,
            "reported": reported.power_save,
            "found": controls.found,
        },
        "means": means,
        "means_why": _why_that_means(steering, means) if means else None,
        "owners_window_s": round(window_s, 1) if steering.in_owners_window(now) else None,
        "guard": verdict.guard,
        "guard_ends_in_s": round(breaker.awake_until - now, 1) if verdict.guard else None,
        "measured": measured,
        "awake_after_packet_ms": round(radio.timer_s_at(reported.timer_ms) * 1000),
        "frames_in_use": radio.frames,
        "hold_ms": round(belief.hold_s * 1000),
        "timer_ms": reported.timer_ms,
        "polling_ms": {
            "requested": round(belief.requested_polling_ms, 1),
            "effective": measured["polling_ms"]
            or round(polled_beacons * radio.beacon_s * 1000, 1)
            or None,
            "why": radio.polling_limit(config.skip_dtim),
        },
        "listen_interval": {
            "settable": radio.tunable,
            "why": controls.tuning_note,
            "changes_last_minute": steering.actuator.tunings.used(now),
            "changes_cap": TUNINGS_PER_MINUTE,
        },
        "experts": [{"label": label, "weight": weight} for label, weight in belief.experts],
        "alpha": belief.alpha,
        "today": _today(interface, now),
        "counters": interface.ledger.counted.as_json(),
        "totals": {
            "hour": steering.totals.since(now - 3600, now, connected=link is not None),
            "day": steering.totals.since(now - 86_400, now, connected=link is not None),
        },
    }


def _gamma(config: Config, profile: Profile) -> float:
    return config.paper.gamma if config.loss == "paper" else config.gamma_of(profile)


def _left_s(time: float, now: float) -> float | None:
    return round(time - now, 1) if time < NEVER else None


def _hint(interface: Interface) -> str | None:
    """The narrowest change that would make it adapt."""
    verdict, orders = interface.steering.verdict, interface.steering.orders
    if verdict.hint or not verdict.override:
        return verdict.hint
    if orders.mode == "auto":
        return f"{verdict.override} --interface {shlex.quote(interface.name)}"
    if orders.mode_from == "precaution":
        return "mend the problem named above"
    if orders.mode_from == "command":
        return "sudo wifiadaptctl mode reset"
    return "remove the mode from the configuration; `wifiadaptctl check-config` shows where"


def _why_that_means(steering: Steering, means: Means) -> str:
    radio = steering.actuator.awake.radio
    if means is Means.TIMER:
        return "no more is needed at the moment"
    if means is Means.FRAMES:
        return f"at most {FRAMES_PER_SECOND} a second, which leave the switch to its owner"
    if means is Means.FIRMWARE:
        return "it needs no frames, and leaves the switch to its owner"
    if steering.orders.mode == "awake":
        return "it outlasts a restart of the firmware"
    if not radio.frames:
        return "frames cannot be sent, or do not keep this radio awake"
    return "it lets the service sleep through a long time awake"
