"""Stop dozing on a network where dozing seems to drop the link, or loses broadcasts."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import FiniteFloat

from wifiadapt.radio.types import Ending, Link

DAY_S = 86_400
FORGIVEN_AFTER_S = 7 * DAY_S
# A link that is back on the same access point within this long has dropped. Whoever walks out of
# range comes back later, or to another access point.
REJOIN_WITHIN_S = 120.0
# A deliberate reassociation needs no scan, so it is back sooner than this.
REJOIN_AFTER_S = 0.5


class _Rule(NamedTuple):
    drops: int
    within_s: float
    first_backoff_s: float
    longest_backoff_s: float


_FREQUENT = _Rule(3, 3600, 600, DAY_S)
# For rarer drops after which the same access point takes us straight back. The rate is above that
# of a router that restarts each night. The back-off is long, since a short one would end before the
# next drop.
_SLOW = _Rule(5, 3 * DAY_S, DAY_S, 7 * DAY_S)


@dataclass
class Breaker:
    """One network's record of drops, and the back-off for which the radio must stay awake."""

    drops: list[FiniteFloat] = field(default_factory=list)
    backoff_s: FiniteFloat = 0
    awake_until: FiniteFloat = 0
    rejoins: list[FiniteFloat] = field(default_factory=list)  # drops with the access point in reach
    deaf: bool = False  # the back-off is for lost broadcasts

    def note_drop(self, now: float) -> None:
        """Count a link that was lost while we let the radio doze."""
        self.drops = self._count(_FREQUENT, self.drops, now)

    def note_rejoin(self, now: float) -> None:
        """Count such a drop again, now that the same access point has taken us straight back."""
        if now < self.awake_until:  # the drops were frequent, and that rule has dealt with them
            self.rejoins = []
        else:
            self.rejoins = self._count(_SLOW, self.rejoins, now)

    def note_deafness(self, now: float) -> None:
        """Dozing loses broadcasts. Back off for long, as each try may cut the machine off."""
        self._back_off(_SLOW, now, deaf=True)

    def last_trouble(self) -> float:
        return max([*self.drops, *self.rejoins, self.awake_until if self.backoff_s else -math.inf])

    def shifted(self, seconds: float) -> "Breaker":
        """The same record on a clock that is ahead by so many seconds."""
        drops, rejoins = ([time + seconds for time in each] for each in (self.drops, self.rejoins))
        return Breaker(drops, self.backoff_s, self.awake_until + seconds, rejoins, self.deaf)

    def _count(self, rule: _Rule, earlier: list[float], now: float) -> list[float]:
        times = [time for time in earlier if now - time < rule.within_s] + [now]
        if len(times) < rule.drops:
            return times
        self._back_off(rule, now, deaf=False)
        return []

    def _back_off(self, rule: _Rule, now: float, deaf: bool) -> None:
        if now - self.awake_until > FORGIVEN_AFTER_S:
            self.backoff_s = 0
        self.backoff_s = min(max(2 * self.backoff_s, rule.first_backoff_s), rule.longest_backoff_s)
        self.awake_until, self.deaf = now + self.backoff_s, deaf


class LostLink(NamedTuple):
    """A link that ended by no known intent. How soon and where it returns shows if it dropped."""

    link: Link
    ending: Ending
    time: float
    dozed: bool  # the radio had lately dozed, and we had let it

    def rejoined(self, link: Link, now: float) -> bool:
        soonest_s = REJOIN_AFTER_S if self.ending is Ending.UNEXPLAINED else 0
        same = (link.ssid, link.bssid) == (self.link.ssid, self.link.bssid)
        return same and soonest_s <= now - self.time <= REJOIN_WITHIN_S
