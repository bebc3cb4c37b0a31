"""True time awake, from the power-management bit in the frames that a station sends."""

import contextlib
import itertools
import subprocess
import time
from pathlib import Path

import dpkt

from tests.lab.rig.shell import background, run

POWER_MANAGEMENT = 0x10
BEACON_S = 0.1024


def coming_beacon():
    """The `time.time()` of a beacon about half a second from now."""
    heard = run("tcpdump -i hwsim0 --immediate-mode -tt -c 1 type mgt subtype beacon")
    return float(heard.split()[0]) + 5 * BEACON_S


class Capture(contextlib.ExitStack):
    """Listens on hwsim0. A station's state is known from its first frame on."""

    def __init__(self, station):
        super().__init__()
        self._path = Path(f"/run/capture-{station.radio.phy}.pcap")
        self.callback(self._path.unlink)
        command = f"tcpdump -i hwsim0 -Z root -U --immediate-mode -s 64 -w {self._path}"
        tcpdump = self.enter_context(
            background(f"{command} wlan addr2 {station.radio.mac}", stderr=subprocess.PIPE)
        )
        assert any("listening on" in line for line in tcpdump.stderr)

    def awake_share(self, start, end):
        """The share of the time between two `time.time()` readings that the radio was awake."""
        frames = list(self._frames())
        assert frames and frames[0][0] <= start, "the capture has no frame from before the start"
        awake_s = sum(
            max(0, min(until, end) - max(since, start))
            for (since, awake), (until, _) in itertools.pairwise([*frames, (end, None)])
            if awake
        )
        return awake_s / (end - start)

    def awake_share_during(self, action, *arguments):
        start = time.time()
        action(*arguments)
        return self.awake_share(start, time.time())

    def _frames(self):
        time.sleep(0.05)  # Lets tcpdump write what it has heard.
        with self._path.open("rb") as file:
            for stamp, frame in dpkt.pcap.Reader(file):
                radiotap_length = int.from_bytes(frame[2:4], "little")
                yield stamp, not frame[radiotap_length + 1] & POWER_MANAGEMENT
