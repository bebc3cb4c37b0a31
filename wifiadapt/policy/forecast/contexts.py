"""How silences have ended after bursts like the latest."""

import math
from bisect import bisect_left
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.policy.forecast.slots import Slots

# The forecasters, in the order of their rows.
FORECASTERS = ("lately", "like burst", "same burst")
# How many rounds each sum of outcomes remembers at the default γ. The first is for all bursts that
# began in one direction, which a new context starts from. The others are the forecasters', in their
# order.
_MEMORIES = (200, 15, 60, 60)
# What is assumed before any evidence counts as this many rounds.
_PRIOR_ROUNDS = 5
# The most sums that are kept for kinds and endings of bursts: a few hundred kilobytes.
_CONTEXTS = 512
# Limits in bytes between four classes of packet: bare acknowledgements; keystrokes and requests;
# other messages; full packets.
_SIZE_CLASSES = (70, 200, 1000)

# Of a burst: whether it began inbound, its kind, and its exact ending.
Context = tuple[bool, Hashable, Hashable]


def context_of(began_inbound: bool, packets: int, before: int, last: int) -> Context:
    """The context of a burst of so many packets.

    `before` and `last` are the sizes of its last two packets, negative if they were sent.
    """
    sizes = bisect_left(_SIZE_CLASSES, abs(before)), bisect_left(_SIZE_CLASSES, abs(last))
    # Lengths of 1, up to 3, up to 7, and more.
    kind = began_inbound, min(packets.bit_length(), 4), before > 0, last > 0, sizes
    # The ending includes the count of packets, which tells a bare exchange from one that has a
    # request mixed into it.
    return began_inbound, kind, (before, last, min(packets, 4))


class Contexts:
    """Decayed sums of the outcomes of silences (see `slots`), for each context.

    `patience` is 1 up to the default γ, and grows with it. Each memory is that many times as long,
    and a parent's outcomes count for its square root times as many rounds.
    """

    def __init__(self, slots: Slots, fitted: Fitted) -> None:
        self._shrink_rounds = fitted.shrink_rounds
        hazards = fitted.hazard_after_outbound, fitted.hazard_after_inbound
        self._by_beginner = [slots.usual_outcome(hazard) * _PRIOR_ROUNDS for hazard in hazards]
        self._unseen = np.zeros_like(self._by_beginner[0])
        self._lately = self._unseen.copy()
        self._by_burst: Recent[Hashable, Floats] = Recent(_CONTEXTS)
        self._forecasts = np.array([self._unseen for _ in FORECASTERS])

    def forget_bursts(self) -> None:
        self._by_burst.clear()

    def forecasts(self, context: Context, patience: float) -> Floats:
        """A row for each forecaster: its own outcomes, and a few rounds like its parent's.

        The parent of "same burst" is "like burst". That of the others is all bursts that began in
        the same direction.
        """
        began_inbound, kind, ending = context
        rounds = self._shrink_rounds * math.sqrt(patience)
        # The rows are written in place, since making arrays would be most of a round's work.
        rows = self._forecasts
        lately, like, same = rows[0], rows[1], rows[2]
        parent = self._by_beginner[began_inbound]
        np.multiply(parent, rounds / parent.item(-1), like)
        np.add(like, self._lately, lately)
        like += self._by_burst.get(kind, self._unseen)
        np.multiply(like, rounds / like.item(-1), same)
        same += self._by_burst.get(ending, self._unseen)
        return rows

    def learn(self, context: Context, outcome: Floats, patience: float) -> None:
        began_inbound, kind, ending = context
        use, new = self._by_burst.use, self._unseen.copy
        levels = self._by_beginner[began_inbound], self._lately, use(kind, new), use(ending, new)
        for sums, kept in zip(levels, _shares_kept(patience), strict=True):
            sums *= kept
            sums += outcome


@lru_cache(maxsize=4)
def _shares_kept(patience: float) -> list[Floats]:
    """The share of each sum that survives a round.

    They are arrays, since numpy is slow to take in a plain number.
    """
    return [np.array(1 - 1 / (rounds * patience)) for rounds in _MEMORIES]
