"""What the dry run and `compare` share: scoring a file with progress, and printing scores."""

import argparse
import gc
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from wifiadapt.cli.common import Failure, aligned
from wifiadapt.config import Config
from wifiadapt.core.precedence import usual_profile
from wifiadapt.policy.base import RoundListener
from wifiadapt.radio.drivers import modelled_radio
from wifiadapt.radio.hardware import Radio
from wifiadapt.replay.contender import DecisionListener
from wifiadapt.replay.evaluation import Contenders, Evaluation, evaluate, link_of
from wifiadapt.replay.recording import Recording, RecordingError, open_recording
from wifiadapt.replay.score import WAITING_WEIGHT, Score

_LEGEND = (
    "Figures come from a model of the radio. Energy: share of a radio that never sleeps, with "
    "the service's own wakes, frames and writes. "
    "Waiting: time during which a packet is held at the access point. Delay: of inbound packets. "
    f"Cost: energy + {WAITING_WEIGHT} × waiting; lower is better."
)
_STOCK_NAMES = {"on": "power save on", "off": "power save off"}


class Scored(NamedTuple):
    file: str
    recording: Recording
    hardware: str
    radio: Radio
    profile: str
    evaluation: Evaluation

    def facts(self) -> dict[str, Any]:
        """What JSON says of the recording itself."""
        return {
            "file": self.file,
            "duration_s": self.evaluation.duration_s,
            "rx_bytes": self.recording.rx_bytes,
            "tx_bytes": self.recording.tx_bytes,
            "hardware": self.hardware,
            "dtim": self.radio.dtim,
            "profile": self.profile,
            "notes": self.recording.notes,
        }


def score_file(
    file: str,
    arguments: argparse.Namespace,
    config: Config,
    make_contenders: Callable[[Radio], Contenders],
    on_progress: Callable[[float], None],
    on_decision: DecisionListener | None,
    on_round: RoundListener | None = None,
) -> Scored:
    gc.freeze()  # so that the collector stops going through the libraries
    try:
        recording = open_recording(Path(file), arguments.host)
        hardware, dtim = link_of(recording, arguments.hardware, arguments.dtim)
        radio = modelled_radio(hardware, dtim, config.vendor_controls)
        evaluation = evaluate(recording, radio, make_contenders, on_progress, on_decision, on_round)
    except RecordingError as error:
        raise Failure(error) from error
    profile = usual_profile(radio.tunable, False) if config.profile == "auto" else config.profile
    return Scored(file, recording, hardware, radio, profile, evaluation)


def scores_json(scores: dict[str, Score] | None) -> dict[str, Any] | None:
    return {name: score.as_json() for name, score in scores.items()} if scores else None


def score_table(
    scores: dict[str, Score], other_order: dict[str, Score] | None, marked: list[str]
) -> list[str]:
    rows = [["", "cost", "energy", "waiting ms/s", "delay ms p50/p95/p99/max", "toggles/min"]]
    rows[0].append("frames/min")
    for name, score in scores.items():
        other = (other_order or scores)[name]
        rows.append(
            [
                _STOCK_NAMES.get(name, name) + " *" * (name in marked),
                _range(score.cost, other.cost, ".3f"),
                _range(score.energy, other.energy, ".1%"),
                _range(score.waiting_ms_per_s, other.waiting_ms_per_s, ".1f"),
                " / ".join(f"{delay:.0f}" for delay in score.delay_ms.values()),
                f"{score.toggles_per_min:.1f}",
                f"{score.frames_per_min:.0f}",
            ]
        )
    return aligned(rows, text_columns=1)


def footnotes(notes: list[str], ranged: bool) -> list[str]:
    ranges = ["In brackets: the figure if this machine always spoke first."] if ranged else []
    paragraphs = [_LEGEND, *ranges, *(f"Note: {note}" for note in notes)]
    return ["", *(line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 96))]


def _range(value: float, other: float, style: str) -> str:
    first, second = format(value, style), format(other, style)
    return first if first == second else f"{first} ({second})"
