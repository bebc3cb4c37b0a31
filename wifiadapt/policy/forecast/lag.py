"""A time from one packet to another that repeats, and the appointment that it leads to."""

from dataclasses import dataclass, field
from typing import NamedTuple

# A lag follows about this many of its latest samples.
_SAMPLES = 10
# An appointment whose packet is less likely than this may have met one by luck.
SURE_CHANCE = 0.6


@dataclass(slots=True, eq=False)
class Lag:
    mean_s: float
    spread_s: float  # the mean deviation
    samples: int = field(default=1, kw_only=True)

    def learn(self, error_s: float) -> None:
        self.samples += 1
        step = 1 / min(self.samples, _SAMPLES)
        self.mean_s += step * error_s
        self.spread_s += step * (abs(error_s) - self.spread_s)


class Appointment(NamedTuple):
    start: float
    end: float
    chance: float  # that the packet comes
    lag_s: float
