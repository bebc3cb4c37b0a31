"""What a policy is told, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from wifiadapt.radio.types import NEVER, Interval, Observation

__all__ = ["Belief", "Observation", "Plan"]


class Plan(NamedTuple):
    """When a policy wants the radio awake, should no further packet come."""

    reason: str
    hold_s: float = 0  # after the last packet. 0 leaves it to the driver, and NEVER never dozes.
    windows: Sequence[Interval] = ()  # later intervals, in order of their starts
    listen_beacons: int | None = None
    heeds_packets: bool = False  # each packet may change the plan
    ask_at: float = NEVER  # when to ask again, traffic or none


class Belief(NamedTuple):
    """What a learner thinks at present, for people to read."""

    experts: list[tuple[str, float]]  # label and weight
    alpha: float
    hold_s: float
    requested_polling_ms: float
    expects: str | None = None  # the packets that it wakes for, in plain words
