"""Whose setting wins. `judge` alone says so, and docs/configuration.md has it as a table."""

import shlex
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from wifiadapt.config import Config, Network
from wifiadapt.core.breaker import Breaker
from wifiadapt.core.choices import Choice
from wifiadapt.names import Mode, Profile
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import lasting_means
from wifiadapt.radio.types import NEVER, Link, Means, Setting

Trial = Literal["off", "stock", "tuned", "wifiadapt"]


class Wishes(NamedTuple):
    """All that people and the machine ask of one interface."""

    config: Config
    choices: Sequence[Choice] = ()  # oldest first
    precaution: str | None = None  # if a file of choices cannot be read, how to end that
    desktop_profile: Profile | None = None
    usual_profile: Profile = "balanced"  # of this machine, where nothing else says which
    on_mains: bool = False
    inhibited_until: float = -NEVER  # by `wifiadaptctl hold`
    frameless: bool = False  # an inhibitor reads the counters, and would take frames for traffic
    trial: Trial | None = None  # what `wifiadaptctl verify` is trying
    interface: str = ""  # its name, for hints


class Facts(NamedTuple):
    """What is known of the interface."""

    radio: Radio
    link: Link | None
    settling: bool
    refusal: str | None  # why the kernel has lately refused to set it
    found_on: bool
    off_is_inherited: bool  # it was turned off for another network
    breaker: Breaker
    gateway_silent: bool
    grace_ends: float  # until then, the owner's scripts may run


class State(StrEnum):
    ADAPTING = "adapting"
    AWAKE = "awake"
    SETTLING = "settling"
    UNSUPPORTED = "unsupported"
    TRIAL = "trial"  # dozing under a fixed setting, to be measured
    # In these four the interface has the last value that someone else gave it.
    # Only the switch could keep the radio awake, and that is its owner's for now. The value is
    # public, and has nothing to do with packets that wait.
    GRACE = "waiting"
    LEFT_ALONE = "left_alone"
    PAUSED = "paused"
    DISCONNECTED = "disconnected"


class Chosen(NamedTuple):
    """The mode and profile in force. Their sources are for people to read, and steer nothing."""

    mode: Mode
    mode_from: str
    profile: Profile
    profile_from: str
    config: Config  # with this profile and its γ

    @property
    def saves(self) -> bool:
        """Whether the owner has asked for a saving, so that the driver's timer may be shortened."""
        return self.profile in ("battery", "balanced") and self.config.loss == "radio"


class Verdict(NamedTuple):
    """What to do with the interface."""

    state: State
    reason: str
    means: Means | None = None  # of staying awake
    guard: str | None = None  # the one that has tripped
    hint: str | None = None  # what to do so that it adapts; if it does, so that it stays awake
    setting: Setting | None = None  # of a trial


class Ruling(NamedTuple):
    chosen: Chosen
    verdict: Verdict
    may_switch: bool
    lapses_at: float  # when time alone may change any of this


# Unlike either of the firmware's own timers, and short enough for a ping each second.
TUNED_TRIAL = Setting(True, timer_ms=500, listen_beacons=1)
_TRYING = "wifiadaptctl verify is trying"
TRIALS: dict[str, Verdict] = {
    "off": Verdict(State.AWAKE, f"{_TRYING} power save off", Means.SWITCH),
    "stock": Verdict(State.TRIAL, f"{_TRYING} stock power save", setting=Setting(True)),
    "tuned": Verdict(State.TRIAL, f"{_TRYING} the firmware's controls", setting=TUNED_TRIAL),
    "wifiadapt": Verdict(State.ADAPTING, f"{_TRYING} wifiadapt"),
}
SETTLING = Verdict(State.SETTLING, "letting the new link settle")
INHIBITED = "`wifiadaptctl hold` is keeping it awake"
_IGNORES_SWITCH = (
    "cannot control power save: this driver ignores the switch, and dozes unless its module is "
    "loaded with fwlps=0"
)
_FOUND_OFF = "power save was found off or turned off (or the driver has none), so it is left off"
_INHERITED_OFF = (
    "power save was turned off for an earlier network, as by its NetworkManager profile; "
    "the kernel keeps that for every network, so it is left off"
)
_GUARDS = {
    "breaker": "this network dropped the link several times while dozing, so it stays awake",
    "broadcasts": "on this network the radio misses broadcasts such as ARP when it dozes, "
    "so it stays awake",
    "gateway": "the gateway stopped answering while the radio dozed, so it stays awake",
}
_ADAPT_ON_MAINS = 'set on_mains = "adapt" in the configuration; sudo systemctl reload wifiadapt'
_FRAGILE = "adapting slowly, since this card is reported to fail when it dozes"
_GRACE = "frames cannot keep this radio awake, and the switch is its owner's for the first minute"


def usual_profile(timer_settable: bool, has_battery: bool) -> Profile:
    """The profile to use where nothing else says which.

    Steady and balanced differ only where the timer can be set, so any other radio is called
    balanced.
    """
    return "steady" if timer_settable and not has_battery else "balanced"


def judge(wishes: Wishes, facts: Facts, now: float) -> Ruling:
    """What is in force for one interface, and what to do with it."""
    chosen = choose(wishes, facts.link.ssid if facts.link else None, now)
    # Only mode auto yields to other programs. So only it leaves the switch alone during the grace,
    # when an "off" of ours would hide one of theirs.
    may_switch = chosen.mode != "auto" or bool(wishes.trial) or now >= facts.grace_ends
    deadlines = [wishes.inhibited_until, facts.grace_ends, facts.breaker.awake_until]
    deadlines += [each.ends for each in wishes.choices]
    lapses_at = min((at for at in deadlines if at > now), default=NEVER)
    return Ruling(chosen, _verdict(wishes, facts, chosen, may_switch, now), may_switch, lapses_at)


def choose(wishes: Wishes, ssid: str | None, now: float) -> Chosen:
    """The newest command wins over a network's table, and that over the rest of the files."""
    config, network = wishes.config, wishes.config.network(ssid)
    commands = [("command", each) for each in reversed(wishes.choices) if each.applies(ssid, now)]
    sources: list[tuple[str, Choice | Network | Config]] = [
        *commands,
        ("network", network),
        ("file", config),
    ]
    mode_from, mode = next((name, each.mode) for name, each in sources if each.mode)
    # The file that cannot be read may have said "awake". Only a pause asks for less than that.
    if wishes.precaution and not any(each.mode for _, each in commands):
        mode_from, mode = "precaution", "pause" if mode == "pause" else "awake"
    profile_from, wish = next((name, each.profile) for name, each in sources if each.profile)
    if wish != "auto":
        profile = wish
    elif wishes.desktop_profile in (None, "balanced"):
        profile = wishes.usual_profile
    else:
        profile = wishes.desktop_profile
    if wish == "auto" and profile_from != "command":
        profile_from = "desktop" if wishes.desktop_profile else "default"
    in_force = {"profile": profile, "gamma": config.gamma_of(profile, network)}
    return Chosen(mode, mode_from, profile, profile_from, config.model_copy(update=in_force))


def _verdict(wishes: Wishes, facts: Facts, chosen: Chosen, may_switch: bool, now: float) -> Verdict:
    """The first rule that applies wins."""
    mode, hint = chosen.mode, _hint(wishes, facts, chosen, now)
    trial = wishes.trial if facts.link and now >= wishes.inhibited_until else None
    if facts.refusal:
        return Verdict(State.UNSUPPORTED, f"cannot control power save: {facts.refusal}")
    if mode != "pause" and not facts.radio.obeys_switch:
        return Verdict(State.UNSUPPORTED, _IGNORES_SWITCH)
    if mode == "awake" and not trial:
        # Only the switch outlasts a restart of the firmware, and the time between two links.
        if not facts.link:
            return Verdict(State.DISCONNECTED, "not connected, and kept awake", Means.SWITCH)
        return Verdict(State.AWAKE, "the mode is awake", Means.SWITCH, hint=hint)
    if not facts.link:
        return Verdict(State.DISCONNECTED, "not connected")
    if facts.settling:
        return SETTLING
    if trial:
        return TRIALS[trial]
    if mode == "pause":
        return Verdict(State.PAUSED, "the mode is pause, so nothing is touched", hint=hint)
    # Some radios fail silently when they doze, so by default only those that already doze may.
    if mode == "auto" and not facts.found_on:
        reason = _INHERITED_OFF if facts.off_is_inherited else _FOUND_OFF
        return Verdict(State.LEFT_ALONE, reason, hint=hint)

    means = lasting_means(facts.radio, may_switch)
    sure_means = Means.SWITCH if means is Means.TIMER else means
    if facts.gateway_silent:
        # Frames leave the radio in power save, which is the state that may have failed.
        return Verdict(State.AWAKE, _GUARDS["gateway"], Means.SWITCH, "gateway")
    if now < facts.breaker.awake_until:
        guard = "broadcasts" if facts.breaker.deaf else "breaker"
        return Verdict(State.AWAKE, _GUARDS[guard], sure_means, guard, hint)
    if now < wishes.inhibited_until:
        return Verdict(State.AWAKE, INHIBITED, sure_means, hint=hint)
    on_mains = _awake_on_mains(wishes) and mode != "adapt"
    if means is Means.TIMER and (on_mains or not facts.radio.tunable):
        return Verdict(State.GRACE, _GRACE, hint=hint or "wait a minute")
    if on_mains:
        return Verdict(State.AWAKE, "on mains power", means, hint=hint)
    if facts.radio.fragile:
        return Verdict(State.ADAPTING, _FRAGILE, hint=_mode_command("awake", wishes))
    return Verdict(State.ADAPTING, "adapting to traffic")


def _awake_on_mains(wishes: Wishes) -> bool:
    return wishes.on_mains and wishes.config.on_mains == "awake"


def _hint(wishes: Wishes, facts: Facts, chosen: Chosen, now: float) -> str | None:
    """The steps that remove, one after another, each thing that stops it adapting."""

    def stops(mode: Mode) -> bool:
        return mode in ("awake", "pause") or (mode == "auto" and not facts.found_on)

    if chosen.mode_from == "precaution":
        return wishes.precaution
    steps = ["sudo wifiadaptctl hold --end"] * (now < wishes.inhibited_until)
    mode = chosen.mode
    by_files = choose(
        wishes._replace(choices=()), facts.link.ssid if facts.link else None, now
    ).mode
    if now < facts.breaker.awake_until or (stops(mode) and not stops(by_files)):
        steps.append("sudo wifiadaptctl mode reset")
        mode = by_files
    if stops(mode):
        steps.append(_mode_command("takeover", wishes))
        mode = "takeover"
    if mode != "adapt" and _awake_on_mains(wishes):
        steps.append(_ADAPT_ON_MAINS)
    return "; ".join(steps) or None


def _mode_command(mode: Mode, wishes: Wishes) -> str:
    return f"sudo wifiadaptctl mode {mode} --interface {shlex.quote(wishes.interface)}"
