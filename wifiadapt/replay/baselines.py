"""The policies that wifiadapt is measured against."""

import math
from dataclasses import dataclass, replace

from wifiadapt.config import Config
from wifiadapt.policy.base import Policy
from wifiadapt.policy.paper_loss import PaperPolicy
from wifiadapt.policy.types import Plan
from wifiadapt.radio.hardware import NEWER_TIMER_S, USUAL_TIMER_S, Radio
from wifiadapt.radio.types import NEVER, Decision, Observation, Setting
from wifiadapt.replay.contender import Contender, Steered

HINDSIGHT_HOLDS_S = (0.1, 0.3, 0.5, 0.8, 1.2, 2, 4, 8)


class Stock(Contender):
    """Power save on, or off, for good."""

    def __init__(self, power_save: bool, timer_ms: int | None = None) -> None:
        self._decision = Decision(Setting(power_save, timer_ms), "fixed")

    def step(self, observation: Observation) -> Decision:
        return self._decision


class HifiWifi(Contender):
    """The rule of the hifi-wifi daemon on battery: awake while the packet rate is high."""

    TICK_S = 2
    SMOOTHING = 0.3
    BUSY_PACKETS_PER_S = 50
    GAME_PACKETS_PER_S = 200
    GAME_HOLD_S = 30
    AGREEING_TICKS = 3

    def __init__(self) -> None:
        self._rate = 0.0
        self._game_until = 0.0
        self._power_save = True
        self._ticks_against = 0

    def step(self, observation: Observation) -> Decision:
        now = observation.now
        packets = len(observation.packets) + observation.broadcasts
        self._rate += self.SMOOTHING * (packets / self.TICK_S - self._rate)
        if self._rate > self.GAME_PACKETS_PER_S:
            self._game_until = now + self.GAME_HOLD_S
        wanted = self._rate <= self.BUSY_PACKETS_PER_S and now >= self._game_until
        self._ticks_against = 0 if wanted == self._power_save else self._ticks_against + 1
        if self._ticks_against == self.AGREEING_TICKS:
            self._power_save, self._ticks_against = wanted, 0
        return Decision(Setting(self._power_save), "packet rate", now + self.TICK_S)


class BoundedSlowdown(Contender):
    """Our reading of Krashinsky and Balakrishnan: sleep for a share of the time since sending."""

    SLOWDOWN = 0.2
    LONGEST_SLEEP_S = 0.9

    def __init__(self, radio: Radio) -> None:
        self._beacon_s = radio.beacon_s
        self._last_sent = -math.inf

    def step(self, observation: Observation) -> Decision:
        sent = (time for time, inbound, _ in observation.packets if not inbound)
        self._last_sent = max(sent, default=self._last_sent)
        # Each time this long passes, the sleep may grow by one beacon.
        stage_s = self._beacon_s / self.SLOWDOWN
        switch_on_at = self._last_sent + stage_s - USUAL_TIMER_S
        if observation.now < switch_on_at:
            return Decision(Setting(power_save=False), "awaiting a reply", switch_on_at)
        beacons, longest = 1, int(self.LONGEST_SLEEP_S / self._beacon_s)
        while beacons < longest and self._last_sent + (beacons + 1) * stage_s <= observation.now:
            beacons += 1
        wake_at = self._last_sent + (beacons + 1) * stage_s if beacons < longest else NEVER
        setting = Setting(True, round(USUAL_TIMER_S * 1000), beacons)
        return Decision(setting, "backing off", wake_at, step_after_packet_s=0)


class FixedHold(Policy):
    """One hold and one polling time."""

    def __init__(self, hold_s: float, beacons: int) -> None:
        self._plan = Plan("a fixed hold", hold_s, listen_beacons=beacons)

    def step(self, observation: Observation) -> Plan:
        return self._plan


def fixed_hold(radio: Radio, hold_s: float, beacons: int) -> Contender:
    """A fixed hold with the means, the caps and the prices that wifiadapt has when it saves."""
    config = Config(profile="balanced", hold_times_ms=[hold_s * 1000])
    return Steered(config, radio, lambda config, radio: FixedHold(hold_s, beacons))


class AsPublished(Contender):
    """The paper's policy with a listen interval that it may set as often as it likes."""

    def __init__(self, config: Config, radio: Radio) -> None:
        radio = radio if radio.tunable else _AnyDtimMultiple(**vars(replace(radio, tunable=True)))
        self._policy = PaperPolicy(Config(paper=config.paper, skip_dtim=True), radio)

    def step(self, observation: Observation) -> Decision:
        plan = self._policy.step(observation)
        setting = Setting(plan.hold_s < NEVER, None, plan.listen_beacons)
        return Decision(setting, plan.reason, plan.ask_at)


@dataclass(frozen=True)
class _AnyDtimMultiple(Radio):
    """A laptop radio with the listen interval that the paper assumes."""

    def reachable_beacons(self, skip_dtim: bool) -> list[int]:
        return list(range(self.dtim, max(self.listen_interval, self.dtim) + 1, self.dtim))


def stock_policies() -> dict[str, list[Contender]]:
    """What Linux ships."""
    return {"on": [Stock(power_save=True)], "off": [Stock(power_save=False)]}


def rival_policies(config: Config, radio: Radio) -> dict[str, list[Contender]]:
    """The other baselines. Where a name has several policies, the best in hindsight counts."""
    newer: dict[str, list[Contender]] = {"on-200ms": [Stock(True, round(NEWER_TIMER_S * 1000))]}
    # The best single holds on the benchmark's traces.
    best = (0.5, 1) if radio.tunable else (0.8, radio.dtim)
    return {
        **(newer if radio.timer_s > NEWER_TIMER_S else {}),
        "hifi-wifi": [HifiWifi()],
        "bounded-slowdown": [BoundedSlowdown(radio)],
        "paper": [AsPublished(config, radio)],
        "fixed-hold": [fixed_hold(radio, *best)],
        "best-hold": [
            fixed_hold(radio, hold_s, beacons)
            for hold_s in HINDSIGHT_HOLDS_S
            for beacons in radio.reachable_beacons(config.skip_dtim)
        ],
    }


def beyond_hardware(radio: Radio) -> list[str]:
    """The baselines that need a control which this radio lacks."""
    return [] if radio.tunable else ["bounded-slowdown", "paper"]
