"""A modelled radio that gets a station's traffic as it comes, under some other policy."""

from collections.abc import Sequence

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Packet
from wifiadapt.replay.simulation import Contender, Event, Simulation, Steered

# The socket tells no flows apart, so what is sent this soon after a packet is taken for its reply.
_REPLY_S = 0.05
_INBOUND_FLOW, _OTHER_FLOW = 0, 1


class Shadow:
    """Takes the service's times. Its own clock starts at 0, and stops while there is no link."""

    def __init__(self, contender: Contender, radio: Radio, now: float) -> None:
        self._contender = contender
        self._simulation = Simulation(contender, radio)
        self._origin, self._played_to = now, 0.0
        self._heard_at = -NEVER

    def play(self, arrivals: Sequence[Packet], radio: Radio) -> None:
        model = self._simulation.model
        if radio is not model.radio:
            model.apply(radio, model.setting, self._played_to)
            if isinstance(self._contender, Steered):
                self._contender.radio = radio
        events: list[Event] = []
        origin, latest = self._origin, self._played_to
        for time, inbound, size in arrivals:
            if time - origin > latest:
                latest = time - origin
            if inbound:
                self._heard_at = time
            flow = _INBOUND_FLOW if time - self._heard_at < _REPLY_S else _OTHER_FLOW
            events.append((latest, inbound, size, True, flow))
        self._played_to = latest
        self._simulation.play(events)

    def catch_up(self, now: float, unlinked_s: float) -> None:
        """Play the silence until now, less its end, in which there was no link."""
        self._origin += unlinked_s
        self._played_to = max(self._played_to, now - self._origin)
        # An empty broadcast moves the clock, and wakes nothing.
        self._simulation.play([(self._played_to, False, 0, False, _OTHER_FLOW)])

    def awake_and_waiting_s(self, now: float) -> tuple[float, float]:
        model, time = self._simulation.model, max(self._played_to, now - self._origin)
        return time - model.dozed_s(time), model.waiting_s
