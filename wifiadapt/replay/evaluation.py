"""Score one recording under many policies, in one pass over it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wifiadapt.config import Config
from wifiadapt.policy.controller import Controller, learning_policy
from wifiadapt.policy.hardware import USUAL_DTIM, Radio, modelled_radio
from wifiadapt.policy.types import Policy
from wifiadapt.replay.baselines import rival_policies, stock_policies
from wifiadapt.replay.recording import Packets, Recording
from wifiadapt.replay.score import Score
from wifiadapt.replay.simulation import Event, Simulation

# A run lasts this long after the last packet, so that the last hold is paid for.
TAIL_S = 5.0

# Each name with its policies; the one that costs least counts.
Contenders = dict[str, list[Policy]]


@dataclass(frozen=True)
class Evaluation:
    """How each policy did on one recording."""

    duration_s: float
    scores: dict[str, Score]
    # Where counters do not show who spoke first: the scores had it always been this machine.
    outbound_first: dict[str, Score] | None


def radio_for(
    recording: Recording, config: Config, hardware: str | None, dtim: int | None
) -> Radio:
    """The radio to model: as asked for, else as recorded, else a usual laptop's."""
    return modelled_radio(
        hardware or recording.hardware or "switch",
        dtim or recording.dtim or USUAL_DTIM,
        config.vendor_controls,
    )


def contenders(config: Config, radio: Radio, rivals: bool = False) -> Contenders:
    """wifiadapt and what Linux ships, and with `rivals` every other baseline."""
    ours: Contenders = {"wifiadapt": [Controller(learning_policy(config, radio))]}
    return ours | stock_policies() | (rival_policies(config, radio) if rivals else {})


def evaluate(
    recording: Recording,
    radio: Radio,
    policies: Contenders,
    second_set: Contenders | None = None,
    after_chunk: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Play the recording. `second_set` plays counters with their unknown order reversed."""
    runs = _start(policies, radio)
    reversed_runs = _start(second_set if second_set and recording.kind == "counters" else {}, radio)
    last_packet_s, order_unknown = 0.0, False
    for packets in recording.chunks():
        if not len(packets.time_s):
            continue
        _play(runs, packets)
        if reversed_runs:
            _play(reversed_runs, _outbound_first(packets))
            order_unknown |= bool(packets.order_unknown.any())
        last_packet_s = float(packets.time_s[-1])
        after_chunk()
    duration_s = max(recording.end_s, last_packet_s + TAIL_S)
    other_order = _finish(reversed_runs, duration_s) if order_unknown else None
    return Evaluation(duration_s, _finish(runs, duration_s), other_order)


def _start(policies: Contenders, radio: Radio) -> dict[str, list[Simulation]]:
    return {name: [Simulation(each, radio) for each in group] for name, group in policies.items()}


def _play(runs: dict[str, list[Simulation]], packets: Packets) -> None:
    columns = packets.time_s, packets.inbound, packets.size, packets.unicast, packets.flow
    events: list[Event] = list(zip(*(column.tolist() for column in columns), strict=True))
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
    return Packets(*(column[order] for column in packets))
