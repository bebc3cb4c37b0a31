"""Whose setting wins."""

from enum import StrEnum
from typing import Literal, NamedTuple

from wifiadapt.config import Config
from wifiadapt.core.breaker import Breaker
from wifiadapt.names import Mode
from wifiadapt.radio.fragile import FragileDevice
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import cheapest_means
from wifiadapt.radio.types import NEVER, Means, Setting

Trial = Literal["off", "stock", "tuned", "wifiadapt"]


class Orders(NamedTuple):
    """The settings and holds in force."""

    config: Config
    mode: Mode
    mode_ends: float = NEVER
    held: bool = False
    hold_ends: float = NEVER
    frameless: bool = False  # a holder reads the counters, and would take our frames for traffic
    on_mains: bool = False
    trial: Trial | None = None  # what `wifiadaptctl verify` is trying
    # "command", "network" or "file". A mode also: "precaution". A profile: "desktop", "default".
    mode_from: str = "file"
    profile: str = "balanced"
    profile_from: str = "default"

    @property
    def ends(self) -> float:
        return min(self.mode_ends, self.hold_ends)


class State(StrEnum):
    ADAPTING = "adapting"
    AWAKE = "awake"
    SETTLING = "settling"
    UNSUPPORTED = "unsupported"
    TRIAL = "trial"  # dozing under a fixed setting, to be measured
    # In these four the interface has the last value that someone else gave it.
    WAITING = "waiting"  # for the owner's window to end, where only the switch would work
    LEFT_ALONE = "left_alone"
    PAUSED = "paused"
    DISCONNECTED = "disconnected"


class Verdict(NamedTuple):
    state: State
    reason: str
    override: str | None = None  # the command that would make wifiadapt adapt
    means: Means | None = None  # of staying awake
    guard: str | None = None  # the one that has tripped
    hint: str | None = None  # a narrower way to that end than `override`
    setting: Setting | None = None  # of a trial


class Facts(NamedTuple):
    """What is known of a connected interface."""

    radio: Radio
    found_on: bool
    off_is_inherited: bool  # it was turned off for another network
    fragile: FragileDevice | None
    tripped: Breaker | None
    owners_window: bool
    blinded: bool  # we have had the switch off within that window


_ADAPT = "sudo wifiadaptctl mode adapt"
_AUTO = "sudo wifiadaptctl mode auto"

ADAPTING = Verdict(State.ADAPTING, "adapting to traffic")
SETTLING = Verdict(State.SETTLING, "letting the new link settle")
DISCONNECTED = Verdict(State.DISCONNECTED, "not connected")
# Unlike either of brcmfmac's own timers, and short enough for a ping each second.
TUNED_TRIAL = Setting(True, timer_ms=500, listen_beacons=1)
_TRYING = "wifiadaptctl verify is trying"
TRIALS: dict[str, Verdict] = {
    "off": Verdict(State.AWAKE, f"{_TRYING} power save off", means=Means.SWITCH),
    "stock": Verdict(State.TRIAL, f"{_TRYING} stock power save", setting=Setting(True)),
    "tuned": Verdict(State.TRIAL, f"{_TRYING} the firmware's controls", setting=TUNED_TRIAL),
    "wifiadapt": Verdict(State.ADAPTING, f"{_TRYING} wifiadapt"),
}
HELD = "`wifiadaptctl hold` is keeping it awake"
_FOUND_OFF = "power save was found off or turned off (or the driver has none), so it is left off"
_INHERITED_OFF = (
    "power save was turned off for an earlier network, as by its NetworkManager profile; "
    "the kernel keeps that for every network, so it is left off"
)
_FIND_THE_WRITER = "remove the setting that turns it off; `sudo wifiadaptctl doctor` looks for it"
_TRIPPED = {
    "breaker": "this network dropped the link several times while dozing, so it stays awake",
    "broadcasts": "on this network the radio misses broadcasts such as ARP when it dozes, "
    "so it stays awake",
}
_BLINDED = (
    "power save had to go off while a script might have wanted it off too, unseen, "
    "so it stays off until the next connection"
)
_WAITING = (
    "frames cannot keep this radio awake, and the switch is its owner's for the first minutes"
)


def judge(orders: Orders, facts: Facts) -> Verdict:
    """What to do with a connected interface. The first rule that applies wins."""
    radio, auto = facts.radio, orders.mode == "auto"
    if orders.trial:
        return TRIALS[orders.trial]
    if orders.mode == "pause":
        return Verdict(State.PAUSED, "the mode is pause, so nothing is touched", _AUTO)
    if orders.mode == "awake":
        # Only the switch outlasts a restart of the firmware.
        return Verdict(State.AWAKE, "the mode is awake", _AUTO, Means.SWITCH)
    # Some radios fail silently when they doze, so by default only those that already doze may.
    if auto and not facts.found_on:
        reason = _INHERITED_OFF if facts.off_is_inherited else _FOUND_OFF
        return Verdict(State.LEFT_ALONE, reason, _ADAPT, hint=_FIND_THE_WRITER)

    blinded = auto and facts.blinded
    means = cheapest_means(radio, NEVER, may_switch=blinded or not (auto and facts.owners_window))
    guard_means = Means.SWITCH if blinded or means is Means.TIMER else means
    if facts.tripped:
        guard = "broadcasts" if facts.tripped.deaf else "breaker"
        return Verdict(State.AWAKE, _TRIPPED[guard], None, guard_means, guard)
    if orders.held:
        return Verdict(State.AWAKE, HELD, means=guard_means)
    if blinded:
        return Verdict(State.AWAKE, _BLINDED, _ADAPT, Means.SWITCH, hint="reconnect")
    on_mains = auto and orders.on_mains and orders.config.on_mains == "awake"
    if on_mains and means is not Means.TIMER:
        return Verdict(State.AWAKE, "on mains power", _ADAPT, means, hint='set on_mains = "adapt"')
    if auto and facts.fragile:
        reason = (
            f"the {facts.fragile.name} is reported to fail when it dozes: {facts.fragile.report}"
        )
        return Verdict(State.LEFT_ALONE, reason, _ADAPT)
    if means is Means.TIMER and (on_mains or not radio.tunable):
        return Verdict(State.WAITING, _WAITING, _ADAPT, hint="wait a few minutes")
    return ADAPTING
