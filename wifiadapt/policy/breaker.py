"""Stop dozing on a network where dozing seems to drop the link."""

import math
from dataclasses import dataclass, field

DROPS_TO_TRIP = 3
DROP_WINDOW_S = 3600
FIRST_BACKOFF_S = 600
LONGEST_BACKOFF_S = 86_400
FORGIVEN_AFTER_S = 7 * 86_400


@dataclass
class Breaker:
    """The record of one network."""

    drops: list[float] = field(default_factory=list)
    backoff_s: float = 0
    awake_until: float = 0

    def note_drop(self, now: float) -> None:
        """Count a link that was lost while the radio dozed."""
        self.drops = [time for time in self.drops if now - time < DROP_WINDOW_S] + [now]
        if len(self.drops) < DROPS_TO_TRIP:
            return
        if now - self.awake_until > FORGIVEN_AFTER_S:
            self.backoff_s = 0
        self.backoff_s = min(max(2 * self.backoff_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)
        self.awake_until = now + self.backoff_s
        self.drops = []

    def last_trouble(self) -> float:
        return max([*self.drops, self.awake_until if self.backoff_s else -math.inf])

    def shifted(self, seconds: float) -> "Breaker":
        """The same record on a clock that is ahead by so many seconds."""
        return Breaker(
            [time + seconds for time in self.drops], self.backoff_s, self.awake_until + seconds
        )
