"""Running totals for the last hour and day."""

from collections import deque
from dataclasses import dataclass, fields

from wifiadapt.policy.types import Observation

_MINUTES_PER_DAY = 1440


@dataclass(slots=True)
class Tally:
    seconds: float = 0  # connected
    awake_s: float = 0
    toggles: int = 0
    drops: int = 0
    outside_changes: int = 0


class Totals:
    """One tally for each minute of the last day."""

    def __init__(self, now: float) -> None:
        self._minutes: deque[tuple[float, Tally]] = deque(maxlen=_MINUTES_PER_DAY)
        self._counted_to = now
        self._dozes_at = now

    def at(self, now: float) -> Tally:
        """The tally to add to."""
        minute = now // 60
        if not self._minutes or self._minutes[-1][0] != minute:
            self._minutes.append((minute, Tally()))
        return self._minutes[-1][1]

    def pass_time(self, observation: Observation, power_save: bool, timer_s: float) -> None:
        """Estimate the time awake since the last call, from the packets and the radio's timer."""
        start, now = self._counted_to, observation.now
        dozing_s = 0.0
        if power_save and not observation.overflowed:
            dozes_at = max(self._dozes_at, start)
            for time, _, _ in observation.packets:
                dozing_s += max(time - dozes_at, 0)
                dozes_at = time + timer_s
            dozing_s += max(now - dozes_at, 0)
        else:
            dozes_at = now + timer_s
        self._counted_to, self._dozes_at = now, dozes_at
        tally = self.at(now)
        tally.seconds += now - start
        tally.awake_s += max(now - start - dozing_s, 0)

    def skip_time(self, now: float) -> None:
        """Leave out the time since the last call: there was no link."""
        self._counted_to = now

    def since(self, start: float) -> dict[str, float]:
        tallies = [tally for minute, tally in self._minutes if minute >= start // 60]
        return {
            field.name: round(sum(getattr(tally, field.name) for tally in tallies), 3)
            for field in fields(Tally)
        }
