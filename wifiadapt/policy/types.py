"""What goes into a policy and what comes out. Times are seconds on the caller's clock."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

NEVER = math.inf

# Delivery time, whether it came in, and its size in bytes. A plain tuple, since there are millions.
Packet = tuple[float, bool, int]


class Observation(NamedTuple):
    """What happened on the link since the previous wake."""

    now: float
    packets: Sequence[Packet] = ()  # unicast only, oldest first
    rx_bytes: int = 0  # from the counters, so with broadcast
    frames: int = 0  # from the counters: both directions, with broadcast
    overflowed: bool = False  # packets were missed, so a gap among them may be no silence


class Setting(NamedTuple):
    """A state of the radio. None leaves a value to the driver."""

    power_save: bool
    timer_ms: int | None = None  # time awake after each packet
    listen_beacons: int | None = None  # while dozing, listen to one beacon in this many


class Decision(NamedTuple):
    """The setting to apply now, and when to ask again."""

    setting: Setting
    reason: str
    wake_at: float = NEVER
    wake_on_traffic: bool = False


class Belief(NamedTuple):
    """What a learner thinks at present, for people to read."""

    experts: list[tuple[str, float]]  # label and weight
    alpha: float
    hold_s: float
    requested_polling_ms: float


class Policy(Protocol):
    """Anything that can steer a radio."""

    def step(self, observation: Observation) -> Decision: ...


class LearningPolicy(Policy, Protocol):
    """A policy that the controller can run."""

    def interrupt(self) -> None:
        """Learn nothing from the time since the last step: the link was down or not ours."""

    def belief(self) -> Belief: ...
