"""The service's two checks of its radio, on stand-ins whose packets lag the beacon."""

import math
import random
import statistics
import tempfile
from pathlib import Path

from tests.bench.tables import table
from tests.measure.test_broadcasts import lossy_lan
from tests.measure.test_frames import real_radio
from tests.standin.kernel import Kernel, PiKernel
from wifiadapt.replay.evaluation import events_of
from wifiadapt.replay.recording import open_recording

# The kernel, and what is true in spite of it.
RADIOS = {
    "As assumed": (Kernel, {}),
    "Frames do not work": (Kernel, {"frames_work": False}),
    "A Pi": (PiKernel, {}),
}
LONGEST_S = 3 * 3600
LOOKS = 30


def verdicts(path, kernel, truth):
    """Whether frames were ever given up, and whether a guard ever tripped."""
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
        looks = []
        for _ in range(LOOKS):
            machine.run(end_s / LOOKS)
            status = machine.status()
            looks.append((not status["frames_in_use"], bool(status["guard"])))
        machine.stop()
    return [any(each) for each in zip(*looks, strict=True)]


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
    rows = []
    for label, (kernel, truth) in RADIOS.items():
        by_trace = [verdicts(path, kernel, truth) for path in traces]
        rows.append([label, *map(sum, zip(*by_trace, strict=True))])
    table(f"Of {len(traces)} traces", ["Radio", "frames given up", "a guard tripped"], rows)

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
