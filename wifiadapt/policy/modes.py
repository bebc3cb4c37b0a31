"""Whose setting wins."""

from enum import StrEnum
from typing import NamedTuple

from wifiadapt.policy.breaker import DROPS_TO_TRIP
from wifiadapt.policy.fragile import FragileDevice


class State(StrEnum):
    ADAPTING = "adapting"
    AWAKE = "awake"
    SETTLING = "settling"  # nothing is written
    UNSUPPORTED = "unsupported"
    # In these four the interface has the last value that someone else gave it.
    WAITING = "waiting"  # for a rival, whose "off" shows only against the value that was found
    LEFT_ALONE = "left_alone"
    PAUSED = "paused"
    DISCONNECTED = "disconnected"


class Verdict(NamedTuple):
    state: State
    reason: str
    override: str | None = None  # the command that would make wifiadapt adapt


_ADAPT = "sudo wifiadaptctl mode adapt"
_AUTO = "sudo wifiadaptctl mode auto"

ADAPTING = Verdict(State.ADAPTING, "adapting to traffic")
HELD = Verdict(State.AWAKE, "a command is running under wifiadaptctl hold")
SETTLING = Verdict(State.SETTLING, "letting the new link settle")
DISCONNECTED = Verdict(State.DISCONNECTED, "not connected")


def judge(
    *,
    mode: str,
    held: bool,
    found_on: bool,
    fragile: FragileDevice | None,
    backoff_s: float,
    on_mains: bool,
    awaited_rival: str | None,
) -> Verdict:
    """What to do with a connected interface. The first rule that applies wins."""
    if mode == "pause":
        return Verdict(State.PAUSED, "the mode is pause, so nothing is touched", _AUTO)
    if mode == "awake":
        return Verdict(State.AWAKE, "the mode is awake", _AUTO)
    # Some radios fail silently when they doze, so by default only those that already doze may.
    if mode == "auto" and not found_on:
        reason = (
            "power save was found off or turned off (or the driver has none), so it is left off"
        )
        return Verdict(State.LEFT_ALONE, reason, _ADAPT)
    if mode == "auto" and fragile:
        reason = f"the {fragile.name} is reported to fail when it dozes: {fragile.report}"
        return Verdict(State.LEFT_ALONE, reason, _ADAPT)
    if held:
        return HELD
    if backoff_s:
        reason = (
            f"this network dropped the link {DROPS_TO_TRIP} times while dozing, "
            f"so staying awake for {backoff_s / 60:g} min before trying again"
        )
        return Verdict(State.AWAKE, reason)
    # The kernel drops an "off" that comes while we have it off, and we would later undo it unseen.
    if mode == "auto" and awaited_rival:
        reason = f"waiting to see whether {awaited_rival} turns power save off"
        return Verdict(State.WAITING, reason, _ADAPT)
    if mode == "auto" and on_mains:
        return Verdict(State.AWAKE, "on mains power", _ADAPT)
    return ADAPTING
