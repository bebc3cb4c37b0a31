"""One station's figures: its own, and those of stock power save and of adapting on its traffic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from wifiadapt.config import Config
from wifiadapt.core.modes import State
from wifiadapt.core.steering import CHECK_DUE_S, Steering
from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.types import Observation, Packet
from wifiadapt.replay.baselines import Stock
from wifiadapt.replay.simulation import Steered
from wifiadapt.report.delays import Delays
from wifiadapt.report.figures import Figures
from wifiadapt.report.shadow import Shadow

COUNT_EVERY_S = 60.0
# Under any radio's timer.
_FLOOD_GAP_S = 0.05
# Of a download, one packet in this long tells as much about time awake as all of them.
_THINNED_GAP_S = 0.002
_MOST_UNPLAYED = 1000
_STEERED = (State.ADAPTING, State.AWAKE)


class Ledger:
    """Hands the figures to `record` about once a minute. `counted` is their sum, and only grows."""

    def __init__(
        self, steering: Steering, record: Callable[[Figures, float], None], now: float
    ) -> None:
        self._steering, self._record = steering, record
        self._delays = Delays()
        self._on = Shadow(Stock(power_save=True), steering.actuator.awake.radio, now)
        self._adapting: Shadow | None = None
        self._paused_under: Config | None = None
        self._stock = False  # the real radio is at stock `on`, so that needs no model
        self._unplayed: list[tuple[Sequence[Packet], Wakefulness]] = []
        self._unplayed_packets = 0
        self.counted = Figures()
        self._read = Figures()  # the readings at the last count
        self._counted_at = self._observed_at = now

    def observe(self, observation: Observation) -> None:
        """Call before the core's step. The models run later, in one go, which costs far less."""
        if observation.packets and self._steering.link:
            packets = self._flood(observation) if observation.overflowed else observation.packets
            self._unplayed.append((packets, self._steering.actuator.awake.copy()))
            self._unplayed_packets += len(packets)
            if self._unplayed_packets > _MOST_UNPLAYED:
                self._play()

    def _play(self) -> None:
        arrivals = []
        for packets, awake in self._unplayed:
            # A learner needs each packet's size.
            arrivals += self._delays.undelay(packets if self._adapting else _thin(packets), awake)
        self._unplayed, self._unplayed_packets = [], 0
        for shadow in filter(None, (self._on, self._adapting)):
            shadow.play(arrivals, self._steering.actuator.awake.radio)

    def follow(self, now: float) -> None:
        """Call after the core's step."""
        steering, self._observed_at = self._steering, now
        stock = steering.verdict.state not in _STEERED and steering.actuator.awake.setting.dozes
        paused_under = steering.orders.config if steering.orders.mode == "pause" else None
        new_pause = paused_under is not self._paused_under and paused_under != self._paused_under
        if new_pause or stock != self._stock or now >= self._counted_at + COUNT_EVERY_S:
            self.count(now)
            self._stock, self._paused_under = stock, paused_under
        if new_pause:
            radio = steering.actuator.awake.radio
            core = Steered(paused_under, radio) if paused_under else None
            self._adapting = Shadow(core, radio, now) if core else None
            self._read.adapt_awake_s = self._read.adapt_waiting_s = 0

    def count(self, now: float) -> None:
        """Call when a link begins too, so that the models skip the time without one."""
        linked_s = self._growth(now).seconds
        for shadow in filter(None, (self._on, self._adapting)):
            shadow.catch_up(now, now - self._counted_at - linked_s)
        figures = self.uncounted(now)
        self._read += self._growth(now)
        self._counted_at = now
        self.counted += figures
        self._record(figures, now)

    def resumed(self) -> None:
        """Call before the core hears of it, or the time before the suspend is left out with it."""
        self._steering.totals.count_to(self._observed_at, self._steering.link is not None)

    def uncounted(self, now: float) -> Figures:
        """The figures since the last count."""
        new = self._growth(now)
        if self._stock:
            new = replace(new, on_awake_s=new.awake_s, on_waiting_s=new.waiting_s)
        if self._adapting:
            return replace(new, paused_s=new.seconds)
        return replace(new, adapt_awake_s=new.awake_s, adapt_waiting_s=new.waiting_s)

    def _growth(self, now: float) -> Figures:
        if self._unplayed:
            self._play()
        totals = self._steering.totals.ever(now, connected=self._steering.link is not None)
        adapting = self._adapting.awake_and_waiting_s(now) if self._adapting else (0, 0)
        on = self._on.awake_and_waiting_s(now)
        readings: list[Any] = [*totals.values(), self._delays.waiting_s, *on, 0, *adapting]
        # A reading that proves to have been too high is made up for at the next count.
        pairs = zip(readings, self._read.values(), strict=True)
        return Figures(*[max(reading - before, 0) for reading, before in pairs])

    def _flood(self, observation: Observation) -> list[Packet]:
        """Stand-ins for packets that were too many to keep: they came throughout."""
        now = observation.now
        unseen_s = min(now - self._observed_at, CHECK_DUE_S)
        count = max(min(int(unseen_s / _FLOOD_GAP_S), observation.frames), 1)
        times = [now - _FLOOD_GAP_S * left for left in reversed(range(count))]
        for time in times:
            self._steering.actuator.awake.stir(time)  # or the totals would take it for a doze
        return [(time, True, observation.rx_bytes // count) for time in times]


def _thin(packets: Sequence[Packet]) -> list[Packet]:
    kept = [packets[0]]
    due = packets[0][0] + _THINNED_GAP_S
    for packet in packets:
        if packet[0] >= due:
            kept.append(packet)
            due = packet[0] + _THINNED_GAP_S
    return kept
