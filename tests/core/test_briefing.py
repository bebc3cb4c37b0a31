"""A policy may hear of a young burst late, and nothing else may come of that."""

import random

import pytest

from tests.patterns import LAPTOP, PI, PLAIN_PI, Run, at_random, every, received
from wifiadapt.core import briefing
from wifiadapt.policy.base import Policy
from wifiadapt.policy.types import Plan


class Listener(Policy):
    def __init__(self, config, radio):
        self.told = []

    def step(self, observation):
        if observation.packets:
            self.told.append(observation)
        return Plan("", 0.8, heeds_packets=True)


def bursts(seed):
    chance = random.Random(seed)
    starts = at_random(4, 400, seed)
    return received(
        sorted(time for at in starts for time in every(0.01, at, at + 2 * chance.random() ** 3))
    )


@pytest.mark.parametrize("radio", [LAPTOP, PI, PLAIN_PI])
def test_a_policy_hears_of_each_packet_once_in_order_and_soon(radio):
    packets = bursts(1)
    told = Run(radio, packets, policy=Listener).policy.told
    times = [time for each in told for time, _, _ in each.packets]
    assert len(times) == len(packets)
    assert times == sorted(times)
    assert sum(each.rx_bytes for each in told) == 100 * len(packets)
    assert max(each.now - each.packets[0][0] for each in told) < 1.1 + radio.timer_s


def test_waiting_for_the_end_of_a_burst_spares_calls_and_delays_no_frame(monkeypatch):
    late = Run(LAPTOP, bursts(2), policy=Listener)
    monkeypatch.setattr(briefing, "LONGEST_UNTOLD_S", 0)
    prompt = Run(LAPTOP, bursts(2), policy=Listener)
    assert len(late.policy.told) < 0.5 * len(prompt.policy.told)
    assert (late.frames, late.delays_ms()) == (prompt.frames, prompt.delays_ms())
