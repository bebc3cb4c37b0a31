"""A modelled radio that gets a station's traffic as it comes, under some other policy."""

from collections.abc import Sequence

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Packet
from wifiadapt.replay.contender import Contender
from wifiadapt.replay.simulation import Event, Simulation

# The socket tells no flows apart, so what is sent this soon after a packet is taken for its reply.
_REPLY_S = 0.05
_INBOUND_FLOW, _OTHER_FLOW = 0, 1


class Shadow:
    """One modelled radio. Its clock is the station's time connected since the shadow was made."""

    def __init__(self, contender: Contender, radio: Radio) -> None:
        self._simulation = Simulation(contender, radio)
        self._played_to = self._clock = self._awake_s = self._waiting_s = 0.0
        self._heard_at = -NEVER

    def advance(
        self, seconds: float, arrivals: Sequence[Packet], seen_s: float
    ) -> tuple[float, float]:
        """Let some seconds pass, and return the time awake and the waiting that they add.

        The times of `arrivals` count from the start of those seconds. Packets that came after
        `seen_s` have not been read yet, so the model is not played beyond that.
        """
        start, self._clock = self._clock, self._clock + seconds
        events: list[Event] = []
        for time, inbound, size in arrivals:
            self._played_to = min(max(start + time, self._played_to), self._clock)
            if inbound:
                self._heard_at = start + time
            flow = _INBOUND_FLOW if start + time - self._heard_at < _REPLY_S else _OTHER_FLOW
            events.append((self._played_to, inbound, size, True, flow))
        self._simulation.play(events)
        self._played_to = min(max(start + seen_s, self._played_to), self._clock)
        self._simulation.run_until(self._played_to)

        model, before = self._simulation.model, (self._awake_s, self._waiting_s)
        self._awake_s = max(self._clock - model.dozed_s(self._clock), self._awake_s)
        self._waiting_s = model.waiting_s
        return self._awake_s - before[0], self._waiting_s - before[1]
