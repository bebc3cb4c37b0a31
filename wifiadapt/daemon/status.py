"""The answers to `wifiadaptctl status` and `report`."""

import time
import unicodedata

import psutil

from wifiadapt import __version__
from wifiadapt.core.precedence import Chosen, State, choose
from wifiadapt.core.snapshot import Snapshot
from wifiadapt.daemon.interface import Interface
from wifiadapt.daemon.shared import Shared
from wifiadapt.daemon.stations import Stations
from wifiadapt.names import printable
from wifiadapt.radio.limits import FRAMES_PER_SECOND, LISTEN_CHANGES_PER_MINUTE
from wifiadapt.radio.types import NEVER, Means
from wifiadapt.report.figures import Figures
from wifiadapt.report.history import History, local_date

_WHY_THAT_MEANS = {
    Means.TIMER: "no more is needed at the moment",
    Means.FRAMES: f"at most {FRAMES_PER_SECOND} a second, which leave the switch to its owner",
    Means.FIRMWARE: "it needs no frames, and leaves the switch to its owner",
    Means.SWITCH: "it lets the service sleep through a long time awake",
}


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
    stations: Stations, problems: list[str], shared: Shared, cost: OwnCost, now: float
) -> object:
    timer_settable = any(interface.timer_settable for interface in stations)
    chosen = choose(shared.wishes(None, "", timer_settable), None, now)
    return {
        "version": __version__,
        "loss": chosen.config.loss,
        **_profile(chosen),
        "daemon": cost.report(now),
        "interfaces": [_describe(each, each.count(now), shared) for each in stations],
        "refused": list(stations.refused.values()),
        "problems": problems,
        "read_only": shared.saved.read_only,
        "held_by": shared.inhibiting_users(now),
        "commands": [
            {
                "mode": each.mode,
                "profile": each.profile,
                "interface": each.interface,
                "network": each.network,
                "reverts_in_s": _left_s(each.ends, now),
            }
            for each in shared.saved.choices
            if now < each.ends
        ],
    }


def report(history: History, stations: Stations, now: float) -> object:
    """The answer to `wifiadaptctl report`.

    A day is a bare row of figures, so that the longest history fits the socket's buffer.
    """
    present = {interface.lasting_id: interface for interface in stations}
    for interface in stations:
        interface.count(now)
    devices = [
        {
            "name": (present.get(device) or known).name,
            "present": device in present,
            "counters_only": device in present and not present[device].sensor.traffic,
            "days": {
                str(day): [round(value, 3) for value in figures.values()]
                for day, figures in history.days(device).items()
            },
        }
        for device, known in history.devices.items()
    ]
    return {"date": str(local_date(now)), "interfaces": devices, "problems": history.problems}


def _describe(interface: Interface, core: Snapshot, shared: Shared) -> object:
    now, link, radio, reported = core.now, core.link, core.radio, core.reported
    verdict, belief, adapting = core.verdict, core.belief, core.verdict.state is State.ADAPTING
    # `mode adapt` overrides each thing that has a hint, except a guard and `wifiadaptctl hold`.
    overridable = verdict.hint and not (adapting or verdict.guard or shared.inhibiting_users(now))
    modes = [
        each for each in core.wishes.choices if each.mode and each.applies(link and link.ssid, now)
    ]
    polled_beacons = reported.listen_beacons or (radio.dtim if link and link.dtim else 0)
    fragile, days = interface.device.fragile, shared.saved.history.days(interface.lasting_id)
    return {
        "name": interface.name,
        "driver": interface.device.driver,
        "hardware": interface.hardware,
        "fragile": fragile and f"{fragile.name}: {fragile.report}",
        "connected": link is not None,
        "ssid": link.ssid if link else None,
        "near_ssids": _near_names(link.ssid, shared) if link else [],
        "beacon_ms": round(link.beacon_s * 1000, 3) or None if link else None,
        "dtim": link.dtim or None if link else None,
        "mode": core.chosen.mode,
        "mode_from": core.chosen.mode_from,
        "mode_reverts_in_s": _left_s(modes[-1].ends, now) if modes else None,
        "kept_awake_for_s": _left_s(core.wishes.inhibited_until, now),
        **_profile(core.chosen),
        "state": verdict.state,
        "reason": core.reason,
        "override": "sudo wifiadaptctl mode adapt" if overridable else None,
        "hint": verdict.hint,
        "expects": belief.expects if adapting and not radio.fragile else None,
        "power_save": {
            "wanted": core.wanted.power_save if core.wanted else None,
            "reported": reported.power_save,
            "found": core.found_on,
        },
        "means": core.means,
        "means_why": core.means and _why_that_means(core, core.means),
        "owners_window_s": _left_s(core.grace_ends, now),
        "guard": verdict.guard,
        "guard_ends_in_s": _left_s(core.guard_ends, now) if verdict.guard else None,
        "measured": core.measured._asdict(),
        "dozes": radio.dozes,
        "awake_after_packet_ms": round(radio.timer_s_at(reported.timer_ms) * 1000),
        "awake_above_packets": radio.busy_packets or None,
        "frames_in_use": radio.frames,
        "hold_ms": round(belief.hold_s * 1000),
        "timer_ms": reported.timer_ms,
        "polling_ms": {
            "requested": round(belief.requested_polling_ms, 1),
            "effective": round(polled_beacons * radio.beacon_s * 1000, 1) or None,
            "why": radio.polling_limit(core.chosen.config.skip_dtim),
        },
        "listen_interval": {
            "settable": radio.tunable,
            "why": interface.controls.tuning_note,
            "changes_last_minute": core.listen_changes,
            "changes_cap": LISTEN_CHANGES_PER_MINUTE,
        },
        "experts": [{"label": label, "weight": weight} for label, weight in belief.experts],
        "alpha": belief.alpha,
        "today": days.get(local_date(now), Figures()).as_json(),
        "counters": interface.ledger.counted.as_json(),
        "totals": {"hour": interface.ledger.totals(3600), "day": interface.ledger.totals(86_400)},
    }


def _profile(chosen: Chosen) -> dict[str, object]:
    config = chosen.config
    gamma = config.paper.gamma if config.loss == "paper" else config.gamma
    return {"profile": chosen.profile, "profile_from": chosen.profile_from, "gamma": gamma}


def _left_s(time: float, now: float) -> float | None:
    return round(time - now, 1) if now < time < NEVER else None


def _near_names(ssid: str, shared: Shared) -> list[str]:
    """Networks with settings of their own whose names only look like this one's."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))

    named = {*shared.config.networks, *(each.network or "" for each in shared.saved.choices)} - {""}
    if printable(ssid) in map(printable, named):
        return []
    return sorted(name for name in named if letters(name) == letters(ssid))


def _why_that_means(core: Snapshot, means: Means) -> str:
    if means is Means.SWITCH and core.chosen.mode == "awake":
        return "it outlasts a restart of the firmware"
    if means is Means.SWITCH and not core.radio.frames:
        return "frames cannot be sent, are not safe, or do not keep this radio awake"
    return _WHY_THAT_MEANS[means]
