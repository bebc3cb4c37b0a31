"""Notice a radio that loses broadcasts when it dozes, which cuts a machine off from ARP and mDNS.

Now and then the broadcasts of eight equal slots in a row are counted, and the radio is kept awake
for one of those slots, drawn by lot. If dozing loses nothing, that slot is like any other, however
the LAN's chatter comes. So each such sample is a fair bet, and chance hardly ever wins many.
"""

import math
import random

from wifiadapt.radio.types import NEVER, Interval, Observation

_SLOTS = 8
# A dozing radio gets its broadcasts in a batch at each DTIM. So that each slot has the same number
# of batches, a slot is the fewest whole DTIM periods that last this long.
_SHORTEST_SLOT_S = 1.0
# The mean time between samples, usually and while in doubt. One costs about 1.4 s of awake radio.
_EVERY_S = 500.0
_EVERY_S_IN_DOUBT = 10.0
# The first sample is put off by this much, so that a short stay on a network costs none.
_FIRST_AFTER_S = 300.0
# On a new network, samples are frequent until there have been _FIRST_SAMPLES, and
# _SAMPLES_PER_BROADCAST more for each broadcast heard while awake. That ends sooner if the bets'
# winnings fall to _CLEARED nats.
_FIRST_SAMPLES, _SAMPLES_PER_BROADCAST, _CLEARED = 6, 3, -4.5
# The bet is on a radio that loses four broadcasts in five. Each broadcast in a slot multiplies by
# _ODDS the odds that it was the awake one. At most _MOST_COUNTED count in a slot, since broadcasts
# come in bunches.
_ODDS, _MOST_COUNTED = 4, 2
# The winnings, in nats, that prove a radio deaf. A sound one gets there once in 100,000 samples.
_DEAF = 11.5
# Recent samples also give a rough share of the broadcasts that a dozing radio hears. Its sums keep
# _KEPT of themselves at each sample. Under _DOUBTFUL_SHARE samples are frequent; over _SOUND_SHARE,
# with _ENOUGH_BROADCASTS heard while awake, the radio is sound. The share never proves it deaf.
_KEPT, _DOUBTFUL_SHARE, _SOUND_SHARE, _ENOUGH_BROADCASTS = 0.98, 0.55, 0.75, 10
# With no broadcast for this long there is nothing to count, and a silent link is left in peace.
_QUIET_S = 3600.0
# A step that comes this long after the end of a slot has counted into the wrong one.
_LATE_S = 0.1


class BroadcastCheck:
    """The check on one network. `hears` is its finding, and `due` is when it must next observe."""

    def __init__(self, seed: float) -> None:
        self._dice = random.Random(seed)
        self.hears: bool | None = None
        self._winnings = self._suspicion = 0.0  # in nats; the second never falls below 0
        self._awake = self._dozing = 0.0  # broadcasts heard, in as many slots of each kind
        self._samples = self._awake_slot = 0
        self._heard_at, self._slot_s = -NEVER, _SHORTEST_SLOT_S
        self.interrupt()

    def interrupt(self) -> None:
        """Give up the sample that is planned or under way."""
        self.due = NEVER
        self.window: Interval | None = None  # in which the radio must be awake
        self._counts: list[int] = []

    def observe(self, observation: Observation, dtim_s: float) -> None:
        now, counts = observation.now, self._counts
        if observation.broadcasts:
            self._heard_at = now
        if counts:
            counts[-1] += observation.broadcasts
        if now < self.due < NEVER:
            return
        if self.window is None or now > self.due + _LATE_S:
            self._arrange(now, dtim_s)
        elif len(counts) < _SLOTS:
            counts.append(0)
            self.due += self._slot_s
        else:
            self._weigh()
            self._arrange(now, dtim_s)

    def _arrange(self, now: float, dtim_s: float) -> None:
        self.interrupt()
        if now - self._heard_at > _QUIET_S:
            return
        every_s = _EVERY_S_IN_DOUBT if self._in_doubt() else _EVERY_S
        self.due = now + self._dice.uniform(0.5, 1.5) * every_s
        self.due += _FIRST_AFTER_S * (not self._samples)
        self._slot_s = math.ceil(_SHORTEST_SLOT_S / dtim_s) * dtim_s
        self._awake_slot = self._dice.randrange(_SLOTS)
        start = self.due + self._awake_slot * self._slot_s
        # Early, so that what the access point has buffered falls into the slot before.
        self.window = start - dtim_s, start + self._slot_s

    def _weigh(self) -> None:
        counts = [min(count, _MOST_COUNTED) for count in self._counts]
        awake = counts[self._awake_slot]
        nats = math.log(_ODDS**awake * _SLOTS / sum(_ODDS**count for count in counts))
        self._samples += 1
        self._winnings += nats
        self._suspicion = max(self._suspicion + nats, 0)
        self._awake = _KEPT * self._awake + awake
        self._dozing = _KEPT * self._dozing + (sum(counts) - awake) / (_SLOTS - 1)
        if self._suspicion > _DEAF:
            self.hears = False
        elif self._awake >= _ENOUGH_BROADCASTS and self._dozing > _SOUND_SHARE * self._awake:
            self.hears = True
        elif self._in_doubt():
            self.hears = None

    def _in_doubt(self) -> bool:
        # Less a little, so that one lucky broadcast on a quiet LAN is soon forgotten.
        scant = self._dozing < _DOUBTFUL_SHARE * self._awake - 0.3
        new = self._samples < _FIRST_SAMPLES + _SAMPLES_PER_BROADCAST * self._awake
        new &= self._winnings > _CLEARED and not self.hears
        return new or scant or self._suspicion > _DEAF / 8
