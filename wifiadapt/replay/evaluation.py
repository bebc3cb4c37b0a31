"""Score one recording under many policies, in one pass over it."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wifiadapt.config import Config, with_gamma
from wifiadapt.policy.base import Policy, RoundListener
from wifiadapt.radio.drivers import modelled_radio
from wifiadapt.radio.hardware import USUAL_DTIM, Radio
from wifiadapt.radio.types import Interval
from wifiadapt.replay.baselines import rival_policies, stock_policies
from wifiadapt.replay.contender import Contender, DecisionListener, Steered
from wifiadapt.replay.recording import Packets, Recording, open_recording
from wifiadapt.replay.score import Score
from wifiadapt.replay.simulation import Event, Simulation

# A run lasts this long after the last packet, so that the last hold is paid for.
TAIL_S = 5.0
SWEPT_GAMMAS = (1, 3, 10, 30, 100, 300)

# Each name with its policies; the one that costs least counts.
Contenders = dict[str, list[Contender]]


@dataclass(frozen=True)
class Evaluation:
    """How each policy did on one recording."""

    duration_s: float
    scores: dict[str, Score]
    # Where counters do not show who spoke first: the scores had it always been this machine.
    outbound_first: dict[str, Score] | None
    first_dozes: list[Interval]  # of the first policy


def link_of(recording: Recording, hardware: str | None, dtim: int | None) -> tuple[str, int]:
    """The hardware and DTIM period to model: as asked, else as recorded, else a usual laptop's."""
    return hardware or recording.hardware or "switch", dtim or recording.dtim or USUAL_DTIM


def contenders(config: Config, radio: Radio, rivals: bool = False) -> Contenders:
    """wifiadapt and what Linux ships, and with `rivals` every other baseline."""
    others = stock_policies() | (rival_policies(config, radio) if rivals else {})
    return {"wifiadapt": [Steered(config, radio)], **others}


def gamma_sweep(config: Config, radio: Radio) -> Contenders:
    """wifiadapt with the default loss at other values of gamma."""
    sweep: Contenders = {}
    for gamma in SWEPT_GAMMAS:
        varied = with_gamma(config.model_copy(update={"loss": "radio"}), gamma)
        sweep[f"γ = {gamma}"] = [Steered(varied, radio)]
    return sweep


def evaluate(
    recording: Recording,
    radio: Radio,
    make_contenders: Callable[[Radio], Contenders],
    on_progress: Callable[[float], None] = lambda share: None,
    on_decision: DecisionListener | None = None,
    on_round: RoundListener | None = None,
) -> Evaluation:
    """Play the recording, and show wifiadapt's every decision and round to those who ask.

    Counters that leave open who spoke first are also played the other way round, unwatched.
    """
    policies = make_contenders(radio)
    if on_decision or on_round:
        (ours,) = policies["wifiadapt"]
        assert isinstance(ours, Steered)
        ours.on_decision, ours.core.policy.on_round = on_decision, on_round
    sampled, reversed_runs = recording.kind == "counters", None
    runs = {
        name: [Simulation(each, radio, sampled) for each in group]
        for name, group in policies.items()
    }
    last_packet_s = 0.0
    for packets in recording.chunks():
        if reversed_runs is None and packets.order_unknown.any():
            # Up to here the two are the same run.
            reversed_runs = deepcopy(runs, {id(on_decision): None, id(on_round): None})
        _play(runs, packets)
        if reversed_runs:
            _play(reversed_runs, _outbound_first(packets))
        last_packet_s = float(packets.time_s[-1])
        on_progress(recording.progress)
    duration_s = max(recording.end_s, last_packet_s + TAIL_S)
    other_order = _finish(reversed_runs, duration_s) if reversed_runs else None
    scores, (first, *_) = _finish(runs, duration_s), next(iter(runs.values()))
    return Evaluation(duration_s, scores, other_order, first.model.first_dozes)


def score_policies(
    path: Path | str,
    policies: Mapping[str, Callable[[Config, Radio], Policy]] | None = None,
    *,
    config: Config | None = None,
    hardware: str | None = None,
    dtim: int | None = None,
    on_round: RoundListener | None = None,
) -> dict[str, Score]:
    """Score your own policies on a recording, beside "wifiadapt", "on" and "off"."""
    recording, settings = open_recording(path), config or Config()
    radio = modelled_radio(*link_of(recording, hardware, dtim), settings.vendor_controls)

    def everyone(radio: Radio) -> Contenders:
        own = (policies or {}).items()
        return contenders(settings, radio) | {
            name: [Steered(settings, radio, make)] for name, make in own
        }

    return evaluate(recording, radio, everyone, on_round=on_round).scores


def events_of(packets: Packets) -> list[Event]:
    columns = packets.time_s, packets.inbound, packets.size, packets.unicast, packets.flow
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _play(runs: dict[str, list[Simulation]], packets: Packets) -> None:
    events = events_of(packets)
    for group in runs.values():
        for simulation in group:
            simulation.play(events)


def _finish(runs: dict[str, list[Simulation]], duration_s: float) -> dict[str, Score]:
    return {
        name: min((run.finish(duration_s) for run in group), key=lambda score: score.cost)
        for name, group in runs.items()
    }


def _outbound_first(packets: Packets) -> Packets:
    order = np.arange(len(packets.time_s))
    inbound_halves = np.flatnonzero(packets.order_unknown)
    order[inbound_halves] += 1
    order[inbound_halves + 1] -= 1
    return Packets._make(column[order] for column in packets)
