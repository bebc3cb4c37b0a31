"""Guess when packets reached the access point, so that another setting can be played on them."""

from collections import deque
from dataclasses import dataclass, field

from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.radio.hardware import FETCH_S
from wifiadapt.radio.types import NEVER, Observation, Packet

# Its multiples spread evenly over 0 to 1, so a few guesses average out as many random ones would.
_GOLDEN_RATIO = 0.618034
_SIZES = 64
# A rhythm is looked for between a packet and each of so many before it of the same size.
_PARTNERS = 4
# A rhythm is believed after the first of these many packets, and follows about the second.
_SURE_BEATS, _REMEMBERED_BEATS = 6, 100


@dataclass(slots=True)
class _Rhythm:
    """A straight line through the times of packets, by recursive least squares."""

    due: float
    period_s: float
    beats: int = 2

    def leeway_s(self, polling_s: float) -> float:
        """A half of a polling time for the packet's own wait, and more while the line is unsure."""
        return FETCH_S + polling_s * (0.5 + 3 / self.beats)

    def learn(self, time: float) -> float:
        """Returns where the line puts this packet."""
        error_s = time - self.due
        n = self.beats = min(self.beats + 1, _REMEMBERED_BEATS)
        fitted = self.due + error_s * 2 * (2 * n - 1) / (n * (n + 1))
        self.period_s += error_s * 6 / (n * (n + 1))
        self.due = fitted + self.period_s
        return fitted


@dataclass(slots=True)
class _OneSize:
    latest: deque[float] = field(default_factory=lambda: deque(maxlen=_PARTNERS))
    rhythms: list[_Rhythm] = field(default_factory=list)


class Arrivals:
    """Polls round the times of a punctual sender, and a guess at each wait would scatter them more.

    A learner that was played those times would take the sender for an unpunctual one, and stay
    awake for it much longer than it really would. So such packets are put back on their rhythm.
    """

    def __init__(self) -> None:
        self._by_size: Recent[int, _OneSize] = Recent(_SIZES)
        self._share = self._waited_s = 0.0
        self._fetched_by = -NEVER

    def of(self, observation: Observation, polling_s: float) -> list[Packet]:
        arrivals, waits = [], observation.waits
        for time, inbound, size in observation.packets:
            if time >= self._fetched_by:
                # What follows closely was buffered with this packet, or answers it.
                self._fetched_by, self._waited_s = time + FETCH_S, 0
                if inbound:
                    self._waited_s = self._guess_s(time, size, waits.get(time, 0), polling_s)
            arrivals.append((time - self._waited_s, inbound, size))
        return arrivals

    def _guess_s(self, time: float, size: int, longest_s: float, polling_s: float) -> float:
        """How long a packet waited, which was no longer than `longest_s`."""
        alike, middle = self._by_size.use(size, _OneSize), time - longest_s / 2
        rhythms = [each for each in alike.rhythms if middle < each.due + each.leeway_s(polling_s)]
        fitting = [each for each in rhythms if middle > each.due - each.leeway_s(polling_s)]
        best = max(fitting, key=lambda each: each.beats, default=None)
        fitted = best.learn(middle) if best else middle
        alike.rhythms = sorted(rhythms, key=lambda each: -each.beats)[: _PARTNERS**2]
        if best and best.beats >= _SURE_BEATS:
            return min(max(time - fitted, 0), longest_s)
        alike.rhythms += [_Rhythm(2 * middle - each, middle - each) for each in alike.latest]
        alike.latest.append(middle)
        # Always half would tie every arrival to one phase of a model's beacons.
        self._share = (self._share + _GOLDEN_RATIO) % 1
        return self._share * longest_s
