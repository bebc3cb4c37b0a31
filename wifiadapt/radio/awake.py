"""When a radio is awake. The core, its totals, the model and the pictures all ask this."""

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Setting

# A packet that comes just as the timer ends finds the radio awake, whichever way floats round.
ROUNDING_S = 1e-6


class Wakefulness:
    """A radio is awake while it may not doze, and for its timer after each frame either way."""

    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        self._take(radio, setting)
        self.stirred_at = now
        self.dozes_at = now + self.timer_s
        self.dozed_from = self.woke_at = -NEVER  # the latest doze that has ended
        self._dozed_s = 0.0

    def copy(self) -> "Wakefulness":
        # Field by field: vars() and copy.copy() would slow each later use of this object.
        twin = object.__new__(Wakefulness)
        twin.radio, twin.setting, twin.timer_s = self.radio, self.setting, self.timer_s
        twin.stirred_at, twin.dozes_at = self.stirred_at, self.dozes_at
        twin.dozed_from, twin.woke_at, twin._dozed_s = self.dozed_from, self.woke_at, self._dozed_s
        return twin

    def dozing(self, time: float) -> bool:
        return time > self.dozes_at + ROUNDING_S

    def dozed_s(self, time: float) -> float:
        """The total time dozing, if nothing stirs the radio before then."""
        return self._dozed_s + max(time - self.dozes_at, 0)

    def stir(self, time: float) -> None:
        """A frame is sent or received."""
        if time > self.dozes_at:
            self._count_doze(time)
        if time > self.stirred_at:
            self.stirred_at = time
            self.dozes_at = time + self.timer_s

    def apply(self, radio: Radio, setting: Setting, time: float) -> None:
        """A new timer acts at once but wakes nothing. A toggle starts the timer again."""
        toggled = setting.dozes != self.setting.dozes
        dozing = self.dozing(time)
        if dozing:
            self._count_doze(time)
        self._take(radio, setting)
        if toggled:
            self.stirred_at = time
        if dozing and not toggled:
            # Just before now, so that a packet at this instant still meets a dozing radio.
            self.dozes_at = time - 2 * ROUNDING_S
        else:
            self.dozes_at = max(time, self.stirred_at + self.timer_s)

    def _take(self, radio: Radio, setting: Setting) -> None:
        self.radio, self.setting = radio, setting
        self.timer_s = radio.timer_s_at(setting.timer_ms) if setting.dozes else NEVER

    def _count_doze(self, until: float) -> None:
        self._dozed_s += until - self.dozes_at
        self.dozed_from, self.woke_at, self.dozes_at = self.dozes_at, until, until
