"""Cross-validate the default policy's fitted constants, by the model."""

from dataclasses import asdict, replace

import numpy as np

from tests.bench.tables import table
from wifiadapt.config import Config
from wifiadapt.policy.controller import Controller
from wifiadapt.policy.experts import Tuning
from wifiadapt.policy.hardware import HARDWARE_NAMES, modelled_radio
from wifiadapt.policy.radio_loss import RadioPolicy
from wifiadapt.replay.evaluation import TAIL_S, events_of
from wifiadapt.replay.recording import open_recording
from wifiadapt.replay.score import traffic_class
from wifiadapt.replay.simulation import Simulation

FIGURES = {"cost": ".3f", "waiting_ms_per_s": ".2f", "toggles_per_min": ".1f", "wakes_per_s": ".2f"}
# What the fit minimises: cost, and a little for each figure that has a limit of its own.
OBJECTIVE = {"switch": (1, 0.005, 0.002, 0.01), "brcmfmac": (1, 0.025, 0.002, 0.01)}
RANGES = {
    "toggle_charge_s": (0.1, 1),
    "toggle_advance": (0.03, 1),
    "blur": (0.03, 0.5),
    "prior_halved_s": (0.3, 10),
    "tunable_wait_factor": (1, 2.5),
}
CANDIDATES = 60
# Each trace is shifted against the beacons and stretched, so that no coincidence is fitted.
VARIANTS = [(0, 1), (0.03, 0.9), (0.07, 1.1), (0.1, 1), (0.14, 0.95), (0.17, 1.05)]


def variants_of(path):
    events = [event for chunk in open_recording(path).chunks() for event in events_of(chunk)]
    return [
        [(time * stretch + shift_s, *rest) for time, *rest in events]
        for shift_s, stretch in VARIANTS
    ]


def figures(events, hardware, tuning):
    radio = modelled_radio(hardware, dtim=2)
    simulation = Simulation(Controller(RadioPolicy(Config(), radio, tuning)), radio)
    simulation.play(events)
    score = simulation.finish(events[-1][0] + TAIL_S)
    return [getattr(score, name) for name in FIGURES]


def results_on(path, tunings):
    """Indexed by tuning, hardware and figure."""
    variants = variants_of(path)
    return [
        [np.mean([figures(each, name, tuning) for each in variants], 0) for name in HARDWARE_NAMES]
        for tuning in tunings
    ]


def random_tuning(chance):
    drawn = {name: np.exp(chance.uniform(*np.log(limits))) for name, limits in RANGES.items()}
    return Tuning(**{name: round(float(value), 2) for name, value in drawn.items()})


def main(traces, out):
    chance = np.random.default_rng(0)
    plain = replace(
        Tuning(), toggle_advance=0, blur=0.01, prior_halved_s=1e6, tunable_wait_factor=1
    )
    candidates = [random_tuning(chance) for _ in range(CANDIDATES)]
    everything = np.array([results_on(path, [Tuning(), plain, *candidates]) for path in traces])
    results = everything[:, 2:]

    classes = np.array([traffic_class(path.name) for path in traces])
    weights = np.array([1 / np.sum(classes == name) for name in classes]) / len(set(classes))
    prices = np.array([OBJECTIVE[name] for name in HARDWARE_NAMES])
    objective = weights[:, None] * (results * prices).sum(axis=(2, 3))

    def held_out(groups):
        chosen = [objective[groups != group].sum(axis=0).argmin() for group in groups]
        return results[np.arange(len(traces)), chosen]

    best = objective.sum(axis=0).argmin()
    by_method = {
        "the defaults": everything[:, 0],
        "flat prior, no blur, advance or factor": everything[:, 1],
        "fitted to all traces": results[:, best],
        "fitted without the scored trace": held_out(np.arange(len(traces))),
        "fitted without the scored class": held_out(classes),
    }
    for index, hardware in enumerate(HARDWARE_NAMES):
        rows = [
            [method, *map(format, weights @ each[:, index], FIGURES.values())]
            for method, each in by_method.items()
        ]
        table(f"`{hardware}`: constants", ["Constants", *FIGURES], rows)
    print("Fitted to all traces:", asdict(candidates[best]))
