"""How silences have ended after bursts like the latest."""

import math
from bisect import bisect_left
from collections.abc import Hashable

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.recent import Recent
from wifiadapt.policy.forecast.slots import Slots

# The forecasts, in the order of their rows.
LEVELS = ("who began", "lately", "like burst", "same burst")
# The rounds that each level remembers at the default γ.
_MEMORIES = (200, 15, 60, 60)
# The prior counts as this many rounds, and fades so that it cannot outvote the rare long silences.
_PRIOR_ROUNDS = 5
_PRIOR_MEMORY = 50
# A few hundred kilobytes.
_CONTEXTS = 512
# Bare acknowledgements; keys and requests; other messages; full packets.
_SIZE_CLASSES = (70, 200, 1000)

# Of a burst: whether it began inbound, its kind, and its exact ending.
Context = tuple[bool, Hashable, Hashable]


def context_of(began_inbound: bool, packets: int, before: int, last: int) -> Context:
    """`before` and `last` are the sizes of its last two packets, negative if they were sent."""
    sizes = bisect_left(_SIZE_CLASSES, abs(before)), bisect_left(_SIZE_CLASSES, abs(last))
    # Lengths of 1, up to 3, up to 7, and more.
    kind = began_inbound, min(packets.bit_length(), 4), before > 0, last > 0, sizes
    # The count tells an exchange from one that has a request mixed into it.
    return began_inbound, kind, (before, last, min(packets, 4))


class Contexts:
    """Decayed sums of outcomes, for each level and each context.

    `patience` stretches each memory, and by its root the evidence that it takes to leave a prior.
    """

    def __init__(self, slots: Slots, fitted: Fitted) -> None:
        self._shrink_rounds = fitted.shrink_rounds
        hazards = fitted.hazard_after_outbound, fitted.hazard_after_inbound
        self._priors = [slots.usual_outcome(hazard) * _PRIOR_ROUNDS for hazard in hazards]
        self._by_beginner, self._lately = [self._empty(), self._empty()], self._empty()
        self._by_burst: Recent[Hashable, Floats] = Recent(_CONTEXTS)
        self._forecasts = np.array([self._empty() for _ in LEVELS])

    def forget_bursts(self) -> None:
        self._by_burst.clear()

    def forecasts(self, context: Context, patience: float) -> Floats:
        """A sum of outcomes for each level, filled out with a few rounds like its parent's."""
        began_inbound, kind, ending = context
        rows, rounds = self._forecasts, self._shrink_rounds * math.sqrt(patience)
        rows[0] = pooled = self._by_beginner[began_inbound] + self._priors[began_inbound]
        pooled *= rounds / pooled.item(-1)
        rows[1] = pooled + self._lately
        if (sums := self._by_burst.get(kind)) is not None:
            pooled += sums
        rows[2] = pooled
        pooled *= rounds / pooled.item(-1)
        if (sums := self._by_burst.get(ending)) is not None:
            pooled += sums
        rows[3] = pooled
        return rows

    def learn(self, context: Context, outcome: Floats, patience: float) -> None:
        began_inbound, *keys = context
        self._priors[began_inbound] *= 1 - 1 / (_PRIOR_MEMORY * math.sqrt(patience))
        levels = [self._by_beginner[began_inbound], self._lately]
        levels += [self._by_burst.use(key, self._empty) for key in keys]
        for sums, rounds in zip(levels, _MEMORIES, strict=True):
            sums *= 1 - 1 / (rounds * patience)
            sums += outcome

    def _empty(self) -> Floats:
        return np.zeros(len(self._priors[0]))
