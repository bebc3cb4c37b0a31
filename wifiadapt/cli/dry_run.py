"""`wifiadapt --dry-run RECORDING`."""

import argparse
import csv
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import IO

from wifiadapt.cli.common import Failure, on_off, show, span
from wifiadapt.cli.progress import progress_bar
from wifiadapt.cli.scoring import footnotes, score_file, score_table, scores_json
from wifiadapt.cli.settings import replay_config
from wifiadapt.policy.learner import Policy
from wifiadapt.policy.types import Decision, Observation
from wifiadapt.replay.evaluation import contenders

_COLUMNS = ("time_s", "power_save", "hold_ms", "timer_ms", "listen_beacons", "reason", "means")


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


def _holds_something_else(out: Path) -> bool:
    """Earlier decisions can be made again, and so replaced. A recording cannot."""
    if not out.is_file():
        return False
    start = ",".join(_COLUMNS[:2]).encode()
    with out.open("rb") as file:
        return file.read(len(start)) not in (start, b"")


def dry_run(arguments: argparse.Namespace) -> None:
    config = replay_config(arguments)
    out = Path(arguments.decisions) if arguments.decisions else None
    if out and _holds_something_else(out):
        raise Failure(f"{out} exists and is no file of decisions; name another file")
    # Decisions go to a scratch file first, so that a bad recording costs no earlier output.
    with tempfile.SpooledTemporaryFile(2**20, "w+") as scratch, progress_bar(1) as advance:
        onlooker = _DecisionLog(scratch) if out else None
        make_contenders = partial(contenders, config)
        scored = score_file(
            arguments.dry_run, arguments, config, make_contenders, advance, onlooker
        )
        if out:
            scratch.seek(0)
            with out.open("w", encoding="utf-8") as file:
                shutil.copyfileobj(scratch, file)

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
    if config.loss == "paper" and not scored.radio.tunable:
        notes.append(
            "The paper's loss chooses a listen interval, which this hardware cannot set, so it "
            "mostly acts as power save on. Try --hardware brcmfmac."
        )
    show(
        [
            f"{scored.file}: {span(result.duration_s)}, {traffic}",
            f"Loss {config.loss}, hardware {scored.hardware}, DTIM {scored.radio.dtim}",
            "",
            *score_table(result.scores, result.outbound_first, []),
            *footnotes(notes, result.outbound_first is not None),
        ]
    )
