"""Energy and waiting of each policy on the traces, by the model."""

from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np

from tests.bench.tables import table
from tests.commands import ctl
from wifiadapt.config import Config
from wifiadapt.policy.forecast import polling
from wifiadapt.policy.forecast.contexts import Contexts
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.radio_loss import RadioPolicy
from wifiadapt.radio.drivers import HARDWARE_NAMES, driver_named, modelled_radio
from wifiadapt.radio.hardware import NEWER_TIMER_S
from wifiadapt.replay.baselines import HINDSIGHT_HOLDS_S, Stock, fixed_hold
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.evaluation import contenders, evaluate
from wifiadapt.replay.recording import open_recording
from wifiadapt.replay.score import corpus_scores, traffic_class

RADIOS = [modelled_radio(hardware, dtim=2) for hardware in HARDWARE_NAMES]
NAMES = [f"`{hardware}`" for hardware in HARDWARE_NAMES]
BALANCED = Config(profile="balanced")
GAMMAS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)


def score(traces, radio, make_contenders):
    return [
        (path.name, evaluate(open_recording(path), radio, make_contenders).scores)
        for path in traces
    ]


@cache
def mean(traces, radio, make=Steered, gamma=30, profile="balanced"):
    """Of one contender, which is made from settings and a radio."""
    by_file = score(
        traces, radio, lambda radio: {"it": [make(Config(profile=profile, gamma=gamma), radio)]}
    )
    return corpus_scores(by_file)["it"]


@cache
def fixed_holds(traces, radio):
    def make(radio):
        return {
            f"{hold_s} s, {beacons} beacons": [fixed_hold(radio, hold_s, beacons)]
            for hold_s in HINDSIGHT_HOLDS_S
            for beacons in radio.reachable_beacons(skip_dtim=False)
        }

    return corpus_scores(score(traces, radio, make))


def stock(config, radio):
    return Stock(power_save=True)


def brief(each):
    return f"{each.cost:.3f} ({each.energy:.3f}, {each.waiting_ms_per_s:.2f})"


def print_policies(title, traces):
    by_radio = [score(traces, each, partial(contenders, BALANCED, rivals=True)) for each in RADIOS]
    means = [corpus_scores(by_file) for by_file in by_radio]
    rows = [
        [f"`{name}`", *(brief(each[name]) if name in each else "" for each in means)]
        for name in means[-1]
    ]
    for label, field, style in (
        ("wakes a second", "wakes_per_s", ".2f"),
        ("frames a minute", "frames_per_min", ".0f"),
        ("toggles a minute", "toggles_per_min", ".1f"),
    ):
        rows.append([label, *(format(getattr(each["wifiadapt"], field), style) for each in means)])
    table(title, ["Policy", *NAMES], rows)

    for name, radio, by_file in zip(NAMES, RADIOS, by_radio, strict=True):
        holds = fixed_holds(traces, radio)
        print(name, "best single hold:", min(holds, key=lambda hold: holds[hold].cost))
        ratio, file = max(
            ((scores["wifiadapt"].cost - 0.01) / min(scores["on"].cost, 1), file)
            for file, scores in by_file
        )
        print(name, f"worst trace, less 0.01, over the better of on and off: {ratio:.3f}, {file}")

    rows = []
    for name in sorted({traffic_class(path.name) for path in traces}):
        chosen = [[row for row in each if traffic_class(row[0]) == name] for each in by_radio]
        pairs = [(each["wifiadapt"], each["on"]) for each in map(corpus_scores, chosen)]
        rows.append([name, *(brief(each) for pair in pairs for each in pair)])
    header = [f"{name}: {policy}" for name in NAMES for policy in ("wifiadapt", "on")]
    table(f"{title}, by class", ["Class", *header], rows)


def print_parts(traces):
    def cells(radios=RADIOS, **tuned):
        def make(config, radio):
            return Steered(config, radio, partial(RadioPolicy, fitted=Fitted(**tuned)))

        return [mean(traces, radio, make) for radio in radios]

    rows = {}
    with patch.object(Costs, "half_window_s", lambda *_: 0):
        # Forecasters that foresee nothing play the shortest hold, and here weigh nothing.
        with patch.object(Contexts, "forecasts", lambda self, *_: np.zeros_like(self._forecasts)):
            frameless = [replace(radio, frames=False) for radio in RADIOS]
            rows["The holds, without frames"] = cells(frameless, forecasters_share=1e-9)
            rows["with frames"] = cells(forecasters_share=1e-9)
        rows["and contexts"] = cells()
    rows["and appointments, which is wifiadapt"] = cells()
    by_alpha = {}
    for alpha in (0.001, *polling.ALPHAS):
        with patch.object(polling, "ALPHAS", [alpha]):
            by_alpha[alpha] = cells()
    for label, pick in (("best", min), ("worst", max)):
        columns = zip(*by_alpha.values(), strict=True)
        rows[f"The same with the {label} Fixed-share for Learn-α"] = [
            pick(column, key=lambda each: each.cost) for column in columns
        ]
    table("Parts", ["", *NAMES], [[label, *map(brief, row)] for label, row in rows.items()])
    print(
        {round(alpha, 3): [f"{each.cost:.3f}" for each in row] for alpha, row in by_alpha.items()}
    )


def print_gammas(traces):
    def cells(radio, gamma):
        def cost(each):
            return each.energy + gamma * each.waiting_ms_per_s / 1000

        ours = mean(traces, radio, gamma=gamma)
        rival = min(1, *map(cost, fixed_holds(traces, radio).values()))
        return f"{ours.energy:.3f}", f"{ours.waiting_ms_per_s:.2f}", f"{cost(ours) / rival:.2f}"

    header = [f"{name}: {each}" for name in NAMES for each in ("energy", "waiting", "ratio")]
    rows = [[gamma, *(cell for each in RADIOS for cell in cells(each, gamma))] for gamma in GAMMAS]
    table("By γ", ["γ", *header], rows)


def print_radios(long, short):
    laptop, pi = RADIOS
    plain_pi = pi.without_vendor_controls()
    radios = {
        **{
            f"{name}, DTIM {dtim}": replace(radio, dtim=dtim)
            for name, radio in zip(NAMES, RADIOS, strict=True)
            for dtim in (1, 3)
        },
        "`switch`, no frames": replace(laptop, frames=False),
        "`switch`, fragile": replace(laptop, frames=False, fragile=True),
        "rtw88, which dozes by packet count": driver_named("rtw88_8822be", str).radio,
        "`brcmfmac`, no frames": replace(pi, frames=False),
        "`brcmfmac`, no vendor controls": plain_pi,
        "The same with the 200 ms timer": replace(plain_pi, timer_s=NEWER_TIMER_S),
    }
    pairs = [(traces, make) for traces in (long, short) for make in (Steered, stock)]
    rows = [
        [label, *(f"{mean(traces, radio, make).cost:.3f}" for traces, make in pairs)]
        for label, radio in radios.items()
    ]
    header = ["Long: wifiadapt", "Long: on", "Short: wifiadapt", "Short: on"]
    table("Other radios: cost", ["Radio", *header], rows)
    toggles = [mean(each, radios["`switch`, fragile"]).toggles_per_min for each in (long, short)]
    print("A fragile card's toggles a minute, long and short:", *(f"{at:.2f}" for at in toggles))


def print_steady(long, short):
    """A Pi as it is installed."""
    pi = RADIOS[-1]
    rows = [
        [f"`{name}`", *(brief(mean(traces, pi, profile=name)) for traces in (long, short))]
        for name in ("steady", "responsive")
    ]
    table("Profiles that keep the driver's timer", ["Profile", "Long", "Short"], rows)
    excess, file = max(
        (each["wifiadapt"].waiting_ms_per_s - 1.1 * each["on"].waiting_ms_per_s, file)
        for file, each in score(long + short, pi, partial(contenders, Config()))
    )
    print(f"The most waiting over 1.1 times stock's: {excess:.3f} ms/s, {file}")


def main(long, short, out):
    long, short = tuple(long), tuple(short)
    print_policies("Long traces", long)
    print_steady(long, short)
    print_parts(long)
    print_gammas(long)
    print_policies("Short traces", short)
    print_radios(long, short)
    # The timeline is of the first file, so put a varied one there.
    ordered = sorted(long, key=lambda path: "hue" not in path.name)
    ctl("compare", *ordered, "--plot", out / "trade-off-switch.png").check_returncode()
