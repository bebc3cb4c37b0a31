"""What a station has learned of its radio, and so which radio the core goes by."""

from dataclasses import replace

from wifiadapt.core.logbook import Logbook
from wifiadapt.measure.broadcasts import BroadcastCheck
from wifiadapt.measure.findings import Findings, Measured
from wifiadapt.measure.frames import FrameCheck
from wifiadapt.policy.types import Plan
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import SHORTEST_FRAMED_TIMER_S
from wifiadapt.radio.types import Link

# Frames are given up on a link after this many failures in a row. One or two fail whenever a link
# goes down or a queue is full.
_FRAME_FAILURES = 3


class Evidence:
    """What `verify` found of the device, and the two checks of frames and of broadcasts.

    The checks start anew on each network. They can only make the radio safer, by giving up frames
    or by tripping a guard. Neither can end a guard.
    """

    def __init__(self, now: float) -> None:
        self.findings = Findings()
        self.frames, self.broadcasts = FrameCheck(), BroadcastCheck(seed=now)
        self._network: str | None = None
        self._frames_failed = 0  # in a row

    def new_link(self, link: Link | None, now: float) -> None:
        self._frames_failed = 0
        self.broadcasts.interrupt()
        if link and link.ssid != self._network:
            self._network = link.ssid
            self.frames, self.broadcasts = FrameCheck(), BroadcastCheck(seed=now)

    def note_send(self, worked: bool) -> bool:
        """Returns whether frames are given up on this link from now on."""
        self._frames_failed = 0 if worked else self._frames_failed + 1
        return self._frames_failed == _FRAME_FAILURES

    def applied_to(self, assumed: Radio, frames_wanted: bool, now: float) -> Radio:
        """The radio as it is known to be."""
        radio = self.findings.applied_to(assumed)
        failing = self._frames_failed >= _FRAME_FAILURES or now < self.frames.useless_until
        usable = radio.frames and radio.timer_s >= SHORTEST_FRAMED_TIMER_S and not failing
        return replace(radio, frames=usable and frames_wanted)

    def with_sample(self, plan: Plan) -> Plan:
        """Add the window that the check for lost broadcasts needs next."""
        window = self.broadcasts.window
        return plan._replace(windows=sorted([*plan.windows, window])) if window else plan

    def measured(self, assumed: Radio, book: Logbook, now: float) -> Measured:
        found = self.findings
        beacons = found.polled_beacons_on(assumed)
        return Measured(
            dozes=found.dozes,
            timer_ms=found.timer_ms,
            polling_ms=beacons and round(beacons * book.radio.beacon_s * 1000, 1),
            frames_work=False if now < self.frames.useless_until else found.frames_work,
            hears_broadcasts=self.broadcasts.hears,
        )
