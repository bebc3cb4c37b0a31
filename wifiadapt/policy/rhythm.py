"""Notice inbound traffic that comes after the same long silence, such as a probe or keepalive."""

from collections import deque
from itertools import combinations

# Shorter silences are a matter for holds, and waking in each would use up the toggles.
SHORTEST_PERIOD_S = 3.0
# Beyond this, one wait is too rare to matter, and a silent link should be left in peace.
LONGEST_PERIOD_S = 130.0
# Three, so that one stray packet does not break the rhythm.
REMEMBERED = 3


class Rhythm:
    """Expects a silence to end as two of the last three long ones did."""

    def __init__(self) -> None:
        self._silences: deque[float | None] = deque(maxlen=REMEMBERED)
        self.period_s: float | None = None

    def note(self, silence_s: float, inbound: bool, slack_s: float) -> bool:
        """Returns whether this silence ended when expected, give or take the slack."""
        expected = self.period_s is not None and abs(silence_s - self.period_s) <= slack_s
        if silence_s > SHORTEST_PERIOD_S:
            usable = inbound and silence_s < LONGEST_PERIOD_S
            self._silences.appendleft(silence_s if usable else None)
            pairs = combinations([each for each in self._silences if each], 2)
            repeated = (later for later, earlier in pairs if abs(later - earlier) <= slack_s)
            self.period_s = next(repeated, None)
        return expected
