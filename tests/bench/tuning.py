"""Cross-validate the default policy's fitted constants, by the model."""

from dataclasses import asdict
from functools import partial

import numpy as np

from tests.bench.corpus import BALANCED, NAMES, RADIOS
from tests.bench.tables import table
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.radio_loss import RadioPolicy
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.evaluation import TAIL_S, events_of
from wifiadapt.replay.recording import open_recording
from wifiadapt.replay.score import traffic_class
from wifiadapt.replay.simulation import Simulation

CANDIDATES = 20
# Each constant is drawn from within this factor of its default.
SPREAD = 1.5
# Each trace is shifted against the beacons and stretched, so that no coincidence is fitted.
VARIANTS = [(0.07, 0.97), (0.14, 1.03)]
LONGEST_S = 3600


def cost(events, radio, tuning):
    policy = partial(RadioPolicy, fitted=tuning)
    simulation = Simulation(Steered(BALANCED, radio, policy), radio)
    simulation.play(events)
    return simulation.finish(events[-1][0] + TAIL_S).cost


def costs_on(path, tunings):
    """Indexed by tuning and radio."""
    events = [event for chunk in open_recording(path).chunks() for event in events_of(chunk)]
    variants = [
        [(time * stretch + shift_s, *rest) for time, *rest in events if time < LONGEST_S]
        for shift_s, stretch in VARIANTS
    ]
    return [
        [np.mean([cost(each, radio, tuning) for each in variants]) for radio in RADIOS]
        for tuning in tunings
    ]


def random_tuning(chance):
    defaults = asdict(Fitted())
    return Fitted(**{name: at * SPREAD ** chance.uniform(-1, 1) for name, at in defaults.items()})


def means_by_method(traces, candidates):
    everything = np.array([costs_on(path, [Fitted(), *candidates]) for path in traces])
    costs = everything[:, 1:]
    classes = np.array([traffic_class(path.name) for path in traces])
    weights = np.array([1 / np.sum(classes == name) for name in classes]) / len(set(classes))
    objective = weights[:, None] * costs.sum(axis=2)
    without_own_class = [objective[classes != name].sum(axis=0).argmin() for name in classes]
    return {
        "The defaults": weights @ everything[:, 0],
        "The best draw on the other classes": weights
        @ costs[range(len(traces)), without_own_class],
        "The worst draw": weights @ costs[:, objective.sum(axis=0).argmax()],
    }


def main(long, short, out):
    chance = np.random.default_rng(0)
    candidates = [random_tuning(chance) for _ in range(CANDIDATES)]
    means = [means_by_method(traces, candidates) for traces in (long, short)]
    rows = [
        [method, *(f"{at:.3f}" for each in means for at in each[method])] for method in means[0]
    ]
    header = [f"{length}: {name}" for length in ("Long", "Short") for name in NAMES]
    table("Constants: cost", ["Constants", *header], rows)
