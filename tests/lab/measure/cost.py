"""What the running service uses. The guest's processor does one instruction a nanosecond."""

import time
from pathlib import Path

import psutil

from tests.lab.measure._setting import stations_by_policy
from tests.lab.measure._synthetic import typing_trace
from tests.lab.rig.player import play
from tests.lab.rig.shell import run
from tests.lab.rig.traffic import chatter, download


def usage(daemon):
    """Time, the kernel's count of the daemon's sleeps, and its seconds on the processor."""
    cpu_ns = int(Path(f"/proc/{daemon.pid}/schedstat").read_text().split()[0])
    return time.monotonic(), daemon.num_ctx_switches().voluntary, cpu_ns / 1e9


with stations_by_policy(["wifiadapt"]) as (stations, service):
    station, daemon = stations["wifiadapt"], psutil.Process(service.pid)
    loads = {
        "silent": lambda: time.sleep(600),
        "chatter only": lambda: chatter(300),
        "typing": lambda: play(typing_trace(), [station]),
        "saturating download, 15 s": lambda: download(station, seconds=15, rate=0),
        "saturating download, 60 s": lambda: download(station, seconds=60, rate=0),
    }
    print("| link | wakes a second | CPU, % | RSS, MiB | threads |\n|---|---|---|---|---|")
    for name, load in loads.items():
        time.sleep(15)
        before = usage(daemon)
        load()
        seconds, wakes, cpu_s = (new - old for new, old in zip(usage(daemon), before, strict=True))
        print(
            f"| {name} | {wakes / seconds:.3f} | {100 * cpu_s / seconds:.4f} "
            f"| {daemon.memory_info().rss / 2**20:.1f} | {daemon.num_threads()} |"
        )
    print(run("systemd-analyze security wifiadapt").splitlines()[-1])
