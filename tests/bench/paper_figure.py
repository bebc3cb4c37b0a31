"""Redraw the paper's Figure 1 from any recordings, and show regret between its bounds.

    python -m tests.bench.paper_figure RECORDING... --out DIR

The recordings are joined in the order given. Figure 1 sums the paper's loss at the polling time
that was played, so each learner sees its own sleeps. The bounds are about log-loss on one fixed
matrix of losses: here, the one that Learn-α met.
"""

import argparse
import io
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from wifiadapt.config import Config
from wifiadapt.learning import FixedShare, LearnAlpha, StaticExpert, optimal_alphas, regret
from wifiadapt.policy.paper_loss import paper_losses
from wifiadapt.replay.recording import RecordingError, open_recording

BIN_MS = 10
GAMMA = Config().paper.gamma
MEAN_SLEEP_MS = 550
LONGEST_HOURS = 48
WIDE_ALPHAS = [0.01, 0.02, 0.05, *np.linspace(0.1, 1, 10)]
ZOOM_ALPHAS = [0, 1e-12, 1e-9, 1e-7, 1e-6, 1e-5, 3e-5, 1e-4, *np.linspace(2e-4, 2e-3, 10)]
# Multiples of the optimal 1/δ, which is 2T.
RESOLUTIONS = [1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 1.5, 2, 2.5]


class Play(NamedTuple):
    loss: float
    expert_losses: np.ndarray


def received_by_bin(paths: Sequence[Path], host: str | None) -> np.ndarray:
    """Bytes received before each 10 ms boundary of the joined recordings."""
    parts = [np.zeros(1)]
    for path in paths:
        recording = open_recording(path, host)
        room = LONGEST_HOURS * 3_600_000 // BIN_MS - sum(map(len, parts))
        bins = np.zeros(room)
        for packets in recording.chunks():
            if to_bin(packets.time_s[-1]) >= room:
                break
            inbound = packets.inbound
            np.add.at(bins, to_bin(packets.time_s[inbound]), packets.size[inbound])
        if to_bin(recording.end_s) >= room:
            raise RecordingError(f"{path}: the recordings last over {LONGEST_HOURS} hours in all")
        parts.append(bins[: to_bin(recording.end_s) + 1].copy())
    return np.concatenate(parts).cumsum()


def to_bin(seconds):
    return np.int64(seconds * 1000 // BIN_MS)


def play(received: np.ndarray, polling_ms: np.ndarray, learner: LearnAlpha) -> Play:
    """Sleep for the weighted mean of the polling times, again and again."""
    now, total, rows = 0, 0.0, []
    while (wake := now + round(learner.weights @ polling_ms / BIN_MS)) < len(received):
        slept_ms, rx_bytes = (wake - now) * BIN_MS, received[wake] - received[now]
        losses = paper_losses(np.append(polling_ms, slept_ms), rx_bytes, slept_ms, GAMMA)
        total += losses[-1]
        learner.update(losses[:-1])
        rows.append(losses[:-1])
        now = wake
    return Play(total, np.array(rows))


def experts(count: int) -> np.ndarray:
    """Polling times spread evenly from 100 to 1000 ms."""
    return np.linspace(100, 1000, count)


def draw_figure_1(received: np.ndarray, horizon: int, out: Path) -> Play:
    """Draw the four panels, and return Learn-α's play."""
    ten = experts(10)
    fixed = {ms: play(received, np.array([ms]), FixedShare(1, 0.5)).loss for ms in ten}
    best_ms = min(fixed, key=fixed.get)
    shares = {
        alpha: play(received, ten, FixedShare(10, alpha)).loss
        for alpha in ZOOM_ALPHAS + WIDE_ALPHAS
    }
    learned = play(received, ten, LearnAlpha(10, optimal_alphas(1 / (2 * horizon))))
    levels = {
        "fixed 500 ms": fixed[500],
        "fixed 100 ms (802.11)": fixed[100],
        f"best expert ({best_ms:g} ms)": fixed[best_ms],
        "Static-expert": play(received, ten, StaticExpert(10)).loss,
        "Learn-α(δ*)": learned.loss,
    }
    best_alpha = min(shares, key=shares.get)
    print(f"Cumulative loss as played; Learn-α woke {len(learned.expert_losses)} times")
    for label, loss in levels.items():
        print(f"  {label:34}{loss:9.1f}")
    print(f"  {f'Fixed-share, best α tried ({best_alpha:g})':34}{shares[best_alpha]:9.1f}")

    figure = Figure(figsize=(10, 7), layout="constrained")
    (wide, ten_experts), (zoom, five_experts) = figure.subplots(2, 2)
    for axes, title, alphas in (
        (wide, "a) Fixed-share against its rate", list(shares)),
        (zoom, "b) The first 0.002 of a)", ZOOM_ALPHAS),
    ):
        axes.plot(alphas, [shares[alpha] for alpha in alphas], "k.-", label="Fixed-share(α)")
        for index, (label, loss) in enumerate(levels.items()):
            if axes is wide or label in ("Static-expert", "Learn-α(δ*)"):
                axes.axhline(loss, color=f"C{index}", linestyle="--", label=label)
        axes.set(title=title, xlabel="α", ylabel="cumulative loss")
        axes.locator_params(axis="x", nbins=5)
    figure.legend(*wide.get_legend_handles_labels(), loc="outside upper center", ncols=3)

    print(f"Learn-α against 1/δ, where 2T is {2 * horizon}")
    inverse_deltas = [2 * horizon * multiple for multiple in RESOLUTIONS]
    print(f"  {'1/δ':11}" + "".join(f"{inverse:8.0f}" for inverse in inverse_deltas))
    for axes, letter, count in ((ten_experts, "c", 10), (five_experts, "d", 5)):
        losses = [
            play(received, experts(count), LearnAlpha(count, optimal_alphas(1 / inverse))).loss
            for inverse in inverse_deltas
        ]
        print(f"  {f'{count} experts':11}" + "".join(f"{loss:8.1f}" for loss in losses))
        axes.plot(inverse_deltas, losses, "k.-")
        axes.plot(2 * horizon, losses[RESOLUTIONS.index(1)], "C3o", ms=11, mfc="none", label="2T")
        axes.set(
            title=f"{letter}) Learn-α, {count} experts", xlabel="1/δ", ylabel="cumulative loss"
        )
        axes.legend(fontsize="small", loc="center right")
    save(figure, out / "paper-figure-1.png")
    return learned


def draw_regret(losses: np.ndarray, out: Path) -> bool:
    """Draw measured regret and its bounds, and return whether they all hold."""
    best = regret.hindsight(losses)
    rounds, count = losses.shape
    has_lower = 0 < best.alpha < 1 and best.sharpness < 1
    # The lower bound says something only within about a standard error of the best rate.
    error = math.sqrt(max(best.alpha * (1 - best.alpha), 1 / rounds) / rounds)
    near = best.alpha + error * np.linspace(-1.4, 1.4, 28)
    near = near[(near > 0) & (near < 1)]
    alphas = np.union1d(np.geomspace(1e-6, 0.9, 30), near)
    measured = np.array(
        [regret.total_loss(FixedShare(count, alpha), losses) - best.loss for alpha in alphas]
    )
    upper = np.array([regret.upper_bound(best, alpha) for alpha in alphas])
    lower = np.array([regret.lower_bound(best, alpha) if has_lower else 0 for alpha in alphas])
    grid = optimal_alphas(1 / (2 * rounds))
    learned = regret.total_loss(LearnAlpha(count, grid), losses) - best.loss
    learned_bound = regret.learn_alpha_bound(best, grid)
    # α* and the curvature at it are found numerically.
    between = (lower - 1e-3 <= measured) & (measured <= upper + 1e-3)

    print(f"Regret in log-loss over {rounds} rounds: α* {best.alpha:.5f}, β* {best.sharpness:.3f}")
    if not has_lower:
        print("  The lower bound needs 0 < α* < 1 and β* < 1, so 0 stands in for it.")
    print(f"  {'α':>10}{'lower':>12}{'measured':>12}{'upper':>12}")
    for row in list(zip(alphas, lower, measured, upper, strict=True))[::4]:
        print("  {:10.3g}{:12.3f}{:12.3f}{:12.3f}".format(*row))
    print(f"  Between the bounds at {between.sum()} of {len(alphas)} rates")
    print(f"  Learn-α with {len(grid)} rates: {learned:.2f}, at most {learned_bound:.2f}")

    figure = Figure(figsize=(10, 4), layout="constrained")
    wide, zoom = figure.subplots(1, 2)
    for axes, shown in ((wide, alphas > 0), (zoom, np.isin(alphas, near))):
        axes.plot(alphas[shown], upper[shown], "C3", label="upper bound")
        axes.plot(alphas[shown], measured[shown], "k.", label="Fixed-share(α), measured")
        axes.plot(alphas[shown], lower[shown].clip(0), "C0", label="lower bound, or 0 if negative")
        axes.set(xlabel="α", ylabel="regret, nats")
    wide.axhline(learned_bound, color="C4", linestyle=":", label="Learn-α's upper bound")
    wide.axhline(learned, color="C2", linestyle="--", label="Learn-α, measured")
    wide.set_yscale("symlog", linthresh=1)
    wide.set(xscale="log", ylim=(-0.2, 2 * upper.max()), title="Regret against the best rate")
    wide.legend(fontsize="small")
    zoom.set_title(f"Near the best rate, α* = {best.alpha:.2g}")
    zoom.locator_params(axis="x", nbins=5)
    save(figure, out / "paper-regret.png")
    return bool(between.all()) and learned <= learned_bound


def save(figure: Figure, path: Path) -> None:
    """With a small palette, which makes the file a third of the size."""
    picture = io.BytesIO()
    figure.savefig(picture, dpi=90)
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", nargs="+", type=Path, metavar="RECORDING")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the pictures")
    parser.add_argument("--host", help="the IP or MAC address to take from captures")
    arguments = parser.parse_args()
    try:
        received = received_by_bin(arguments.recordings, arguments.host)
    except RecordingError as error:
        sys.exit(str(error))
    duration_ms = (len(received) - 1) * BIN_MS
    if duration_ms < 10_000:
        sys.exit("the recordings must last at least 10 s in all")
    horizon = math.ceil(duration_ms / MEAN_SLEEP_MS)
    print(
        f"{len(arguments.recordings)} recordings, {duration_ms / 1000:.0f} s, "
        f"{received[-1] / 1e6:.1f} MB received, γ {GAMMA:g}, T {horizon}"
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    learned = draw_figure_1(received, horizon, arguments.out)
    if not draw_regret(learned.expert_losses, arguments.out):
        sys.exit("a measured regret is outside its bounds")


if __name__ == "__main__":
    main()
