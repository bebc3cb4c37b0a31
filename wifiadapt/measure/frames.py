"""Notice a radio that our frames do not keep awake, from everyday traffic.

A packet that met a dozing radio arrives soon after a beacon, and any other at any phase. So if the
packets that only frames should have kept the radio awake for still keep to the beacons, the frames
do nothing. The switch then takes their place, which is safe even if this finding is wrong.
"""

import numpy as np

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER

_BATCH = 48
# The clocks of a station and its access point may each be 100 ppm out. Over a longer batch, the
# search for that drift would find a fit to any slow and regular sender.
_DRIFTS = np.linspace(-2e-4, 2e-4, 25)
_LONGEST_BATCH_S = 600.0
# The length of the mean of the arrivals' phases, as unit vectors. Arrivals that lag the beacon by
# up to 40 ms give 0.77. Random ones reach this in one batch in millions.
_ON_BEACONS = 0.6
# Linux rounds a sender's long timers, ping's among them, to steps that are five beacons long.
_LINUX_STEP = 5
# One conversation with a peer that dozes looks the same, so the evidence must last this long.
_LEAST_EVIDENCE_S = 300.0
# How long the finding stands. No frames are sent meanwhile, so only trying them again can show that
# it was wrong.
_BELIEVED_FOR_S = 86_400.0


class FrameCheck:
    """The check on one network. Frames are not to be used before `useless_until`."""

    def __init__(self) -> None:
        self.useless_until = -NEVER
        self._batch: list[float] = []
        self._suspected_since = NEVER

    def observe(self, arrivals: list[float], radio: Radio) -> bool:
        """Take the times of packets that frames should have kept the radio awake for.

        Returns whether these complete the proof that the frames do nothing.
        """
        batch = self._batch
        batch += arrivals
        if len(batch) < _BATCH:
            return False
        times, self._batch = np.array(batch[-_BATCH:]), []
        if times[-1] - times[0] > _LONGEST_BATCH_S or not _brought_by_polls(times, radio):
            self._suspected_since = NEVER
            return False
        first_batch = self._suspected_since == NEVER
        self._suspected_since = min(self._suspected_since, times[0])
        if first_batch or times[-1] - self._suspected_since < _LEAST_EVIDENCE_S:
            return False
        self.useless_until, self._suspected_since = float(times[-1]) + _BELIEVED_FOR_S, NEVER
        return True


def _brought_by_polls(times: "np.typing.NDArray[np.float64]", radio: Radio) -> bool:
    """Whether these arrivals keep to the beacons, in a way that no regular sender would."""
    # Shape (drifts, arrivals): the beacons since the first arrival, with their fraction.
    beacons = (times - times[0]) / (radio.beacon_s * (1 + _DRIFTS[:, None]))
    mean_phases = np.exp(2j * np.pi * beacons).mean(axis=1)
    best = np.abs(mean_phases).argmax()
    numbers = np.rint(beacons[best] - np.angle(mean_phases[best]) / (2 * np.pi)).astype(int)
    # A sender that is in step with the beacons of its own accord always comes at a multiple of its
    # period, and one on Linux's timers at the same beacon of each five. Polls mix those up.
    polled = np.gcd.reduce(np.diff(numbers)) <= radio.dtim
    on_each_step = np.bincount(numbers % _LINUX_STEP, minlength=_LINUX_STEP).min() > 1
    return bool(abs(mean_phases[best]) > _ON_BEACONS and polled and on_each_step)
