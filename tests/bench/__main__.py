"""Print the figures of docs/benchmarks.md, and redraw its pictures."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.bench import corpus, own_cost, speed, tuning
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
    for words in (["ping"], ["cost"], ["traces", *chosen]):
        subprocess.run([sys.executable, "-m", "tests.lab", "--measure", *words], check=True)


PARTS = {
    "corpus": corpus.main,
    "tuning": tuning.main,
    "speed": speed.main,
    "own-cost": own_cost.main,
    "paper": paper,
    "lab": lab,
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("traces", type=Path, help="a folder of packet traces named CLASS-*.csv")
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--out", type=Path, default=Path("build/bench"), help="where pictures go")
arguments = parser.parse_args()
traces = sorted(arguments.traces.glob("*.csv"))
if not traces:
    parser.error(f"{arguments.traces} holds no .csv file")
arguments.out.mkdir(parents=True, exist_ok=True)
for name in arguments.only or PARTS:
    PARTS[name](traces, arguments.out)
