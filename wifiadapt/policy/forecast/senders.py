"""Inbound packets that come at a regular period, such as probes, polls and heartbeats."""

import math
from bisect import bisect_left, insort
from dataclasses import dataclass
from typing import NamedTuple

from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.lag import SURE_CHANCE, Appointment, Lag
from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.radio.types import NEVER, Interval

# The periods that are looked for. Holds serve any quicker sender, and keepalives are commonly up to
# five minutes apart.
SHORTEST_PERIOD_S = 0.4
LONGEST_PERIOD_S = 320.0
# Packets of unlike sizes are often evenly spaced by chance, unless they are this sparse.
_SHORTEST_MIXED_PERIOD_S = 3.0
# A sender is given up after this many misses in a row, and a new one sooner.
MISSES = 3
_SENDERS = 12
_SIZES = 64
# The strays that are kept of each size: enough to find one sender among two others of that size.
_STRAYS = 6
# A sender is dropped if its mean deviation exceeds any of: _LOOSEST_S; _LOOSEST_SHARE of its
# period; _LOOSEST_AMONG_OTHERS of the gap between other packets of its size. Beyond the last, those
# packets would often fill its turn by chance.
_LOOSEST_S, _LOOSEST_SHARE, _LOOSEST_AMONG_OTHERS = 0.6, 0.3, 1 / 24
# A packet may be late by this share of its period. Linux may round a long sleep up by an eighth,
# and ping takes such sleeps when its replies come at once.
_TIMER_ROUNDING = 0.125
# The chance that a fourth packet follows three evenly spaced ones.
_FIRST_CHANCE = 0.3
# A sender's chance follows about its last five turns.
_STEP = 0.2
_LEAST_SPREAD_S, _PUNCTUAL_S = 0.01, 0.1
_ANY_SIZE = -1


class Bookings(NamedTuple):
    appointments: list[Appointment]
    overdue_at: float  # when the first of them will have missed its turn


@dataclass(slots=True, eq=False)
class _Sender(Lag):
    size: int
    due: float
    doubt_s: float  # how long its last packet may have waited, which blurs `due`
    chance: float = _FIRST_CHANCE  # that waking for its next packet spares a wait
    misses: int = 0  # in a row
    others: int = 0  # packets that it could have claimed, had they come in its turn

    @property
    def turn(self) -> Interval:
        """When its next packet may come. One at any other time is someone else's.

        The turn stays open for longer after `due` than before, since timers fire late and never
        early. Were a late packet refused, it would start a second sender at twice the period.
        """
        leeway_s = 0.05 + 4 * self.spread_s + self.doubt_s / 2
        late_s = min(_TIMER_ROUNDING * self.mean_s, _LOOSEST_S) * (self.samples > 1)
        return self.due - leeway_s, self.due + max(leeway_s, late_s)

    def likelihood(self, time: float, doubt_s: float) -> float:
        """How likely this sender is to send a packet at that time.

        It falls with the spread, so that a loose sender does not take a punctual one's packet.
        """
        scale_s = _LEAST_SPREAD_S + self.spread_s + (self.doubt_s + doubt_s) / 4
        return self.chance * math.exp(-abs(time - self.due) / scale_s) / scale_s


class Senders:
    """Finds regular senders among the inbound packets, and books appointments for them.

    A stray is a packet that belongs to no sender. Three evenly spaced strays make a sender, which
    then claims the packets that fit it, so senders that share a size are found one after another.
    `doubt_s` is how much earlier than its delivery a packet may have reached the access point.
    """

    def __init__(self) -> None:
        self._senders: list[_Sender] = []
        self._strays: Recent[int, list[float]] = Recent(_SIZES)  # the latest times, by size
        self.next_from = self._next_by = NEVER  # the earliest that a turn opens, and closes
        self._bookings = Bookings([], NEVER)
        self._booked_under: Costs | None = None

    def bookings(self, costs: Costs) -> Bookings:
        """The next appointment of each sender that is worth waking for."""
        if costs is not self._booked_under:
            booked, overdue_at = [], NEVER
            for sender in self._senders:
                if half_s := costs.half_window_s(sender, sender.chance):
                    half_s += sender.doubt_s / 2
                    start, end = sender.due - half_s, sender.due + half_s
                    booked.append(Appointment(start, end, sender.chance, sender.mean_s))
                    overdue_at = min(overdue_at, sender.turn[1])
            self._bookings, self._booked_under = Bookings(booked, overdue_at), costs
        return self._bookings

    def pass_time(self, now: float) -> None:
        """Count the turns that were missed before now."""
        while now >= self._next_by:
            for sender in self._senders:
                if now >= sender.turn[1]:
                    sender.chance *= 1 - _STEP
                    sender.misses += 1
                    sender.due += sender.mean_s
            self._keep([each for each in self._senders if each.misses < min(MISSES, each.samples)])

    def heard_in_burst(self, time: float, size: int) -> None:
        """Take an inbound packet within a burst. Its sender lives, but needed no appointment."""
        self._claim(time, (size,), 0, ended_silence=False)

    def heard_after_silence(self, time: float, size: int, doubt_s: float) -> bool:
        """Returns whether the packet came from a sender that can be relied on."""
        if sender := self._claim(time, (size, _ANY_SIZE), doubt_s, ended_silence=True):
            return sender.chance > SURE_CHANCE and sender.spread_s < _PUNCTUAL_S
        if not self._note_stray(time - doubt_s / 2, size, doubt_s):
            self._note_stray(time - doubt_s / 2, _ANY_SIZE, doubt_s)
        return False

    def _claim(
        self, time: float, sizes: tuple[int, ...], doubt_s: float, ended_silence: bool
    ) -> _Sender | None:
        """Give the packet to the likeliest sender whose turn it is, if there is one."""
        self.pass_time(time - doubt_s)
        fitting = [each for each in self._senders if each.size in sizes and each.turn[0] <= time]
        for each in self._senders:
            each.others += ended_silence and each.size in sizes
        if not fitting:
            return None
        came_at = time - doubt_s / 2
        sender = max(fitting, key=lambda each: each.likelihood(came_at, doubt_s))
        sender.chance += _STEP * (ended_silence - sender.chance)
        # The packet came between `time - doubt_s` and `time`. Go halfway from the middle of that
        # span to its point nearest to when the packet was due.
        came_at = (came_at + min(max(sender.due, time - doubt_s), time)) / 2
        sender.learn(came_at - sender.due)
        sender.due, sender.doubt_s, sender.misses = came_at + sender.mean_s, doubt_s, 0
        sender.others -= ended_silence
        others_gap_s = sender.mean_s * sender.samples / max(sender.others, 1e-9)
        loosest_s = min(_LOOSEST_SHARE * sender.mean_s, _LOOSEST_AMONG_OTHERS * others_gap_s)
        if sender.spread_s > min(loosest_s, _LOOSEST_S) or sender.mean_s < SHORTEST_PERIOD_S / 2:
            self._senders.remove(sender)
        self._keep(self._senders)
        return sender

    def _note_stray(self, time: float, size: int, doubt_s: float) -> bool:
        """Take a packet that no sender claimed. Returns whether it makes one, with two earlier."""
        strays, mixed = self._strays.use(size, list), size == _ANY_SIZE
        shortest_s = _SHORTEST_MIXED_PERIOD_S if mixed else SHORTEST_PERIOD_S
        pair = len(self._senders) < _SENDERS and _evenly_before(time, strays, shortest_s, doubt_s)
        if not pair:
            insort(strays, time)
            del strays[: -2 if mixed else -_STRAYS]
            return False
        first, second = pair
        strays.remove(first)
        strays.remove(second)
        period_s = (time - first) / 2
        spread_s = max(1.4 * abs(first + period_s - second), doubt_s / 4, _LEAST_SPREAD_S)
        self._keep([*self._senders, _Sender(period_s, spread_s, size, time + period_s, doubt_s)])
        return True

    def _keep(self, senders: list[_Sender]) -> None:
        self._senders, self._booked_under = senders, None
        self.next_from = self._next_by = NEVER
        for sender in senders:
            opens, closes = sender.turn
            self.next_from, self._next_by = min(self.next_from, opens), min(self._next_by, closes)


def _evenly_before(
    time: float, earlier: list[float], shortest_s: float, doubt_s: float
) -> tuple[float, float] | None:
    """The two earlier times that are evenly spaced with this one, at the shortest period.

    Each multiple of a sender's period fits too, and would split that sender into several.
    """
    for second in reversed(earlier):
        period_s = time - second
        if shortest_s < period_s < LONGEST_PERIOD_S:
            slack_s = min(_LOOSEST_SHARE / 2 * period_s + doubt_s / 2, _LOOSEST_S)
            first = earlier[bisect_left(earlier, second - period_s - slack_s)]
            if first < second and first < second - period_s + slack_s:
                return first, second
    return None
