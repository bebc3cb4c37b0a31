"""Energy and waiting of each policy on the traces, by the model."""

from tests.bench.tables import table
from tests.commands import ctl
from wifiadapt.config import Config
from wifiadapt.policy.controller import Controller
from wifiadapt.policy.hardware import HARDWARE_NAMES, modelled_radio
from wifiadapt.replay.baselines import HINDSIGHT_HOLDS_S, FixedHold
from wifiadapt.replay.evaluation import contenders, evaluate, gamma_sweep
from wifiadapt.replay.recording import open_recording
from wifiadapt.replay.score import corpus_scores, traffic_class

COLUMNS = ["cost", "energy", "waiting, ms/s"]
THRIFTY_CLASSES = ("idle", "iot", "stream")


def score(traces, hardware, make_contenders, dtim=2):
    radio = modelled_radio(hardware, dtim)
    return [
        (path.name, evaluate(open_recording(path), radio, make_contenders).scores)
        for path in traces
    ]


def cells(each):
    return [f"{each.cost:.3f}", f"{each.energy:.3f}", f"{each.waiting_ms_per_s:.2f}"]


def brief(each):
    return "{} ({}, {})".format(*cells(each))


def of_classes(by_file, *classes):
    chosen = [row for row in by_file if traffic_class(row[0]) in classes]
    return corpus_scores(chosen) if chosen else None


def fixed_holds(radio):
    return {
        f"{hold_s} s, {beacons} beacons": [Controller(FixedHold(radio, hold_s, beacons))]
        for hold_s in HINDSIGHT_HOLDS_S
        for beacons in radio.reachable_beacons(skip_dtim=False)
    }


def print_policies(traces, hardware):
    by_file = score(traces, hardware, lambda radio: contenders(Config(), radio, rivals=True))
    rows = [
        [f"`{name}`", *cells(each), f"{each.toggles_per_min:.1f}", f"{each.wakes_per_s:.2f}"]
        for name, each in corpus_scores(by_file).items()
    ]
    table(f"`{hardware}`, DTIM 2", ["Policy", *COLUMNS, "toggles/min", "wakes/s"], rows)

    holds = corpus_scores(score(traces, hardware, fixed_holds))
    print("Best single hold:", min(holds, key=lambda name: holds[name].cost))
    pairs = {
        file: (scores["wifiadapt"].cost, min(scores["on"].cost, scores["off"].cost))
        for file, scores in by_file
    }
    for allowance in (0, 0.03):
        ratio, file = max(
            ((ours - allowance) / stock, file) for file, (ours, stock) in pairs.items()
        )
        print(
            f"Worst trace against the better of on and off, less {allowance}: {ratio:.2f}, {file}"
        )
    print("Traces over 1.1 times:", sum(ours > 1.1 * stock for ours, stock in pairs.values()))
    if thrifty := of_classes(by_file, *THRIFTY_CLASSES):
        share = thrifty["wifiadapt"].energy / thrifty["on"].energy
        print(f"Energy on {', '.join(THRIFTY_CLASSES)} as a share of on's: {share:.2f}")
    return by_file


def main(traces, out):
    by_hardware = {hardware: print_policies(traces, hardware) for hardware in HARDWARE_NAMES}
    pair = ("wifiadapt", "on")
    header = [f"`{hardware}`: {name}" for hardware in HARDWARE_NAMES for name in pair]

    def row(label, means_for):
        return [
            label,
            *(brief(means[name]) for means in map(means_for, HARDWARE_NAMES) for name in pair),
        ]

    def at_dtim(hardware, dtim):
        return corpus_scores(
            score(traces, hardware, lambda radio: contenders(Config(), radio), dtim)
        )

    classes = sorted({traffic_class(path.name) for path in traces})
    rows = [
        row(name, lambda each, name=name: of_classes(by_hardware[each], name)) for name in classes
    ]
    table("By class: cost (energy, waiting)", ["Class", *header], rows)
    rows = [row(dtim, lambda each, dtim=dtim: at_dtim(each, dtim)) for dtim in (1, 2, 3)]
    table("By DTIM period: cost (energy, waiting)", ["DTIM", *header], rows)

    sweeps = [
        corpus_scores(score(traces, hardware, lambda radio: gamma_sweep(Config(), radio)))
        for hardware in HARDWARE_NAMES
    ]
    rows = [[name, *(brief(sweep[name]) for sweep in sweeps)] for name in sweeps[0]]
    table("By γ: cost (energy, waiting)", ["", *(f"`{each}`" for each in HARDWARE_NAMES)], rows)

    # The timeline is of the first file, so put a varied one there.
    ordered = sorted(traces, key=lambda path: "wechat" not in path.name)
    for hardware in HARDWARE_NAMES:
        picture = out / f"trade-off-{hardware}.png"
        ctl("compare", *ordered, "--hardware", hardware, "--plot", picture).check_returncode()
