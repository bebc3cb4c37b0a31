"""Running totals for the last hour and day, and since the start."""

from collections import deque
from dataclasses import asdict, dataclass
from operator import add
from typing import Self

from wifiadapt.radio.awake import Wakefulness

_MINUTES_PER_DAY = 1440


@dataclass(slots=True)
class Tally:
    seconds: float = 0  # connected
    awake_s: float = 0
    toggles: int = 0
    frames: int = 0
    drops: int = 0
    outside_changes: int = 0

    def values(self) -> list[float]:
        return [getattr(self, name) for name in self.__dataclass_fields__]

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, self.values(), other.values()))


class Totals:
    """One tally for each minute of the last day."""

    def __init__(self, awake: Wakefulness, now: float) -> None:
        self._awake = awake
        self._minutes = deque([(now // 60, Tally())], maxlen=_MINUTES_PER_DAY)
        self.tally = self._minutes[-1][1]  # the one to add to
        self._earlier = Tally()  # the sum of all before it
        self.minute_ends = (now // 60 + 1) * 60
        self._counted_to, self._dozed_s = now, awake.dozed_s(now)

    def count_to(self, now: float, connected: bool) -> None:
        """Take in the time since the last call, or leave it out if there was no link."""
        if connected:
            seconds, awake_s = self._uncounted(now)
            self.tally.seconds += seconds
            self.tally.awake_s += awake_s
        self._counted_to, self._dozed_s = now, self._awake.dozed_s(now)
        if now >= self.minute_ends:
            self._earlier += self.tally
            self.tally, self.minute_ends = Tally(), (now // 60 + 1) * 60
            self._minutes.append((now // 60, self.tally))

    def since(self, start: float, now: float, connected: bool) -> dict[str, float]:
        totals = asdict(Tally(*self._uncounted(now)) if connected else Tally())
        tallies = [tally for minute, tally in self._minutes if minute >= start // 60]
        return {
            name: round(value + sum(getattr(tally, name) for tally in tallies), 3)
            for name, value in totals.items()
        }

    def ever(self, now: float, connected: bool) -> Tally:
        return self._earlier + self.tally + (Tally(*self._uncounted(now)) if connected else Tally())

    def _uncounted(self, now: float) -> tuple[float, float]:
        seconds = now - self._counted_to
        return seconds, min(max(seconds - self._awake.dozed_s(now) + self._dozed_s, 0), seconds)
