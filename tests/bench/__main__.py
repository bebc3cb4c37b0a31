"""Print the figures of docs/benchmarks.md, and redraw its pictures."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.bench import corpus, measuring, own_cost, speed, tuning, worked_example
from wifiadapt.replay.score import traffic_class

# The traffic nearest to the paper's, which was web browsing from home.
PAPER_CLASSES = ("idle", "mixed", "shell", "web")
# Some of each class, since the lab takes half a minute for a trace.
LAB_TRACES = {
    "bulk-http-download", "call-whatsapp-voice", "idle-phone-push", "iot-iec104-telemetry",
    "mixed-mac-skype", "shell-rlogin-server", "shell-ssh-chaff-client", "shell-ssh-pauses-client",
    "stream-youtube-short", "web-desktop-news", "web-windows-busy-lan",
}  # fmt: skip


def paper(traces, out):
    chosen = [path for path in traces if traffic_class(path.name) in PAPER_CLASSES] or traces
    command = [sys.executable, "-m", "tests.bench.paper_figure", *chosen, "--out", out]
    subprocess.run(command, check=True)


def lab(traces, out):
    chosen = [path for path in traces if path.stem in LAB_TRACES] or traces
    for words in (["ping"], ["cost"], ["traces", *chosen], ["startup"]):
        subprocess.run([sys.executable, "-m", "tests.lab", "--measure", *words], check=True)


def traces_in(folder):
    traces = sorted(Path(folder).glob("*.csv"))
    if not traces:
        raise argparse.ArgumentTypeError(f"{folder} holds no .csv file")
    return traces


# Each with the sets of traces that it takes.
PARTS = {
    "corpus": (corpus.main, "long", "short"),
    "tuning": (tuning.main, "long", "short"),
    "measuring": (measuring.main, "long", "short"),
    "speed": (speed.main, "short"),
    "own-cost": (own_cost.main, "long"),
    "paper": (paper, "short"),
    "lab": (lab, "short"),
    "example": (worked_example.main,),
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("long", type=traces_in, help="a folder of long packet traces, CLASS-*.csv")
parser.add_argument("short", type=traces_in, help="the same, of traces that last minutes")
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--out", type=Path, default=Path("build/bench"), help="where pictures go")
arguments = parser.parse_args()
arguments.out.mkdir(parents=True, exist_ok=True)
for name in arguments.only or PARTS:
    run, *sets = PARTS[name]
    run(*(getattr(arguments, each) for each in sets), arguments.out)
