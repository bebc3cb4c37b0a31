"""Plays packet traces over the air under each policy, and prints the lab beside the model."""

import contextlib
import json
import sys
import time
from pathlib import Path

from tests.lab.measure._setting import stations_by_policy
from tests.lab.measure._synthetic import typing_trace
from tests.lab.rig.air import BEACON_S, Capture, coming_beacon
from tests.lab.rig.player import play, read_trace, write_trace
from tests.lab.rig.shell import run
from tests.lab.rig.traffic import ping_times_ms

# The model's price of a second of dozing at DTIM 1: 3 ms for each beacon, and 1%.
DOZING_ENERGY = 0.003 / BEACON_S + 0.01
PRICE_S = 0.005


def modelled_awake(score):
    """The model's energy, less the service's own work and the price of dozing."""
    actions_per_s = (score["frames_per_min"] + score["toggles_per_min"]) / 60
    energy = score["energy"] - PRICE_S * (score["wakes_per_s"] + actions_per_s)
    return (energy - DOZING_ENERGY) / (1 - DOZING_ENERGY)


def measure(path):
    with stations_by_policy() as (stations, service), contextlib.ExitStack() as stack:
        captures = [stack.enter_context(Capture(station)) for station in stations.values()]
        for station in stations.values():
            ping_times_ms(station, 1)  # A frame from which the capture learns the station's state.
        service.restart()
        service.outwait_grace(stations["wifiadapt"])
        packets = read_trace(path)
        # The model has a beacon at the first packet, and on a short trace that phase matters.
        start = coming_beacon() - 0.0005
        conversations = play(packets, stations.values(), start)
        end = time.time()
        model = json.loads(run(f"wifiadaptctl compare --json --dtim 1 '{path}'"))["traces"][0]
        for policy, capture, conversation in zip(stations, captures, conversations, strict=True):
            awake = capture.awake_share(start, end)
            waiting = 1000 * conversation.waiting_s() / (end - start)
            modelled = model["policies"][policy]
            print(
                f"| {path.stem} | {policy} | {awake:.3f} | {modelled_awake(modelled):.3f} "
                f"| {waiting:.1f} | {modelled['waiting_ms_per_s']:.1f} | {conversation.lost} |"
            )


typing = Path("synthetic-typing.csv")
write_trace(typing, typing_trace())
print("| trace | policy | awake, lab | model | waiting, ms/s, lab | model | packets lost |")
print("|---" * 7 + "|")
for trace in [typing, *map(Path, sys.argv[1:])]:
    measure(trace)
