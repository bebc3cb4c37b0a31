"""`wifiadapt --dry-run RECORDING`."""

import argparse
import csv
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from wifiadapt.cli.common import Failure, on_off, progress_bar, show, span
from wifiadapt.cli.scoring import footnotes, score_file, score_table, scores_json
from wifiadapt.cli.settings import replay_config
from wifiadapt.policy.base import Policy
from wifiadapt.radio.types import Decision, Observation
from wifiadapt.replay.evaluation import contenders

_COLUMNS = ("time_s", "power_save", "hold_ms", "timer_ms", "listen_beacons", "reason", "means")
_ROUND_COLUMNS = ("time_s", "alpha")


class _DecisionLog:
    """Writes a row whenever the setting, the reason or the means changes."""

    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(_COLUMNS)
        self._last: object = None

    def __call__(self, policy: Policy, observation: Observation, decision: Decision) -> None:
        setting, reason, means = news = decision.setting, decision.reason, decision.means
        if setting is None or news == self._last:
            return
        self._last = news
        time_s, hold_ms = f"{observation.now:.6f}", round(policy.belief().hold_s * 1000)
        self._writer.writerow(
            [time_s, on_off(setting.power_save), hold_ms, *setting[1:3], reason, means]
        )


class _RoundLog:
    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._has_header = False

    def start(self, labels: list[str]) -> None:
        if not self._has_header:
            self._has_header = True
            named = [f"{kind}:{label}" for kind in ("loss", "weight") for label in labels]
            self._writer.writerow([*_ROUND_COLUMNS, *named])

    def __call__(
        self,
        time: float,
        labels: list[str],
        losses: list[float],
        weights: list[float],
        alpha: float,
    ) -> None:
        self.start(labels)
        self._writer.writerow(
            [f"{time:.6f}", *(f"{each:.9g}" for each in (alpha, *losses, *weights))]
        )


@contextmanager
def _output(name: str, columns: tuple[str, ...], kind: str) -> Iterator[IO[str]]:
    """A file to write into, which becomes `name` if all goes well.

    It replaces only an earlier output of the same kind, which can be made again. A recording that
    was named by mistake could not.
    """
    out, start = Path(name), ",".join(columns[:2]).encode()
    if out.is_file():
        with out.open("rb") as earlier:
            if earlier.read(len(start)) not in (start, b""):
                raise Failure(f"{out} exists and is no file of {kind}; name another file")
    # A scratch file first, so that a bad recording costs no earlier output.
    with tempfile.SpooledTemporaryFile(2**20, "w+") as scratch:
        yield scratch
        scratch.seek(0)
        with out.open("w", encoding="utf-8") as file:
            shutil.copyfileobj(scratch, file)


def dry_run(arguments: argparse.Namespace) -> None:
    config, decisions, rounds = replay_config(arguments), None, None
    if (
        arguments.rounds
        and Path(arguments.rounds).resolve() == Path(arguments.decisions or "").resolve()
    ):
        raise Failure("--rounds and --decisions need a file each", 2)
    with ExitStack() as stack:
        if name := arguments.decisions:
            decisions = _DecisionLog(stack.enter_context(_output(name, _COLUMNS, "decisions")))
        if name := arguments.rounds:
            rounds = _RoundLog(stack.enter_context(_output(name, _ROUND_COLUMNS, "rounds")))
        advance, make_contenders = stack.enter_context(progress_bar(1)), partial(contenders, config)
        scored = score_file(
            arguments.dry_run, arguments, config, make_contenders, advance, decisions, rounds
        )
        if rounds:
            rounds.start([])  # a recording with no silence has no round

    result, recording = scored.evaluation, scored.recording
    if arguments.json:
        report = result.scores["wifiadapt"].as_json() | scored.facts()
        report["loss"] = config.loss
        report["policies"] = scores_json(result.scores)
        report["outbound_first"] = scores_json(result.outbound_first)
        print(json.dumps(report, indent=2))
        return
    traffic = f"{recording.rx_bytes:,} bytes in, {recording.tx_bytes:,} out"
    notes = list(recording.notes)
    if config.loss == "paper" and not (scored.radio.tunable and config.skip_dtim):
        notes.append(
            "The paper's loss saves by sleeping through DTIMs, so here it acts much as power save "
            "on. It needs both --hardware brcmfmac and skip_dtim = true in the configuration."
        )
    show(
        [
            f"{scored.file}: {span(result.duration_s)}, {traffic}",
            f"Loss {config.loss}, hardware {scored.hardware}, DTIM {scored.radio.dtim}, "
            f"profile {scored.profile}",
            "",
            *score_table(result.scores, result.outbound_first, []),
            *footnotes(notes, result.outbound_first is not None),
        ]
    )
