"""Time and memory of the commands, and of the service over a simulated month."""

import gc
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import psutil

from tests.bench.tables import table
from tests.commands import CTL, WIFIADAPT
from tests.standin.kernel import Kernel
from tests.standin.machine import Machine

ROWS_PER_DAY = 864_000
# A process of its own measures, since a child's peak memory starts at that of its parent.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(*command, **environment):
    """Seconds, and peak MiB."""
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], env=os.environ | environment
    )
    return tuple(map(float, output.split()))


def write_counters(path, days, busy_samples, quiet_samples):
    """Busy and quiet stretches of random length, with these means."""
    chance = random.Random(1)
    rx_bytes = tx_bytes = rx_packets = tx_packets = 0
    busy = False
    with path.open("w") as file:
        file.write("time_s,rx_bytes,tx_bytes,rx_packets,tx_packets\n")
        for tick in range(days * ROWS_PER_DAY):
            busy ^= chance.random() < 1 / (busy_samples if busy else quiet_samples)
            if busy:
                packets = chance.randint(1, 20)
                rx_bytes, rx_packets = rx_bytes + packets * 900, rx_packets + packets
                tx_bytes, tx_packets = tx_bytes + packets * 80, tx_packets + packets
            file.write(f"{tick / 10},{rx_bytes},{tx_bytes},{rx_packets},{tx_packets}\n")


def write_sparse_packets(path):
    """A day of packets of any size and direction, two seconds apart on average."""
    chance, time_s = random.Random(1), 0.0
    with path.open("w") as file:
        file.write("time_s,direction,bytes\n")
        while (time_s := time_s + chance.expovariate(0.5)) < 86_400:
            file.write(f"{time_s:.6f},{chance.choice(['rx', 'tx'])},{chance.randint(60, 1500)}\n")


def dry_runs(scratch, traces):
    path = scratch / "counters.csv"
    for label, days, busy, quiet in (
        ("a day, bursts of 0.5 s every 3 s", 1, 5, 25),
        ("ten such days", 10, 5, 25),
        ("a day, never silent", 1, 10**9, 1),
        ("a day, each sample busy by a coin toss", 1, 2, 2),
    ):
        write_counters(path, days, busy, quiet)
        yield f"Dry run: {label}", *measure(*WIFIADAPT, "--dry-run", path)
    write_sparse_packets(path)
    yield "Dry run: a day of sparse random packets", *measure(*WIFIADAPT, "--dry-run", path)
    smallest = min(traces, key=lambda trace: trace.stat().st_size)
    yield "Dry run: the smallest trace", *measure(*WIFIADAPT, "--dry-run", smallest)
    yield "`compare`: every trace", *measure(*CTL, "compare", *traces)
    yield "`compare --all`: every trace", *measure(*CTL, "compare", "--all", *traces)


def status_against_python(scratch):
    # An empty environment, since hooks in ours would slow `python -c pass` and flatter the ratio.
    venv.create(scratch / "empty", symlinks=True)
    python = scratch / "empty/bin/python"
    (scratch / "config.toml").touch()
    command = [sys.executable, "-m", "tests.standin.service", "lo", scratch]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        environment = {"WIFIADAPT_RUN_DIRECTORY": str(scratch), "PYTHONPATH": str(Path.cwd())}
        environment["PYTHONDONTWRITEBYTECODE"] = ""
        pairs = [
            (
                measure(python, *CTL[1:], "status", **environment)[0],
                measure(python, "-c", "pass")[0],
            )
            for _ in range(40)
        ]
        service.kill()
    status_s, bare_s = map(statistics.median, zip(*pairs, strict=True))
    print(f"status: {status_s * 1000:.0f} ms, {status_s / bare_s:.1f} times `python -c pass`")


def month(scratch):
    machine, chance, resident = Machine(Kernel(), scratch), random.Random(1), []
    started = time.perf_counter()
    for _ in range(30):
        for _ in range(1440):
            machine.run(10, chance.choice([0.2, 1, 2.5, 10]))
            machine.run(50)
        machine.air.frames.clear()
        machine.air.delays.clear()
        machine.notices.clear()
        machine.status()
        gc.collect()
        resident.append(psutil.Process().memory_info().rss / 2**20)
    print(
        f"A simulated month: {machine.wakes:,} wakes in {time.perf_counter() - started:.0f} s; "
        "resident MiB after days 1, 10, 20 and 30:",
        *(f"{resident[day - 1]:.1f}" for day in (1, 10, 20, 30)),
    )


def main(traces, out):
    with tempfile.TemporaryDirectory() as name:
        rows = [[label, f"{s:.1f}", f"{mib:.0f}"] for label, s, mib in dry_runs(Path(name), traces)]
        table("Commands", ["", "seconds", "peak MiB"], rows)
        status_against_python(Path(name))
        month(Path(name))
