"""Notice a radio that loses broadcasts when it dozes, which cuts a machine off from ARP and mDNS.

Now and then the group frames of a few seconds in a row are counted, and the radio is kept awake for
one of those seconds, drawn by lot. If dozing loses nothing, that second is like any other, however
the LAN's chatter comes. So each trial is a fair bet, and chance hardly ever wins many.
"""

import math
import random

from wifiadapt.radio.types import NEVER, Interval, Observation

_SLOTS = 8
_SLOT_S = 1.0
# A trial costs about 1.4 s of awake radio.
_EVERY_S = 500.0
_EVERY_S_IN_DOUBT = 10.0
# A short stay on a network is spared them all.
_FIRST_AFTER_S = 300.0
# On a new network they are frequent for so many, and so many more for each frame that they hear,
# until the bets have lost so many nats.
_FIRST_TRIALS, _TRIALS_PER_FRAME, _CLEARED = 6, 3, -4.5
# The odds that each frame gives for a radio that loses four in five. A burst counts as two frames.
_ODDS, _MOST_COUNTED = 4, 2
# In nats. A sound radio gets there in less than one of 100,000 trials.
_DEAF = 11.5
# Recent trials also give a rough share of the frames that dozing keeps. It only sets their pace,
# and says when a radio is sound.
_KEPT, _DOUBTFUL_SHARE, _SOUND_SHARE, _ENOUGH_FRAMES = 0.98, 0.55, 0.75, 10
# With no group frame for this long there is nothing to count, and a silent link is left in peace.
_QUIET_S = 3600.0
_LATE_S = 0.1


class BroadcastCheck:
    """Of one network. `due` is when it must next observe."""

    def __init__(self, seed: float) -> None:
        self._dice = random.Random(seed)
        self.start_over()

    def start_over(self) -> None:
        self.hears: bool | None = None
        self._winnings = self._suspicion = 0.0  # the second never falls below nothing
        self._awake = self._dozing = 0.0  # frames heard, in as many seconds of each
        self._trials = self._awake_slot = 0
        self._heard_at = -NEVER
        self.interrupt()

    def interrupt(self) -> None:
        self.due = NEVER
        self.window: Interval | None = None  # in which the radio must be awake
        self._counts: list[int] = []

    def observe(self, observation: Observation, polling_s: float) -> None:
        now, counts = observation.now, self._counts
        if observation.group_frames > 0:
            self._heard_at = now
        if counts:
            counts[-1] += observation.group_frames
        spoiled = now > self.due + _LATE_S or (observation.overflowed and bool(counts))
        if now < self.due < NEVER and not spoiled:
            return
        if self.window is None or spoiled:
            self._arrange(now, polling_s)
        elif len(counts) < _SLOTS:
            counts.append(0)
            self.due += _SLOT_S
        else:
            self._weigh()
            self._arrange(now, polling_s)

    def _arrange(self, now: float, polling_s: float) -> None:
        self.interrupt()
        if now - self._heard_at > _QUIET_S:
            return
        in_doubt = self._in_doubt()
        self.due = now + self._dice.uniform(0.5, 1.5) * (
            _EVERY_S_IN_DOUBT if in_doubt else _EVERY_S
        )
        self.due += _FIRST_AFTER_S * (not self._trials)
        self._awake_slot = self._dice.randrange(_SLOTS)
        start = self.due + self._awake_slot * _SLOT_S
        # Early, so that what the access point held back for us falls into the second before.
        self.window = start - polling_s, start + _SLOT_S

    def _weigh(self) -> None:
        counts = [min(max(count, 0), _MOST_COUNTED) for count in self._counts]
        awake = counts[self._awake_slot]
        nats = math.log(_ODDS**awake * _SLOTS / sum(_ODDS**count for count in counts))
        self._trials += 1
        self._winnings += nats
        self._suspicion = max(self._suspicion + nats, 0)
        self._awake = _KEPT * self._awake + awake
        self._dozing = _KEPT * self._dozing + (sum(counts) - awake) / (_SLOTS - 1)
        if self._suspicion > _DEAF:
            self.hears = False
        elif self._awake >= _ENOUGH_FRAMES and self._dozing > _SOUND_SHARE * self._awake:
            self.hears = True
        elif self._in_doubt():
            self.hears = None

    def _in_doubt(self) -> bool:
        # Less a little, so that one lucky frame on a quiet LAN is soon forgotten.
        scant = self._dozing < _DOUBTFUL_SHARE * self._awake - 0.3
        new = self._trials < _FIRST_TRIALS + _TRIALS_PER_FRAME * self._awake
        new &= self._winnings > _CLEARED and not self.hears
        return new or scant or self._suspicion > _DEAF / 8
