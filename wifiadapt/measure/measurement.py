"""Learn what the owner's radio really does, and say nothing until the evidence is strong."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from wifiadapt.measure import arrivals
from wifiadapt.measure.arrivals import ON_BEACON, SCATTERED, TIMERS_S, Floats
from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.hardware import USUAL_TIMER_S, Radio
from wifiadapt.radio.prices import SHORTEST_FRAMED_TIMER_S
from wifiadapt.radio.types import NEVER, Packet

_SHORTEST_SILENCE_S = 0.02
# Beacons are found from so many of the longest silences in a batch.
_FOLDED = 24
_BATCH = 500
# Over longer than this, the drift between two clocks is not steady.
_BATCH_S = 3600.0
_EXAMINE_AFTER_S = 30.0
# One conversation with a peer that dozes looks the same, so the evidence must last.
_LEAST_EVIDENCE_S = 300.0
# No driver's timer is this long.
_SURELY_DOZING_S = 2.5
# In nats: a timer that is this much less likely than the best is ruled out, and so is a whole
# account of the radio at the second.
_UNLIKELY, _RULED_OUT = 6, 15
# No account falls further behind than this, so that a radio which changes is followed.
_FURTHEST_BEHIND = 40
_WIDEST_BRACKET = 1.4
_NEVER_DOZES_S = 1800.0

# The columns of a sample.
_TIME, _SINCE_PACKET, _SINCE_FRAME, _TIMER, _LISTEN = range(5)


class Findings(NamedTuple):
    """None until there is enough evidence."""

    dozes: bool | None = None
    timer_s: float | None = None  # where it is not the one that was assumed or set
    timer_obeyed: bool | None = None
    frames_work: bool | None = None


class Measurement:
    """Of one device. It needs no help from any sender."""

    def __init__(self) -> None:
        self.findings = Findings()
        self.polled: dict[int, int] = {}  # in beacons: what we took it to be, and what it is
        self._batch: deque[tuple[float, ...]] = deque(maxlen=_BATCH)
        # By whether frames wake it, whether it obeys our timer, and TIMERS_S. In nats.
        self._accounts = np.zeros((2, 2, len(TIMERS_S)))
        self._polls: deque[tuple[int, int]] = deque(maxlen=3)  # which must agree
        self._dozing_since = NEVER
        self._examined_at = self._last_packet = -NEVER

    def interrupt(self) -> None:
        """Beacons may be another access point's from here on."""
        self._batch.clear()
        self.polled.clear()
        self._polls.clear()
        self._last_packet = -NEVER

    def restart_silence(self, now: float) -> None:
        """The radio was awake until now, by other means than packets and frames."""
        self._last_packet = now

    def observe(self, packets: Sequence[Packet], awake: Wakefulness, assumed: Radio) -> bool:
        """Call before `awake` hears of the packets. Returns whether the findings may be new."""
        last, stirred_at, setting = self._last_packet, awake.stirred_at, awake.setting
        for time, inbound, _ in packets:
            if time - last > _SHORTEST_SILENCE_S and inbound and setting.dozes and last > -NEVER:
                since_frame_s = max(time - max(last, stirred_at), 0)
                timer_s = assumed.timer_s_at(setting.timer_ms)
                listen = setting.listen_beacons or assumed.dtim
                self._batch.append((time, time - last, since_frame_s, timer_s, listen))
            last = time
        self._last_packet = last
        if len(self._batch) < _FOLDED or last - self._examined_at < _EXAMINE_AFTER_S:
            return False
        self._examined_at = last
        return self._examine(assumed)

    def applied_to(self, radio: Radio) -> Radio:
        """The radio with what was measured in place of what was assumed."""
        dozes, timer_s, _, frames_work = self.findings
        if dozes is False:
            # It may begin to, so frames at this timer's rate must not be trusted with a guard.
            timer_s, frames_work = _NEVER_DOZES_S, False
        if timer_s:
            radio = replace(radio, timer_s=timer_s, timer_fixed=True, tunable=False)
        if frames_work is False:
            radio = replace(radio, frames=False)
        if not radio.tunable and radio.dtim in self.polled:
            radio = replace(radio, dtim=self.polled[radio.dtim])
        return radio

    def _examine(self, assumed: Radio) -> bool:
        batch = np.array(self._batch)
        batch = batch[batch[:, _TIME] > batch[-1, _TIME] - _BATCH_S]
        batch = batch[~arrivals.on_senders_timers(batch[:, _TIME])]
        if len(batch) < _FOLDED:
            return False
        # Where frames work, the silence since one counts. Where they do not, that since a packet.
        for silences_s in (batch[:, _SINCE_FRAME], batch[:, _SINCE_PACKET]):
            longest = np.sort(silences_s.argsort()[-_FOLDED:])
            times, shortest_s = batch[longest, _TIME], silences_s[longest].min()
            beacons = arrivals.fold(times, assumed.beacon_s)
            on_beacon = beacons.bring(times).mean()
            if on_beacon < SCATTERED and batch[longest, _SINCE_FRAME].min() > _SURELY_DOZING_S:
                self.findings, self._accounts[:] = Findings(dozes=False), 0
                self._dozing_since = NEVER
                self.interrupt()
                return True
            long = batch[silences_s >= 0.7 * shortest_s]
            if beacons.bring(long[:, _TIME]).mean() < ON_BEACON:
                long = batch[longest]
            listen = int(long[-1, _LISTEN])
            if on_beacon < ON_BEACON:
                continue
            if (polled := arrivals.polled_beacons(beacons, long[:, _TIME], listen)) is not None:
                if polled and (long[:, _LISTEN] == listen).all():
                    self._polls.append((listen, polled))
                # The fit holds only between the arrivals that it was made from.
                self._weigh(batch[longest[0] : longest[-1] + 1], beacons, assumed)
                self._batch.clear()
                self._dozing_since = min(self._dozing_since, times[0])
                if times[-1] - self._dozing_since < _LEAST_EVIDENCE_S:
                    return False
                self.findings = _conclude(self._accounts, self.findings.timer_s)
                if len(self._polls) > 1 and len(set(self._polls)) == 1:
                    self.polled.update([self._polls[0]])
                return True
        return False

    def _weigh(self, samples: Floats, beacons: arrivals.Beacons, assumed: Radio) -> None:
        brought, accounts = beacons.bring(samples[:, _TIME]), self._accounts
        for frames, obeyed in product((0, 1), repeat=2):
            silences_s = samples[:, _SINCE_FRAME if frames else _SINCE_PACKET]
            if obeyed:  # as if each timer had been the usual one
                silences_s = silences_s * USUAL_TIMER_S / samples[:, _TIMER]
            accounts[frames, obeyed] += arrivals.timer_likelihoods(silences_s, brought, beacons)
        np.maximum(accounts - accounts.max(), -_FURTHEST_BEHIND, out=accounts)


def _conclude(accounts: Floats, earlier_timer_s: float | None) -> Findings:
    without_frames, with_frames = accounts.max(axis=1) > -_RULED_OUT
    frames_work = None
    if not with_frames[TIMERS_S >= SHORTEST_FRAMED_TIMER_S].any():
        frames_work = False
    elif not (without_frames.any() or with_frames[TIMERS_S < SHORTEST_FRAMED_TIMER_S / 1.5].any()):
        frames_work = True

    if_fixed, if_obeyed = accounts.max(axis=0)
    as_set = (TIMERS_S > USUAL_TIMER_S / 1.2) & (TIMERS_S < USUAL_TIMER_S * 1.2)
    if _agrees(TIMERS_S[if_obeyed > -_UNLIKELY], USUAL_TIMER_S):
        return Findings(True, None, True, frames_work)
    fixed_s = TIMERS_S[if_fixed > -_UNLIKELY]
    if not _is_narrow(fixed_s) or (if_obeyed[as_set] > -_UNLIKELY).any():
        return Findings(True, None, None, frames_work)
    if earlier_timer_s and _agrees(fixed_s, earlier_timer_s):  # a new one would restart the learner
        return Findings(True, earlier_timer_s, False, frames_work)
    # Frames that come early do no harm, so of the timers that fit, a short one.
    return Findings(True, round(float(fixed_s[len(fixed_s) // 3]), 3), False, frames_work)


def _is_narrow(bracket_s: Floats) -> bool:
    return bool(len(bracket_s) and bracket_s[-1] <= _WIDEST_BRACKET * bracket_s[0])


def _agrees(bracket_s: Floats, timer_s: float) -> bool:
    """Whether a narrow bracket holds this timer, give or take the spread of arrivals."""
    return _is_narrow(bracket_s) and bool(bracket_s[0] / 1.1 <= timer_s <= bracket_s[-1] * 1.15)
