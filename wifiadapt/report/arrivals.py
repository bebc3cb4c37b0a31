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
# A beat is one packet of a rhythm. A rhythm is believed once it has had this many.
_SURE_BEATS = 6
# Until it has had this many, a packet may still be a whole poll away from its line.
_YOUNG_BEATS = 30
# The line is fitted to about this many of the latest, so that it follows a clock that drifts.
_REMEMBERED_BEATS = 100


@dataclass(slots=True, eq=False)
class _Rhythm:
    """A straight line through the times of packets, by recursive least squares."""

    due: float
    period_s: float
    beats: int = 2
    missed: bool = False

    def leeway_s(self, polling_s: float) -> float:
        """A half of a polling time for the packet's own wait, and more while the line is unsure.

        A period near a whole number of polls looks just like that number for some beats, and then
        slips by a whole poll. A young line must outlast that.
        """
        return FETCH_S + polling_s * (0.5 + max(3 / self.beats, 0.55 * (self.beats < _YOUNG_BEATS)))

    def survives(self, time: float, polling_s: float) -> bool:
        """Whether it goes on at this time. A sure rhythm may miss one beat among other traffic."""
        if (
            time > self.due + self.leeway_s(polling_s)
            and self.beats >= _SURE_BEATS
            and not self.missed
        ):
            self.due, self.missed = self.due + self.period_s, True
        return time <= self.due + self.leeway_s(polling_s)

    def learn(self, time: float) -> float:
        """Returns where the line puts this packet."""
        error_s = time - self.due
        n = self.beats = min(self.beats + 1, _REMEMBERED_BEATS)
        fitted = self.due + error_s * 2 * (2 * n - 1) / (n * (n + 1))
        self.period_s += error_s * 6 / (n * (n + 1))
        self.due, self.missed = fitted + self.period_s, False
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
        self._share = self._waited_s = self._longest_s = 0.0
        self._fetched_by = -NEVER

    def of(self, observation: Observation, polling_s: float) -> list[Packet]:
        """The observation's packets, each with the time at which it may have come."""
        arrivals = []
        for time, inbound, size in observation.packets:
            # What follows a packet closely was buffered with it, or answers it.
            if leads := time >= self._fetched_by:
                self._fetched_by = time + FETCH_S
                self._longest_s = observation.waits.get(time, 0) if inbound else 0
                # The guessed share of the longest wait varies. Were it always a half, each arrival
                # would fall at the same phase of a modelled radio's beacons.
                self._share = (self._share + _GOLDEN_RATIO * bool(self._longest_s)) % 1
                self._waited_s = self._share * self._longest_s
            if inbound and (leads or self._longest_s):
                came_at = self._on_rhythm(time - self._longest_s / 2, size, polling_s, leads)
                if came_at is not None:
                    self._waited_s = min(max(time - came_at, 0), self._longest_s)
            arrivals.append((time - self._waited_s, inbound, size))
        return arrivals

    def _on_rhythm(self, time: float, size: int, polling_s: float, leads: bool) -> float | None:
        """Where a sure rhythm puts a packet that came at about this time, if any does."""
        alike = self._by_size.use(size, _OneSize)
        alike.rhythms = [each for each in alike.rhythms if each.survives(time, polling_s)]
        fitting = [each for each in alike.rhythms if time > each.due - each.leeway_s(polling_s)]
        if sure := [each for each in fitting if each.beats >= _SURE_BEATS]:
            return min(sure, key=lambda each: each.due).learn(time)
        if leads:
            for rhythm in fitting:
                rhythm.learn(time)
            alike.rhythms += [_Rhythm(2 * time - each, time - each) for each in alike.latest]
            alike.latest.append(time)
            # One sender also fits each multiple of its period. So of the rhythms that this packet
            # has made sure only the quickest is kept, and all other guesses are dropped.
            if sure := [each for each in fitting if each.beats >= _SURE_BEATS]:
                first = min(sure, key=lambda each: each.period_s)
                alike.rhythms = [
                    each for each in alike.rhythms if each.beats >= _SURE_BEATS and each not in sure
                ]
                alike.rhythms.append(first)
        return None
