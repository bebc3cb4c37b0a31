"""CPU, wakes and memory of the running service. Needs root.

Each trace plays in real time over a veth pair in a private network namespace, to its own service
with the real counters and traffic socket. Only nl80211 is a stand-in, and its time counts as ours.
"""

import heapq
import itertools
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.bench.tables import table
from wifiadapt.replay.evaluation import TAIL_S, events_of
from wifiadapt.replay.recording import open_recording
from wifiadapt.replay.score import traffic_class

SECONDS = int(os.environ.get("SECONDS_PER_TRACE", "240"))
FLOOD_S = 20
NEAR, FAR, GROUP = bytes.fromhex("020000000001"), bytes.fromhex("020000000002"), b"\xff" * 6
BARE_LOOP = """
import os, sys, time
names = "rx_bytes tx_bytes rx_packets tx_packets".split()
files = [os.open(f"/sys/class/net/{sys.argv[1]}/statistics/{name}", os.O_RDONLY) for name in names]
print(flush=True)
while True:
    counts = [int(os.pread(file, 24, 0)) for file in files]
    time.sleep(0.1)
"""


class Link:
    """A veth pair with a process that watches its near end."""

    def __init__(self, number, stack, bare=False):
        near, far = f"near{number}", f"far{number}"
        script = (
            f"link add {near} address {NEAR.hex(':')} type veth peer name {far}\n"
            f"link set {near} addrgenmode none\nlink set {far} addrgenmode none\n"
            f"link set {near} up\nlink set {far} up\n"
        )
        subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
        self.ends = {}
        for inbound, name in ((False, near), (True, far)):
            end = self.ends[inbound] = stack.enter_context(
                socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
            )
            end.bind((name, 0))
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        Path(directory, "config.toml").write_text('mode = "adapt"')
        arguments = (
            ["-c", BARE_LOOP, near] if bare else ["-m", "tests.standin.service", near, directory]
        )
        child = stack.enter_context(
            subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE)
        )
        stack.callback(child.kill)
        child.stdout.readline()
        self.process = psutil.Process(child.pid)

    def send(self, inbound, size, unicast=True):
        destination = GROUP if not unicast else NEAR if inbound else FAR
        # An experimental ethertype, which nothing answers.
        self.ends[inbound].send((destination + FAR + b"\x88\xb6").ljust(min(size, 1514), b"\0"))

    def used(self):
        """Seconds on a CPU, and times that it went to sleep."""
        nanoseconds = int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0])
        return nanoseconds / 1e9, self.process.num_ctx_switches().voluntary


def looped(path):
    """A trace's packets, over and over, with the model's five seconds of silence between."""
    packets = [event[:4] for chunk in open_recording(path).chunks() for event in events_of(chunk)]
    for start in itertools.count(0, packets[-1][0] + TAIL_S):
        yield from ((start + time_s, *rest) for time_s, *rest in packets)


def rates(links, action):
    """Each link's percent of a core and wakes a second, while the action runs."""
    time.sleep(1)
    before, started = [link.used() for link in links], time.monotonic()
    action()
    seconds = time.monotonic() - started
    after = [link.used() for link in links]
    return [
        (100 * (cpu - cpu_before) / seconds, (wakes - wakes_before) / seconds)
        for (cpu, wakes), (cpu_before, wakes_before) in zip(after, before, strict=True)
    ]


def play(streams):
    def tagged(link, stream):
        return ((time_s, link, rest) for time_s, *rest in stream)

    merged = heapq.merge(*itertools.starmap(tagged, streams), key=lambda event: event[0])
    events = list(itertools.takewhile(lambda event: event[0] < SECONDS, merged))
    started = time.monotonic()
    for time_s, link, packet in events:
        if (wait_s := started + time_s - time.monotonic()) > 0.0005:
            time.sleep(wait_s)
        link.send(*packet)


def flood(link, packets_per_s):
    started, sent = time.monotonic(), 0
    while (elapsed := time.monotonic() - started) < FLOOD_S:
        if packets_per_s and sent > elapsed * packets_per_s:
            time.sleep(0.001)
        else:
            link.send(sent % 3 > 0, 1514)
            sent += 1
    link.flood_rate = sent / FLOOD_S


def measure(traces):
    subprocess.run(["mount", "-t", "sysfs", "sysfs", "/sys"], check=True)
    with ExitStack() as stack:
        links = [Link(number, stack) for number in range(len(traces) + 2)]
        silent, chatty, bare = *links[-2:], Link(len(links), stack, bare=True)
        chatter = ((tick / 5, True, 300, False) for tick in itertools.count())
        streams = [*zip(links, map(looped, traces), strict=False), (chatty, chatter)]
        *by_trace, of_silent, of_chatty, of_bare = rates([*links, bare], lambda: play(streams))
        by_class = defaultdict(list)
        for path, result in zip(traces, by_trace, strict=True):
            by_class[traffic_class(path.name)].append(result)
        rows = {
            "The traces": mean([mean(results) for results in by_class.values()]),
            "A bare Python loop that reads the counters at 10 Hz": of_bare,
            "A silent link": of_silent,
            "Broadcast chatter alone": of_chatty,
        }
        for packets_per_s in (1000, 10_000, None):
            (result,) = rates([silent], lambda rate=packets_per_s: flood(silent, rate))
            rows[f"A transfer of {silent.flood_rate:,.0f} packets a second"] = result
        cells = [[label, f"{cpu:.4f}", f"{wakes:.2f}"] for label, (cpu, wakes) in rows.items()]
        table("The running service", ["", "% of a core", "wakes/s"], cells)
        resident = max(link.process.memory_info().rss for link in links) / 2**20
        threads = max(link.process.num_threads() for link in links)
        print(f"Most resident memory: {resident:.1f} MiB; threads: {threads}")


def mean(pairs):
    return tuple(map(statistics.fmean, zip(*pairs, strict=True)))


def main(traces, out):
    if os.geteuid():
        print("The service's own cost was not measured: that needs root, for a network namespace.")
        return
    command = ["unshare", "--net", "--mount", sys.executable, "-m", "tests.bench.own_cost", *traces]
    subprocess.run(command, check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})


if __name__ == "__main__":
    measure([Path(name) for name in sys.argv[1:]])
