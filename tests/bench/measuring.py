"""What the service claims of radios that are not as it assumes, by the stand-in."""

import math
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from tests.bench.tables import table
from tests.measure.test_measurement import lossy_lan, real_radio
from tests.standin.kernel import Kernel, PiKernel
from wifiadapt.replay.evaluation import events_of
from wifiadapt.replay.recording import open_recording

# The kernel, and what is true in spite of it.
RADIOS = {
    "As assumed": (Kernel, {}),
    "300 ms timer, each fourth beacon": (Kernel, {"timer_s": 0.3, "polled_beacons": 4}),
    "Frames do not work": (Kernel, {"frames_work": False}),
    "Never dozes": (Kernel, {"timer_s": math.inf}),
    "A Pi": (PiKernel, {}),
}
LONGEST_S = 6 * 3600
LOOKS = 30


def is_right(key, value, machine):
    air, kernel = machine.air, machine.kernel
    timer_s = air.timer_s or kernel.timer_s
    truth = {
        "dozes": timer_s < math.inf,
        "timer_ms": timer_s * 1000,
        "polling_ms": 102.4 * (air.polled_beacons or kernel.listen_beacons()),
        "frames_work": air.frames_work,
        "hears_broadcasts": True,
    }[key]
    return value == truth if isinstance(truth, bool) else abs(value / truth - 1) <= 0.2


def claims(path, kernel, truth):
    """Each key that was ever claimed, and whether it always was rightly."""
    events = [each for chunk in open_recording(path).chunks() for each in events_of(chunk)]
    end_s = min(events[-1][0], LONGEST_S)
    with tempfile.TemporaryDirectory() as name:
        machine = real_radio(Path(name), kernel(), seed=path.name, **truth)
        start = machine.now + random.Random(path.name).random()
        for time, inbound, size, unicast, _ in events:
            if unicast and time <= end_s:
                machine.air.expect(start + time, size, False, inbound)
            elif inbound and time <= end_s:
                machine.air.broadcasts.append(start + time)
        found = {}
        for _ in range(LOOKS):
            machine.run(end_s / LOOKS)
            for key, value in machine.status()["measured"].items():
                if value is not None and not is_right(key, value, machine):
                    print(f"Wrong on {path.name}, {truth}: {key} = {value}")
                    found[key] = False
                elif value is not None:
                    found.setdefault(key, True)
        machine.stop()
    return found


def minutes_to_find_loss(seed):
    with tempfile.TemporaryDirectory() as name:
        machine = lossy_lan(Path(name), seed, 0.8, hours=2)
        for minute in range(1, 121):
            machine.run(60)
            if machine.status()["guard"]:
                return minute
    return math.inf


def main(long, short, out):
    traces = long + short
    keys = ("dozes", "timer_ms", "polling_ms", "frames_work", "hears_broadcasts")
    rows = []
    for label, (kernel, truth) in RADIOS.items():
        counts = Counter(each for path in traces for each in claims(path, kernel, truth).items())
        wrong = sum(counts[key, False] for key in keys)
        rows.append([label, *(counts[key, True] for key in keys), wrong])
    table(f"Right claims, of {len(traces)} traces", ["Radio", *keys, "wrong claims"], rows)

    minutes = [minutes_to_find_loss(seed) for seed in range(100)]
    print(
        f"80% loss of one broadcast a second is found after {statistics.median(minutes):g} min "
        f"(median), within 30 in {sum(each <= 30 for each in minutes)} runs of {len(minutes)}"
    )
    with tempfile.TemporaryDirectory() as name:
        machine = lossy_lan(Path(name), 0, 0, hours=24)
        for hours in (1, 24):
            machine.run(100 + hours * 3600 - machine.now)
            awake_s = hours * 3600 - machine.air.dozed_s()
            work_s = 0.005 * (machine.wakes + len(machine.air.frames))
            print(
                f"A sound radio, idle for {hours} h: energy {(awake_s + work_s) / hours / 3600:.2%}"
            )
