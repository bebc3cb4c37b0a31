"""Seeded traffic, and a run of the service's core through it in the radio model."""

import itertools
import random
from functools import partial
from statistics import fmean

from wifiadapt.config import Config
from wifiadapt.core.steering import learning_policy
from wifiadapt.radio.drivers import modelled_radio
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.simulation import Simulation

HOUR_S = 3600
LAPTOP = modelled_radio("switch", dtim=2)
PI = modelled_radio("brcmfmac", dtim=2)
PLAIN_PI = modelled_radio("brcmfmac", dtim=2, vendor_controls=False)


class Run:
    """Plays (time, inbound, size) packets, and keeps each decision and each packet's delay.

    The profile is balanced unless another is named, so that a Pi saves.
    """

    def __init__(
        self, radio, packets, *, chatter=(), tail_s=20, policy=learning_policy, **settings
    ):
        self.decisions, self._delivered = [], []
        self.frames, settings = [], {"profile": "balanced"} | settings
        steered = Steered(Config(**settings), radio, policy, self._note)
        steered.frames_sent = partial(self._note_frames, steered.frames_sent)
        simulation = Simulation(steered, radio)
        events = [(*packet, True, 0) for packet in packets]
        events = sorted(events + [(time, True, 200, False, 1) for time in chatter])
        simulation.play(events)
        self.end = events[-1][0]
        dozed_s = simulation.model.dozed_s(self.end)
        self.score = simulation.finish(self.end + tail_s)
        self.awake_after_s = tail_s - (simulation.model.dozed_s(self.end + tail_s) - dozed_s)
        self._arrived = [time for time, inbound, _, unicast, _ in events if inbound and unicast]
        self.wakes = sorted({*self.frames, *(time for time, _ in self.decisions)})

    def _note_frames(self, tell_the_core, train):
        first, gap_s, count = train
        self.frames += [first, *(first + gap_s * number for number in range(1, count))]
        return tell_the_core(train)

    def _note(self, policy, observation, decision):
        self.policy = policy
        self.decisions.append((observation.now, decision))
        self._delivered += [time for time, inbound, _ in observation.packets if inbound]

    def changes(self, of):
        """The times at which this part of the setting changed."""
        pairs = itertools.pairwise(self.decisions)
        return [
            time
            for (_, before), (time, after) in pairs
            if getattr(before.setting, of) != getattr(after.setting, of)
        ]

    def delays_ms(self, since=0):
        # The service may not have looked at the very last packets.
        pairs = zip(self._arrived, self._delivered, strict=False)
        return [(delivered - arrived) * 1000 for arrived, delivered in pairs if arrived >= since]

    def share_waiting(self, since=0):
        return fmean(delay > 5 for delay in self.delays_ms(since))


def every(period_s, start, end, jitter_s=0):
    chance = random.Random(period_s)
    count = round((end - start) / period_s)
    return [start + period_s * n + chance.uniform(-jitter_s, jitter_s) for n in range(count)]


def at_random(mean_gap_s, end, seed=0):
    chance = random.Random(seed)
    return sorted(chance.uniform(1, end) for _ in range(round(end / mean_gap_s)))


def typing(seed, start, keys=200, pause_s=(1.5, 5)):
    chance = random.Random(seed)
    gaps = [chance.uniform(*pause_s if n % 25 == 0 else (0.1, 1)) for n in range(1, keys)]
    return list(itertools.accumulate(gaps, initial=start))


def sent(times, size=120):
    return [(time, False, size) for time in times]


def received(times, size=100):
    return [(time, True, size) for time in times]


def answered(times, size=100):
    """Another machine speaks first."""
    return received(times, size) + sent([time + 0.001 for time in times], size)


def acknowledged(times, size=120, after_s=0.004, reply_size=70):
    """This machine speaks first."""
    return sent(times, size) + received([time + after_s for time in times], reply_size)


def idle_night():
    return sent(every(47, 10, 8 * HOUR_S))
