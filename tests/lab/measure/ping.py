"""A ping each second from the access point, under each policy; then status and doctor."""

import statistics
import time

from tests.lab.measure._setting import stations_by_policy
from tests.lab.rig.shell import run
from tests.lab.rig.traffic import ping_times_ms, pinging

with stations_by_policy() as (stations, _):
    print("| policy | median, ms | 95th percentile, ms | worst, ms |\n|---|---|---|---|")
    for policy, station in reversed(stations.items()):
        times = ping_times_ms(station, 120)
        p95 = statistics.quantiles(times, n=20)[-1]
        print(f"| {policy} | {statistics.median(times):.2f} | {p95:.2f} | {max(times):.2f} |")

with stations_by_policy(["wifiadapt"]) as (stations, _):
    time.sleep(540)
    with pinging(stations["wifiadapt"], interval_s=1):
        time.sleep(60.2)
        for command in ("wifiadaptctl status", "wifiadaptctl doctor"):
            print(f"\n$ {command}\n{run(command)}")
