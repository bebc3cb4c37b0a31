"""What the core hands out to be read. Status and the report see nothing else of it."""

from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple, Self

from wifiadapt.core.precedence import Chosen, Verdict, Wishes
from wifiadapt.measure.findings import Measured
from wifiadapt.policy.types import Belief
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Link, Means, Setting


@dataclass(slots=True)
class Tally:
    seconds: float = 0  # connected
    awake_s: float = 0
    toggles: int = 0
    frames: int = 0
    drops: int = 0
    outside_changes: int = 0
    waiting_s: float = 0  # with some packet buffered at the access point

    def values(self) -> list[Any]:
        return [getattr(self, name) for name in self.__dataclass_fields__]

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, self.values(), other.values()))

    def since(self, earlier: "Tally") -> "Tally":
        """How far each of a tally's own figures has grown."""
        pairs = zip(self.values(), earlier.values(), strict=False)
        return Tally(*[max(now - before, 0) for now, before in pairs])


class Snapshot(NamedTuple):
    now: float
    link: Link | None
    wishes: Wishes
    chosen: Chosen
    verdict: Verdict
    reason: str  # for what it is doing at this moment
    radio: Radio  # with the driver's own timer
    reported: Setting
    found_on: bool  # the last state of the switch that someone else chose
    wanted: Setting | None  # None while the radio is not ours to set
    means: Means | None  # what keeps it awake, or would while it dozes
    grace_ends: float  # NEVER if the switch is ours to use
    guard_ends: float
    listen_changes: int  # in the last minute
    measured: Measured
    belief: Belief
    tally: Tally  # a copy, since the start
