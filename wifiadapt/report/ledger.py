"""One station's figures: its own, and those of other settings on the same traffic."""

from collections import deque
from dataclasses import asdict

from wifiadapt.config import Config
from wifiadapt.core.precedence import State
from wifiadapt.core.snapshot import Snapshot
from wifiadapt.core.tally import Tally
from wifiadapt.radio.types import Observation, Packet
from wifiadapt.replay.baselines import Stock
from wifiadapt.replay.contender import Steered
from wifiadapt.report.arrivals import Arrivals
from wifiadapt.report.figures import Figures
from wifiadapt.report.shadow import Shadow

_MINUTES_PER_DAY = 1440
# Of a download, one packet in this long tells as much about time awake as all of them.
_THINNED_GAP_S = 0.002
_MOST_UNCOUNTED_PACKETS = 1000


class Ledger:
    """Reads the core's snapshots, and the observations that it was stepped with.

    The time between two snapshots is counted under the settings of the first.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.counted = Figures()  # since the start; it only grows
        self._last, self._arrivals = snapshot, Arrivals()
        self._uncounted: list[Observation] = []
        self._uncounted_packets, self._observed_at = 0, snapshot.now
        self._minutes = deque([(snapshot.now, snapshot.tally)], maxlen=_MINUTES_PER_DAY + 1)
        self._start_shadows()

    def observe(self, observation: Observation) -> bool:
        """Keep an observation for the next count. Returns whether enough are kept to count now.

        The modelled radios take packets far more cheaply in batches.
        """
        self._observed_at = observation.now
        if observation.packets:
            self._uncounted.append(observation)
            self._uncounted_packets += len(observation.packets)
        return self._uncounted_packets > _MOST_UNCOUNTED_PACKETS

    def count(self, snapshot: Snapshot) -> Figures:
        """The figures since the last count."""
        last, self._last = self._last, snapshot
        new = snapshot.tally.since(last.tally)
        played = new.seconds, self._take_arrivals(last), self._observed_at - last.now
        actual = new.awake_s, new.waiting_s
        on = self._on.advance(*played)
        other = self._other.advance(*played) if self._other else actual
        if last.verdict.state not in (State.ADAPTING, State.AWAKE) and last.reported.dozes:
            on = actual  # the real radio is at stock, so that needs no model
        if not last.radio.dozes:
            new.awake_s, new.waiting_s = actual = on = other = new.seconds, 0
        paused, steady = last.chosen.mode == "pause", _adapts_steadily(last)
        figures = Figures(*new.values())
        figures.paused_s, figures.steady_s = new.seconds * paused, new.seconds * steady
        figures.on_awake_s, figures.on_waiting_s = on
        figures.adapt_awake_s, figures.adapt_waiting_s = other if paused else actual
        figures.balanced_awake_s, figures.balanced_waiting_s = other if steady else actual

        self.counted += figures
        if snapshot.now >= self._minutes[-1][0] + 60:
            self._minutes.append((snapshot.now, self.counted.since(Tally())))
        if (last.radio, _other_setting(last)) != (snapshot.radio, _other_setting(snapshot)):
            self._start_shadows()
        return figures

    def totals(self, seconds: float) -> dict[str, float]:
        """Of the last so many seconds that have been counted, to within a minute."""
        start = self._last.now - seconds
        before = next(tally for time, tally in self._minutes if time >= start)
        return {name: round(value, 3) for name, value in asdict(self.counted.since(before)).items()}

    def _start_shadows(self) -> None:
        radio, config = self._last.radio, _other_setting(self._last)
        self._on = Shadow(Stock(power_save=True), radio)
        self._other = Shadow(Steered(config, radio), radio) if config else None

    def _take_arrivals(self, last: Snapshot) -> list[Packet]:
        """The packets that are not yet counted, with their times since the last count."""
        arrivals: list[Packet] = []
        polling_s = last.radio.beacon_s * (last.reported.listen_beacons or last.radio.dtim)
        # A learner needs each packet's size, and a driver that counts packets needs each one.
        gap_s = 0 if self._other or last.radio.busy_packets else _THINNED_GAP_S
        for observation in self._uncounted if last.link else ():
            for time, inbound, size in self._arrivals.of(observation, polling_s):
                if not arrivals or abs(time - last.now - arrivals[-1][0]) >= gap_s:
                    arrivals.append((time - last.now, inbound, size))
        self._uncounted, self._uncounted_packets = [], 0
        return arrivals


def _adapts_steadily(snapshot: Snapshot) -> bool:
    """Whether the driver's timer is kept where the profile balanced would have shortened it."""
    steady = snapshot.chosen.profile == "steady" and snapshot.radio.tunable
    return steady and snapshot.verdict.state is State.ADAPTING


def _other_setting(snapshot: Snapshot) -> Config | None:
    """What is worth comparing beside stock: adapting in a pause, and balanced under steady."""
    if snapshot.chosen.mode == "pause":
        return snapshot.chosen.config
    if _adapts_steadily(snapshot):
        return snapshot.chosen.config.model_copy(update={"profile": "balanced"})
    return None
