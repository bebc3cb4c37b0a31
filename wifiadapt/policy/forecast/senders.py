"""Inbound packets that come at a regular period, such as probes, polls and heartbeats."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.lag import Appointment, Lag
from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.radio.types import NEVER

# Holds serve anything quicker. Keepalives are commonly up to five minutes apart.
SHORTEST_PERIOD_S = 0.4
LONGEST_PERIOD_S = 320.0
# Packets of unlike sizes are often evenly spaced by chance, unless they are this sparse.
_SHORTEST_MIXED_PERIOD_S = 3.0
# A sender is given up after this many misses in a row, and a new one sooner.
MISSES = 3
_SENDERS = 12
_SIZES = 64
# Enough to find one sender among two others of its size.
_STRAYS = 6
_HEARD = 12
# Packets that are this near to even steps show a sender's period to be a multiple of the true one.
_STEP_SLACK_S, _STEP_SLACK_SHARE = 0.25, 0.05
# How unpunctual a sender may be, in seconds and as a share of its period.
_LOOSEST_S = 0.6
_LOOSEST_SHARE = 0.3
# Linux may round a long sleep up by an eighth, and ping sleeps so once it is answered at once.
_TIMER_ROUNDING = 0.125
# The chance that a fourth packet follows three evenly spaced ones, until that is learned.
_FIRST_TRUST = 0.3
# Chances follow about the last five tries.
_STEP = 0.2
# A cue could hardly foretell a sender's packets better than this.
_RELIABLE = 0.6
_PUNCTUAL_S = 0.1
_LEAST_SPREAD_S = 0.01
_ANY_SIZE = -1


class Bookings(NamedTuple):
    appointments: list[Appointment]
    overdue_at: float  # when the first of them will have missed its turn


@dataclass(slots=True)
class _Strays:
    """The latest packets of one size that belong to no sender."""

    times: list[float] = field(default_factory=list)
    trust: float = _FIRST_TRUST
    heard: deque[float] = field(default_factory=lambda: deque(maxlen=_HEARD))  # claimed ones too


@dataclass(slots=True, eq=False)
class _Sender(Lag):
    size: int
    strays: _Strays
    chance: float  # that waking for its next packet spares a wait
    due: float = 0
    doubt_s: float = 0  # about when its last packet really came
    misses: int = 0  # in a row
    adrift: bool = False  # we were not listening, so its phase may be lost

    @property
    def leeway_s(self) -> float:
        """A packet that is further from `due` is someone else's."""
        return 0.05 + 4 * self.spread_s + self.doubt_s / 2

    def likelihood(self, time: float, doubt_s: float) -> float:
        """Of a packet then, so that a loose sender does not take a punctual one's."""
        scale_s = _LEAST_SPREAD_S + self.spread_s + (self.doubt_s + doubt_s) / 4
        return self.chance * math.exp(-abs(time - self.due) / scale_s) / scale_s

    def judge(self, helped: bool) -> None:
        self.chance += _STEP * (helped - self.chance)
        if self.samples == 1:
            self.strays.trust += _STEP * (helped - self.strays.trust)


class Senders:
    """Three evenly spaced strays make a sender, which then claims the packets that fit it.

    So senders that share a size are found one after another. `doubt_s` is how much earlier a packet
    may have reached the access point.
    """

    def __init__(self) -> None:
        self._senders: list[_Sender] = []
        self._strays: Recent[int, _Strays] = Recent(_SIZES)
        self.next_from = self._next_by = NEVER  # the earliest that one is due, and overdue
        self._bookings = Bookings([], NEVER)
        self._booked_under: Costs | None = None
        self._heard_at = -NEVER  # the latest packet after a silence, and whose it was
        self._claimant: _Sender | None = None

    def bookings(self, costs: Costs) -> Bookings:
        """For the senders that are worth waking for."""
        if costs is not self._booked_under:
            booked, overdue_at = [], NEVER
            for sender in self._senders:
                if half_s := costs.half_window_s(sender, sender.chance):
                    half_s += sender.doubt_s / 2
                    start, end = sender.due - half_s, sender.due + half_s
                    booked.append(Appointment(start, end, sender.chance, sender.mean_s))
                    overdue_at = min(overdue_at, sender.due + sender.leeway_s)
            self._bookings, self._booked_under = Bookings(booked, overdue_at), costs
        return self._bookings

    def pass_time(self, now: float) -> None:
        """Count the turns that were missed before now."""
        while now >= self._next_by:
            for sender in self._senders:
                if now >= sender.due + sender.leeway_s:
                    sender.judge(helped=False)
                    sender.misses += 1
                    sender.due += sender.mean_s
                    sender.spread_s *= 1 + _STEP
            self._keep([s for s in self._senders if s.misses < min(MISSES, s.samples)])

    def skip_to(self, now: float) -> None:
        """We were not listening, so no turn before now was missed."""
        for sender in self._senders:
            if sender.due < now:
                sender.due = now + (sender.due - now) % sender.mean_s
                sender.adrift = True
        self._keep(self._senders)

    def heard_in_burst(self, time: float, size: int) -> None:
        """It shows that its sender lives, but would not have waited."""
        self._claim(time, (size,), 0, ended_silence=False)

    def heard_after_silence(self, time: float, size: int, doubt_s: float) -> bool:
        """Returns whether it came from a sender that can be relied on."""
        sender = self._claim(time, (size, _ANY_SIZE), doubt_s, ended_silence=True)
        came_at = time - doubt_s / 2
        sender = self._reunite(came_at, size, doubt_s) or sender
        self._heard_at, self._claimant = time, sender
        if sender:
            return sender.chance > _RELIABLE and sender.spread_s < _PUNCTUAL_S
        if not self._note_stray(came_at, size, doubt_s):
            self._note_stray(came_at, _ANY_SIZE, doubt_s)
        return False

    def _claim(
        self, time: float, sizes: tuple[int, ...], doubt_s: float, ended_silence: bool
    ) -> _Sender | None:
        self.pass_time(time - doubt_s)
        came_at = time - doubt_s / 2
        alike = [each for each in self._senders if each.size in sizes]
        fitting = [each for each in alike if abs(came_at - each.due) <= each.leeway_s + doubt_s / 2]
        if fitting:
            sender = max(fitting, key=lambda each: each.likelihood(came_at, doubt_s))
            # Among other packets that are this dense, any window would have met one.
            lucky = self._claimant is not sender and time - self._heard_at < 2 * sender.leeway_s
            sender.judge(helped=ended_silence and not lucky)
            # Within the doubt, the time that was expected is the likelier.
            came_at = (came_at + min(max(sender.due, time - doubt_s), time)) / 2
            sender.learn(came_at - sender.due)
        elif ended_silence and (near := _near_miss(alike, came_at, sizes[0])):
            sender, error_s = near
            sender.learn(error_s)
            sender.spread_s = max(sender.spread_s, abs(error_s) / 4)
        elif ended_silence and (adrift := [s for s in alike if s.adrift and s.size == sizes[0]]):
            sender = adrift[0]
        else:
            return None
        sender.due, sender.doubt_s = came_at + sender.mean_s, doubt_s
        sender.misses, sender.adrift = 0, False
        too_loose = sender.spread_s > min(_LOOSEST_S, _LOOSEST_SHARE * sender.mean_s)
        if too_loose or sender.mean_s < SHORTEST_PERIOD_S / 2:
            self._senders.remove(sender)
        self._keep(self._senders)
        return sender

    def _reunite(self, time: float, size: int, doubt_s: float) -> _Sender | None:
        """After a few unpunctual packets, each second or third can pass for a sender of its own."""
        strays = self._strays.use(size, _Strays)
        earlier = list(strays.heard)
        strays.heard.append(time)
        alike = [each for each in self._senders if each.size == size]
        for sender, parts in product(alike, (2, 3, 4)):
            step_s = sender.mean_s / parts
            slack_s = min(_STEP_SLACK_S, _STEP_SLACK_SHARE * step_s)
            if (
                step_s < SHORTEST_PERIOD_S
                or abs(math.remainder(sender.due - time, step_s)) > slack_s
            ):
                continue
            turns = (time - step_s * back for back in (1, 2, 3))
            if all(any(abs(each - turn) <= slack_s for each in earlier) for turn in turns):
                others = [
                    each
                    for each in self._senders
                    if each.size != size
                    or abs(math.remainder(each.mean_s, step_s)) > slack_s
                    or abs(math.remainder(each.due - time, step_s)) > 2 * slack_s
                ]
                chance = max(sender.chance, _RELIABLE)
                whole = _Sender(step_s, slack_s / 4, size, strays, chance, time + step_s, doubt_s)
                whole.samples = 2
                strays.times.clear()
                self._keep([*others, whole])
                return whole
        return None

    def _note_stray(self, time: float, size: int, doubt_s: float) -> bool:
        """Returns whether it makes a sender."""
        strays, mixed = self._strays.use(size, _Strays), size == _ANY_SIZE
        times = strays.times
        shortest_s = _SHORTEST_MIXED_PERIOD_S if mixed else SHORTEST_PERIOD_S
        pair = len(self._senders) < _SENDERS and _evenly_before(time, times, shortest_s, doubt_s)
        if not pair:
            times.insert(bisect_left(times, time), time)
            del times[: -2 if mixed else -_STRAYS]
            return False
        first, second = pair
        times.remove(first)
        times.remove(second)
        period_s = (time - first) / 2
        spread_s = max(1.4 * abs(first + period_s - second), doubt_s / 4, _LEAST_SPREAD_S)
        sender = _Sender(period_s, spread_s, size, strays, strays.trust, time + period_s, doubt_s)
        self._keep([*self._senders, sender])
        return True

    def _keep(self, senders: list[_Sender]) -> None:
        self._senders, self._booked_under = senders, None
        self.next_from = self._next_by = NEVER
        for sender in senders:
            leeway_s = sender.leeway_s
            self.next_from = min(self.next_from, sender.due - leeway_s)
            self._next_by = min(self._next_by, sender.due + leeway_s)


def _near_miss(senders: list[_Sender], time: float, size: int) -> tuple[_Sender, float] | None:
    """A proven sender of this size whose turn has only just gone by, and by how much.

    Were it given up, each second or third of its packets would pass for a sender of its own.
    """
    for sender in senders:
        late_s = time - sender.due + sender.mean_s
        proven = sender.size == size and sender.samples > 1 and sender.misses == 1
        if proven and 0 < late_s < min(_TIMER_ROUNDING * sender.mean_s, _LOOSEST_S):
            return sender, late_s
    return None


def _evenly_before(
    time: float, earlier: list[float], shortest_s: float, doubt_s: float
) -> tuple[float, float] | None:
    """The two earlier times that are most evenly spaced with this one, or else the latest."""
    fits = []
    for index in range(len(earlier) - 1, 0, -1):
        second = earlier[index]
        period_s = time - second
        if shortest_s < period_s < LONGEST_PERIOD_S:
            slack_s = min(_LOOSEST_SHARE / 2 * period_s + doubt_s / 2, _LOOSEST_S)
            first = earlier[bisect_left(earlier, second - period_s - slack_s)]
            if first < second and first < second - period_s + slack_s:
                fits.append(
                    (max(abs(second - period_s - first) - doubt_s, 0), -index, first, second)
                )
    return min(fits)[2:] if fits else None
