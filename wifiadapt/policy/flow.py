"""Notice sustained traffic, through which the service may switch power save off and sleep."""

from wifiadapt.policy.types import NEVER, Observation

# Twice what OpenSSH sends to disguise typing. Its owner may be typing `iw ... power_save off`,
# which the kernel would drop unseen while we had the switch off.
HEAVY_BYTES_PER_S = 32_000
SUSTAINED_AFTER_S = 3.0
_STRETCH_S = 0.5
_LONGEST_GAP_S = 0.3
# Sustained traffic is looked at after this share of its length so far.
_LOOK_SHARE = 0.1
_RAREST_LOOK_S = 2.0


class Flow:
    """Judges one stretch of time after another."""

    def __init__(self) -> None:
        self.sustained = False
        self.last_packet = -NEVER
        self._heavy_since = self._stretch_from = -NEVER
        self._bytes = 0.0

    def observe(self, observation: Observation) -> None:
        now, packets = observation.now, observation.packets
        if packets:
            self.last_packet = packets[-1][0]
            self._bytes += NEVER if observation.overflowed else sum([each[2] for each in packets])
        if now - self._stretch_from < _STRETCH_S:
            return
        heavy = self._bytes > HEAVY_BYTES_PER_S * (now - self._stretch_from)
        if not heavy or now - self.last_packet > _LONGEST_GAP_S:
            self._heavy_since = now
        self.sustained = now - self._heavy_since >= SUSTAINED_AFTER_S
        self._stretch_from, self._bytes = now, 0

    def look_s(self, now: float) -> float:
        return min(_STRETCH_S + _LOOK_SHARE * (now - self._heavy_since), _RAREST_LOOK_S)
