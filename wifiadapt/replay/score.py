"""What a run cost."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from statistics import fmean
from typing import Any

# The price of a second of waiting, in seconds of awake radio. It is the same for every policy,
# whatever γ that was given, so that their costs compare.
WAITING_WEIGHT = 30
PERCENTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99, "max": 1.0}


@dataclass(frozen=True)
class Score:
    """The figures of one policy on one recording, or a mean of them."""

    energy: float
    waiting_ms_per_s: float
    toggles_per_min: float
    frames_per_min: float
    wakes_per_s: float
    delay_ms: dict[str, float]

    @property
    def cost(self) -> float:
        return self.energy + WAITING_WEIGHT * self.waiting_ms_per_s / 1000

    def as_json(self) -> dict[str, Any]:
        return {"cost": self.cost, **vars(self)}


def delay_percentiles(waited_ms: Counter[int], inbound_packets: int) -> dict[str, float]:
    """The delay that each share of the inbound packets stayed within."""
    delays = dict.fromkeys(PERCENTILES, 0.0)
    quicker = inbound_packets - waited_ms.total()
    for delay_ms in sorted(waited_ms):
        for name, share in PERCENTILES.items():
            if quicker < share * inbound_packets:
                delays[name] = delay_ms
        quicker += waited_ms[delay_ms]
    return delays


def mean_score(scores: Sequence[Score]) -> Score:
    return Score(
        energy=fmean(score.energy for score in scores),
        waiting_ms_per_s=fmean(score.waiting_ms_per_s for score in scores),
        toggles_per_min=fmean(score.toggles_per_min for score in scores),
        frames_per_min=fmean(score.frames_per_min for score in scores),
        wakes_per_s=fmean(score.wakes_per_s for score in scores),
        delay_ms={
            name: (max if name == "max" else fmean)([score.delay_ms[name] for score in scores])
            for name in PERCENTILES
        },
    )


def traffic_class(file: str) -> str:
    """The first word of a file's name."""
    return re.split(r"[-_. ]", PurePath(file).name)[0]


def corpus_scores(by_file: Sequence[tuple[str, dict[str, Score]]]) -> dict[str, Score]:
    """Each policy's mean over classes of its mean within each, so that no class dominates."""
    by_class = defaultdict(list)
    for file, scores in by_file:
        by_class[traffic_class(file)].append(scores)
    return {
        name: mean_score(
            [mean_score([each[name] for each in group]) for group in by_class.values()]
        )
        for name in by_file[0][1]
        if all(name in scores for _, scores in by_file)
    }
