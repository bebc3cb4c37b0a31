"""The worked example of docs/how-it-works.md: its table, and its picture."""

from matplotlib.figure import Figure

from tests.bench.tables import table
from wifiadapt.config import Config
from wifiadapt.radio.drivers import modelled_radio
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.simulation import Simulation

# One packet is sent, five come in like keys over SSH, and after a pause another is sent.
PACKETS = [(0.2, False), *((at, True) for at in (0.9, 1.4, 1.9, 2.5, 3.0)), (7.0, False)]
END_S = 7.4


class Watched(Steered):
    def __init__(self, config, radio):
        super().__init__(config, radio)
        self.frames, self.rounds = [], []
        self.core.policy.on_round = self._note_round

    def frames_sent(self, train):
        first, gap_s, count = train
        self.frames += [first, *(first + n * gap_s for n in range(1, count))]
        return super().frames_sent(train)

    def _note_round(self, time, labels, losses, weights, alpha):
        self.labels = labels
        self.rounds.append((time, self.core.policy.belief().hold_s, losses, weights))


def play():
    radio = modelled_radio("switch", dtim=2)
    core = Watched(Config(hold_times_ms=[100, 800, 4000]), radio)
    simulation = Simulation(core, radio)
    simulation.play([(time, inbound, 100, True, n) for n, (time, inbound) in enumerate(PACKETS)])
    simulation.finish(END_S)
    return core, simulation.model.first_dozes


def rows(core):
    """For each round: when it ended, the hold played, and each fixed hold's loss and new weight."""
    return [
        [
            f"{time:.2f} s",
            f"{hold_s:.2f} s",
            *(f"{loss:.1f}, {weight:.0%}" for loss, weight in zip(losses, weights, strict=True)),
        ]
        for time, hold_s, losses, weights in core.rounds
    ]


def draw(core, dozes, path):
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    radio, losses, weights = figure.subplots(3, sharex=True)
    radio.axvspan(0, END_S, color="gold", alpha=0.35, linewidth=0)
    for start, end in dozes:
        radio.axvspan(start, end, color="white", linewidth=0)
    by_direction = [[time for time, inbound in PACKETS if inbound == way] for way in (False, True)]
    radio.eventplot([core.frames, *by_direction], colors=["grey", "C3", "C0"], linelengths=0.7)
    radio.set_yticks(range(3), ["our frames", "sent", "inbound"])
    radio.set_title("The radio is awake where shaded", loc="left")
    times, _, *series = zip(*core.rounds, strict=True)
    for axes, values, name in zip((losses, weights), series, ("loss", "weight"), strict=True):
        axes.plot(times, values, "o-", label=core.labels, markersize=4, linewidth=1)
        axes.set_ylabel(name)
    weights.set(xlabel="seconds", xlim=(0, END_S))
    figure.legend(*weights.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=100)


def main(out):
    core, dozes = play()
    table("Worked example", ["Silence ends", "Hold", *core.labels], rows(core))
    draw(core, dozes, out / "worked-example.png")
