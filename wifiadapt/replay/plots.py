"""The picture behind `compare --plot`. Needs the `analysis` extra."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from wifiadapt.replay.evaluation import Evaluation
from wifiadapt.replay.excerpt import Excerpt
from wifiadapt.replay.radio_model import SHOWN_S
from wifiadapt.replay.score import Score

_OURS, _OTHER, _OUTBOUND = "#0b63b6", "#555555", "#e08a1e"
_MARKERS = "sDv^<>PhX"


def draw(
    scores: dict[str, Score],
    sweep: list[str],
    unrunnable: list[str],
    excerpt: Excerpt,
    run: Evaluation,
    title: str,
    out: Path,
) -> None:
    """Draw the trade-off of all recordings beside a timeline of one."""
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=(5, 7))
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    _draw_trade_off(left.subplots(), scores, sweep, unrunnable)
    traffic, weights, state = right.subplots(3, sharex=True, height_ratios=(3, 4, 1.3))
    traffic.set_title(title, parse_math=False)
    _draw_traffic(traffic, excerpt)
    _draw_weights(weights, excerpt)
    _draw_state(state, run)
    state.set(xlim=(0, min(run.duration_s, SHOWN_S)), xlabel="seconds")
    figure.savefig(out, dpi=100)


def _draw_trade_off(
    axes: Axes, scores: dict[str, Score], sweep: list[str], unrunnable: list[str]
) -> None:
    def point(name: str) -> tuple[float, float]:
        return scores[name].waiting_ms_per_s, scores[name].energy

    axes.plot(*zip(*map(point, sweep), strict=True), ".-", color=_OURS, label="as γ varies")
    for name in (sweep[0], sweep[-1]):
        axes.annotate(name, point(name), xytext=(4, 6), textcoords="offset points", color=_OURS)
    axes.plot(*point("wifiadapt"), "*", color=_OURS, markersize=15, label="wifiadapt", zorder=3)
    baselines = [name for name in scores if name != "wifiadapt" and name not in sweep]
    for name, marker in zip(baselines, _MARKERS, strict=False):
        hollow = name in unrunnable
        label = f"{name} (not on this hardware)" if hollow else name
        fill = "none" if hollow else _OTHER
        axes.plot(*point(name), marker, color=_OTHER, markerfacecolor=fill, label=label)
    axes.set_xscale("symlog", linthresh=1, linscale=0.5)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(
        xlabel="waiting, ms per second", ylabel="energy, share of always awake", ylim=(0, 1.05)
    )
    axes.set_xlim(left=-0.1)
    axes.set_title("Modelled energy and waiting (lower left is better)")
    axes.grid(alpha=0.25)
    axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2)


def _draw_traffic(axes: Axes, excerpt: Excerpt) -> None:
    for inbound, colour, label in ((True, _OURS, "in"), (False, _OUTBOUND, "out")):
        points = [(time, size) for time, way, size in excerpt.packets if way == inbound]
        times, sizes = np.array(points).reshape(-1, 2).T
        axes.scatter(times, sizes.clip(1), s=5, color=colour, label=label, rasterized=True)
    axes.set_ylim(30, max([2000, *(2 * size for _, _, size in excerpt.packets)]))
    axes.set(yscale="log", ylabel="packet bytes")
    axes.legend(loc="upper right", ncols=2, fontsize="small")


def _draw_weights(axes: Axes, excerpt: Excerpt) -> None:
    times = [time for time, _ in excerpt.steps]
    experts = [belief.experts for _, belief in excerpt.steps]
    labels = [label for label, _ in experts[0]]
    weights = np.array([[weight for _, weight in row] for row in experts])
    edges = [*times, max(times[-1], SHOWN_S) + 1], np.arange(len(labels) + 1) - 0.5
    axes.pcolormesh(*edges, weights.T, cmap="Blues", vmin=0, rasterized=True)
    axes.set_yticks(range(len(labels)), labels, fontsize="small")
    axes.set_ylabel("expert weights")


def _draw_state(axes: Axes, run: Evaluation) -> None:
    edges = [0, *(time for doze in run.first_dozes for time in doze), run.duration_s]
    awake = np.arange(len(edges)) % 2 == 0
    axes.fill_between(edges, awake, step="post", color=_OURS, linewidth=0)
    axes.set_yticks((0, 1), ("dozing", "awake"))
    axes.set_ylabel("radio")
