"""The service's status, for people."""

import pwd
import shlex
from typing import Any

from wifiadapt.cli.common import aligned, on_off, span
from wifiadapt.names import printable

_BARS = "▁▂▃▄▅▆▇█"
_EXPERTS_PER_LINE = 8
_SOURCES = {
    "command": " (a command overrides the file)",
    "precaution": " (as a precaution, since a file cannot be read)",
    "network": " (set for this network)",
    "desktop": " (following the desktop's power profile)",
}
_MEANS = {
    "timer": "its timer",
    "frames": "frames",
    "firmware": "its firmware",
    "switch": "the switch",
}
_DOING = {
    "adapting": "is adapting to its traffic",
    "awake": "is being kept awake",
    "settling": "has just connected",
    "trial": "is being measured",
    "waiting": "is left as it is for its first minute",
    "left_alone": "is left as the system set it",
    "paused": "is only being watched",
    "disconnected": "is not connected",
    "unsupported": "cannot be steered",
}

Facts = dict[str, Any]
Rows = list[tuple[str, str]]


def status_lines(report: Facts) -> list[str]:
    opening = [*map(_opening, report["interfaces"]), *(f"{why}." for why in report["refused"])]
    rows = [("Problem", problem) for problem in report["problems"]]
    rows += [("Note", note) for note in choice_notes(report)]
    for interface in report["interfaces"]:
        rows += [*_state_rows(interface), *_detail_rows(interface, report["loss"]), ("", "")]
    own = report["daemon"]
    cost = f"{own['cpu_percent']:.3f}% of a core, {own['memory_mib']:.0f} MiB"
    rows.append(("Service", f"{cost}, up {span(own['uptime_s'])}, version {report['version']}"))
    opening = opening or ["There is no Wi-Fi station yet; waiting for one."]
    return [*map(printable, opening), "", *aligned(rows)]


def choice_notes(report: Facts) -> list[str]:
    """Each command that stands, and what may keep a choice from doing what was meant."""
    notes = []
    for each in report["commands"]:
        words = [f"{key} {each[key]}" for key in ("mode", "profile") if each[key]]
        words += [
            f"--{key} {shlex.quote(each[key])}" for key in ("interface", "network") if each[key]
        ]
        notes.append(f"`{' '.join(words)}` stands{_for_another(each['reverts_in_s'])}")
    notes += ["to end every command: sudo wifiadaptctl mode reset"] * bool(notes)
    if users := holders(report):
        notes.append(f"{users} ran `wifiadaptctl hold`; to end it: sudo wifiadaptctl hold --end")
    for each in report["interfaces"]:
        for name in each["near_ssids"]:
            notes.append(
                f"the settings for '{name}' do not apply to '{each['ssid']}'; copy that name"
            )
    if report["read_only"] and report["commands"]:
        notes.append("the disk is read-only, so commands given since the boot end at the next")
    return notes


def holders(report: Facts) -> str:
    """The users whose `wifiadaptctl hold` is in force."""
    return " and ".join(map(_user_name, report["held_by"]))


def _user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"


def mode_text(interface: Facts) -> str:
    lasting = _for_another(interface["mode_reverts_in_s"])
    return f"{interface['mode']}{lasting}{_SOURCES.get(interface['mode_from'], '')}"


def profile_text(facts: Facts) -> str:
    return f"{facts['profile']}, γ {facts['gamma']:g}{_SOURCES.get(facts['profile_from'], '')}"


def _opening(interface: Facts) -> str:
    doing, today = f"{interface['name']} {_DOING[interface['state']]}", interface["today"]
    if today["seconds"] < 60:
        return f"{doing}; it is too soon to say what that has gained today."
    dozed = f"it has dozed {1 - today['awake_s'] / today['seconds']:.0%} of the time"
    ours_s, stock_s = today["waiting_s"], today["on_waiting_s"]
    if stock_s < 0.5 or abs(ours_s - stock_s) < 0.1 * stock_s:
        waiting = "about the waiting of" if ours_s < max(1, 1.1 * stock_s) else "more waiting than"
    else:
        waiting = (
            f"{abs(ours_s / stock_s - 1):.0%} {'less' if ours_s < stock_s else 'more'} waiting than"
        )
    return f"{doing}; today {dozed}, with {waiting} power save on."


def _state_rows(interface: Facts) -> Rows:
    switch, means = interface["power_save"], interface["means"]
    wanted = "" if switch["wanted"] is None else f"wanted {on_off(switch['wanted'])}, "
    grace = _for_another(interface["owners_window_s"])
    ends_in_s = interface["guard_ends_in_s"] or interface["kept_awake_for_s"]
    rows = {
        "Interface": f"{interface['name']} ({interface['driver']})",
        "Network": _network(interface),
        "Mode": mode_text(interface),
        "Profile": profile_text(interface),
        "Now": interface["reason"] + _for_another(ends_in_s if means else None),
        "Turned off by": _who_turns_it_off()
        if interface["state"] == "left_alone" and not switch["found"]
        else None,
        "Fragile": interface["fragile"],
        "If it drops" if interface["state"] == "adapting" else "To adapt": interface["hint"],
        "Wakes by": means and f"{_MEANS[means]}: {interface['means_why']}",
        "Expects": interface["expects"],
        "Power save": f"{wanted}kernel reports {on_off(switch['reported'])}"
        + (grace and f"; left to your own scripts{grace}"),
    }
    return [(label, text) for label, text in rows.items() if text]


def _detail_rows(interface: Facts, loss: str) -> Rows:
    measured, polling, tuning = (
        interface[key] for key in ("measured", "polling_ms", "listen_interval")
    )

    def marked(key: str, text: str) -> str:
        return f"{text} ({'assumed' if measured[key] is None else 'measured'})"

    timer_ms, polling_ms = interface["timer_ms"], polling["effective"] or 0
    dozes = marked(
        "timer_ms",
        f"dozes {measured['timer_ms'] or interface['awake_after_packet_ms']} ms after a packet",
    )
    polls = marked("polling_ms", f"polls each {polling_ms:.0f} ms")
    if tuning["settable"] and timer_ms:  # what verify measured was the driver's own
        dozes = f"dozes {timer_ms} ms after a packet (as its firmware reports)"
        polls = f"polls each {polling_ms:.0f} ms (likewise)"
    frames = marked(
        "frames_work", f"frames {'keep' if interface['frames_in_use'] else 'do not keep'} it awake"
    )
    hearing = "misses" if measured["hears_broadcasts"] is False else "hears"
    if packets := interface["awake_above_packets"]:
        dozes = f"dozes unless 2 s bring over {packets} packets (assumed)"
    if not interface["dozes"]:
        radio = [marked("dozes", "never dozes")]
    else:
        radio = [f"{dozes}, {polls}" if polling["effective"] else dozes]
        radio.append(f"{frames}, {marked('hears_broadcasts', f'{hearing} broadcasts')}")
    changes = f"{tuning['changes_last_minute']} changes in the last minute"
    firmware = f"tuned {tuning['why']}; {changes}" if tuning["settable"] else tuning["why"]
    experts = interface["experts"]
    heaviest = max(expert["weight"] for expert in experts)
    bars = [
        f"{_BARS[round(expert['weight'] / heaviest * (len(_BARS) - 1))]} {expert['label']}"
        for expert in experts
    ]
    starts = range(0, len(bars), _EXPERTS_PER_LINE)
    hold = f"hold {span(interface['hold_ms'] / 1000)}"
    return [
        *_labelled("Radio", radio),
        *([("Firmware", firmware)] if interface["hardware"] != "switch" else []),
        ("Learner", f"{hold}, α {interface['alpha']:.3g}, loss {loss}"),
        *_labelled("Experts", ["  ".join(bars[at : at + _EXPERTS_PER_LINE]) for at in starts]),
        ("Last hour", _totals(interface["totals"]["hour"])),
        ("Last day", _totals(interface["totals"]["day"])),
    ]


def _who_turns_it_off() -> str:
    """Only tools' own settings are read here. Doctor searches for scripts."""
    from wifiadapt.linux.rivals.writers import tools_that_turn_it_off

    tools = " or ".join(tools_that_turn_it_off())
    return f"{tools}, by its settings" if tools else ""


def _labelled(label: str, lines: list[str]) -> Rows:
    return [("" if number else label, line) for number, line in enumerate(lines)]


def _for_another(seconds: float | None) -> str:
    return f" for another {span(seconds)}" if seconds else ""


def _network(interface: Facts) -> str:
    if not interface["connected"]:
        return "not connected"
    beacon, dtim = interface["beacon_ms"] or "?", interface["dtim"] or "?"
    return f"{interface['ssid']} (beacon {beacon} ms, DTIM {dtim})"


def _totals(totals: dict[str, float]) -> str:
    awake = totals["awake_s"] / totals["seconds"] if totals["seconds"] else 0
    return (
        f"awake about {awake:.0%} of {span(totals['seconds'])}; toggles {totals['toggles']}, "
        f"drops {totals['drops']}, outside changes {totals['outside_changes']}"
    )
