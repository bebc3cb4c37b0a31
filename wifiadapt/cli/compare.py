"""`wifiadaptctl compare`."""

import argparse
import json
from pathlib import Path

from wifiadapt.cli.common import aligned, check_plot, progress_bar, show, span
from wifiadapt.cli.scoring import (
    Scored,
    footnotes,
    score_file,
    score_table,
    scores_json,
)
from wifiadapt.cli.settings import replay_config
from wifiadapt.config import Config
from wifiadapt.names import printable
from wifiadapt.radio.hardware import Radio
from wifiadapt.replay.baselines import beyond_hardware
from wifiadapt.replay.evaluation import Contenders, contenders, gamma_sweep
from wifiadapt.replay.excerpt import Excerpt
from wifiadapt.replay.score import Score, corpus_scores


def compare(arguments: argparse.Namespace) -> None:
    config = replay_config(arguments)
    if arguments.plot:
        check_plot(Path(arguments.plot))
    excerpt = Excerpt()

    def make_contenders(radio: Radio) -> Contenders:
        policies = contenders(config, radio, arguments.all or bool(arguments.plot))
        return policies | (gamma_sweep(config, radio) if arguments.plot else {})

    results: list[Scored] = []
    with progress_bar(len(arguments.recordings)) as advance:
        for file in arguments.recordings:
            results.append(
                score_file(
                    file,
                    arguments,
                    config,
                    make_contenders,
                    lambda part: advance(len(results) + part),
                    excerpt.note if arguments.plot and not results else None,
                )
            )

    # The policies that were scored on every recording. Some exist only for certain radios.
    names = [
        name
        for name in contenders(config, results[0].radio, arguments.all)
        if all(name in each.evaluation.scores for each in results)
    ]
    if arguments.json:
        _print_json(results, names)
    else:
        _print_tables(results, names)
    if arguments.plot:
        _plot(results, config, excerpt, Path(arguments.plot))


def _plot(results: list[Scored], config: Config, excerpt: Excerpt, out: Path) -> None:
    from wifiadapt.replay.plots import draw

    first = results[0]
    means = corpus_scores([(each.file, each.evaluation.scores) for each in results])
    draw(
        means,
        list(gamma_sweep(config, first.radio)),
        _unrunnable(results),
        excerpt,
        first.evaluation,
        printable(Path(first.file).name),
        out,
    )


def _unrunnable(results: list[Scored]) -> list[str]:
    return sorted({name for each in results for name in beyond_hardware(each.radio)})


def _only(names: list[str], scores: dict[str, Score]) -> dict[str, Score]:
    return {name: scores[name] for name in names if name in scores}


def _means(
    results: list[Scored], names: list[str]
) -> tuple[dict[str, Score], dict[str, Score] | None]:
    """The mean scores, and where counters leave it open those with outbound packets first."""
    evaluations = [(each.file, each.evaluation) for each in results]
    means = _only(names, corpus_scores([(file, each.scores) for file, each in evaluations]))
    if not any(each.outbound_first for _, each in evaluations):
        return means, None
    other = corpus_scores(
        [(file, each.outbound_first or each.scores) for file, each in evaluations]
    )
    return means, _only(names, other)


def _print_json(results: list[Scored], names: list[str]) -> None:
    traces = [
        each.facts()
        | {
            "policies": scores_json(_only(names, each.evaluation.scores)),
            "outbound_first": scores_json(_only(names, each.evaluation.outbound_first or {})),
            "beyond_hardware": [name for name in beyond_hardware(each.radio) if name in names],
        }
        for each in results
    ]
    print(json.dumps({"traces": traces, "mean": scores_json(_means(results, names)[0])}, indent=2))


def _print_tables(results: list[Scored], names: list[str]) -> None:
    radios = ", ".join(
        dict.fromkeys(
            f"{each.hardware} at DTIM {each.radio.dtim} under {each.profile}" for each in results
        )
    )
    if len(results) == 1:
        lines = [f"{results[0].file}: {span(results[0].evaluation.duration_s)}, on {radios}", ""]
    else:
        rows = [
            [each.file, *(f"{each.evaluation.scores[name].cost:.3f}" for name in names)]
            for each in results
        ]
        heading = f"Mean of {len(results)} recordings on {radios}"
        heading += " (files whose names start with the same word count as one)"
        lines = [*aligned([["Cost of each recording", *names], *rows], 1), "", heading, ""]
    means, other_order = _means(results, names)
    marked = [name for name in _unrunnable(results) if name in names]
    lines += score_table(means, other_order, marked)
    if marked:
        lines.append("* needs a listen interval, which this hardware cannot set")
    if "best-hold" in names:
        lines.append("best-hold is each recording's best fixed hold, known only in hindsight")
    notes = [
        f"{each.file}: {note}" if len(results) > 1 else note
        for each in results
        for note in each.recording.notes
    ]
    show(lines + footnotes(notes, other_order is not None))
