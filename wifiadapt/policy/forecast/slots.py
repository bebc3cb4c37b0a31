"""A silence cut into slots, so that its outcome is a vector, and outcomes can be added up.

With n slots, an *outcome* has the shape (2n + 1,). First comes the time that the silence spent in
each slot; then, for each slot, the chance that an inbound packet ended it there; then a 1. In a sum
of outcomes, that last entry counts them. The n + 1 edges of the slots are the possible holds.
"""

import math

import numpy as np

from wifiadapt.learning.forward import Floats
from wifiadapt.radio.hardware import USUAL_TIMER_S
from wifiadapt.radio.prices import FRAME_MARGIN_S

# A shorter gap between two packets is no silence: they are of one burst.
SHORTEST_SILENCE_S = USUAL_TIMER_S
# Past this, a longer silence changes no choice.
LONGEST_SILENCE_S = 3600.0
# A slot is one frame's worth, or this share of the silence so far. Finer ones are lost in the blur.
_WIDTH_SHARE = 0.2
# Silences within 4% of each other share an outcome, so each is worked out only once.
_STEPS_PER_LOG = 24


class Slots:
    """The slots of a silence. The first begins at the shortest hold, and each hold is an edge.

    `timer_s` is the time awake that one frame buys.
    """

    def __init__(self, holds_s: list[float], timer_s: float, blur: float) -> None:
        self.holds_s, self.timer_s, self._blur = holds_s, timer_s, blur
        self.edges_s = _edges(holds_s, timer_s)
        self._edges = np.array(self.edges_s)
        self._outcomes: dict[tuple[int, bool], Floats] = {}

    def usual_outcome(self, hazard: float) -> Floats:
        """The outcome of a silence about which nothing is known.

        Half of such silences are taken to end with an inbound packet.
        """
        lasts = (self._edges / SHORTEST_SILENCE_S) ** (-2 * hazard)
        return self._outcome(lasts, inbound=0.5)

    def outcome(self, silence_s: float, inbound: bool) -> Floats:
        """The outcome of one silence, blurred: a hold that only just covered it may miss the next.

        A silence of length g is taken to outlast a time t with the chance 1 / (1 + (t/g)^(1/blur)).
        """
        silence_s = min(max(silence_s, SHORTEST_SILENCE_S), LONGEST_SILENCE_S)
        key = round(math.log(silence_s) * _STEPS_PER_LOG), inbound
        if key not in self._outcomes:
            silence_s, power = math.exp(key[0] / _STEPS_PER_LOG), 1 / self._blur
            lasts = 1 / (1 + (self._edges / silence_s) ** power)
            # Given that it was a silence at all.
            lasts *= 1 + (SHORTEST_SILENCE_S / silence_s) ** power
            self._outcomes[key] = self._outcome(lasts, inbound)
        return self._outcomes[key]

    def _outcome(self, lasts: Floats, inbound: float) -> Floats:
        """`lasts`, of shape (n + 1,), is the chance that the silence lasts beyond each edge."""
        spent_s = np.diff(self._edges) * np.sqrt(lasts[:-1] * lasts[1:])
        return np.concatenate([spent_s, (lasts[:-1] - lasts[1:]) * inbound, [1]])


def _edges(holds_s: list[float], timer_s: float) -> list[float]:
    edges = holds_s[:1]
    for hold_s in holds_s[1:]:
        while True:
            width_s = max(timer_s - FRAME_MARGIN_S, _WIDTH_SHARE * edges[-1])
            if hold_s - edges[-1] <= 1.5 * width_s:
                break
            edges.append(edges[-1] + width_s)
        edges.append(hold_s)
    while edges[-1] < LONGEST_SILENCE_S:
        edges.append(2 * edges[-1])
    return edges
