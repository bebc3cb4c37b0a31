"""What starting costs. The guest's processor does one instruction a nanosecond."""

import platform
import resource
import statistics
from pathlib import Path

import psutil

from tests.lab.measure._setting import stations_by_policy
from tests.lab.rig.shell import run

REPEATS = 3


def instructions_until_ready(service):
    service.restart()
    return int(Path(f"/proc/{service.pid}/schedstat").read_text().split()[0])


def instructions_of(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e9


with stations_by_policy(["wifiadapt"]) as (stations, service):
    start = statistics.median(instructions_until_ready(service) for _ in range(REPEATS))
    service.wait_for(stations["wifiadapt"], state="adapting")
    status = statistics.median(instructions_of("wifiadaptctl status") for _ in range(REPEATS))
    rss_mib = psutil.Process(service.pid).memory_info().rss / 2**20
    print("| processor | start, million instructions | status, million instructions | RSS, MiB |")
    print("|---|---|---|---|")
    print(f"| {platform.machine()} | {start / 1e6:.0f} | {status / 1e6:.0f} | {rss_mib:.1f} |")
