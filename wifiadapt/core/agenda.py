"""What is due between two steps of the core. The service and replay both go by this."""

import math
from collections.abc import Sequence

from wifiadapt.radio.prices import FRAME_MARGIN_S
from wifiadapt.radio.types import NEVER, Decision, Train


class Agenda:
    """The frames of the latest decision that are still to be sent, and when to step again.

    Its user wakes at `due`, to step the core if that is `step_at`, and otherwise to send a frame.

    `heeding` means that the next packet ends the trains and calls for a step. `watching` means that
    the user must also wake for that packet. If it is only heeding, `due` is so near that it is
    enough to look for a packet then.
    """

    due: float
    watching: bool

    def __init__(self, decision: Decision, now: float) -> None:
        self.follow(decision, now)

    def follow(self, decision: Decision, now: float) -> None:
        self.step_at, self._after_packet_s = decision.step_at, decision.step_after_packet_s
        self.heeding = self._after_packet_s < NEVER
        self._await(decision.trains, now)

    def packet_came(self, now: float) -> None:
        """Bring the next step forward, and send no frame before it.

        The packet has started the radio's timer again, which lasts until that step.
        """
        latest = now + self._after_packet_s if self.watching else self.due
        self.due = self.step_at = min(self.step_at, latest)
        self.heeding = self.watching = False

    def take_frames(self, until: float) -> Train:
        """Cross off the frame that is due, and those of its train that are due before `until`."""
        (first, gap_s, count), *later = self._trains
        taken = max(min(count, math.ceil((until - first) / gap_s)), 1)
        if taken < count:
            later.insert(0, (first + taken * gap_s, gap_s, count - taken))
        self._await(later, first + (taken - 1) * gap_s if taken > 1 else first)
        return first, gap_s, taken

    def _await(self, trains: Sequence[Train], now: float) -> None:
        self._trains = trains
        self.due = trains[0][0] if trains and trains[0][0] < self.step_at else self.step_at
        self.watching = self.due - now > self._after_packet_s + 1.5 * FRAME_MARGIN_S
