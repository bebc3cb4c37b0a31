"""The caps, and the paper's policy."""

import math
import random

import numpy as np
import pytest

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.controller import Controller
from wifiadapt.policy.hardware import Radio, modelled_radio
from wifiadapt.policy.paper_loss import PaperPolicy, paper_losses
from wifiadapt.policy.types import Decision, Observation, Setting


class Fickle:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def step(self, observation):
        self.wish = Setting(self.chance.random() < 0.5, self.chance.choice([100, 500]), 1)
        return Decision(self.wish, "whim")


def most_in_a_minute(times):
    return max(sum(start <= time <= start + 60 for time in times) for start in times)


@pytest.mark.parametrize("seed", range(5))
def test_the_caps_hold_in_every_minute_and_never_refuse_to_wake(seed):
    policy = Fickle(seed)
    controller = Controller(policy)
    now, before, toggles, tunings = 0.0, controller.setting, [], []
    for _ in range(3000):
        now += policy.chance.expovariate(5)
        decision = controller.step(Observation(now))
        setting = decision.setting
        assert policy.wish.power_save or not setting.power_save
        assert setting == policy.wish or now < decision.wake_at < now + 61
        toggles += [now] * (setting.power_save != before.power_save)
        tunings += [now] * (setting[1:] != before[1:])
        before = setting
    assert most_in_a_minute(toggles) in (29, 30)
    assert most_in_a_minute(tunings) == 60


def test_the_papers_loss():
    losses = paper_losses(np.array([100.0, 1000.0]), rx_bytes=5000, slept_ms=250, gamma=1e-7)
    assert losses == pytest.approx([0.01 + 0.01, 1 + 0.001])


def test_the_paper_policy_sleeps_for_the_weighted_mean():
    times = np.arange(100.0, 1001, 100)
    published = LearnAlpha(10, optimal_alphas(1 / 52_200))
    policy, now = PaperPolicy(Config(loss="paper"), Radio()), 0.0
    decision = policy.step(Observation(now))
    assert decision.wake_at == pytest.approx(0.55)
    for rx_bytes in (0, 40_000, 90_000, 0, 0, 2e6, 300):
        slept_ms, now = (decision.wake_at - now) * 1000, decision.wake_at
        published.update(1e-7 * rx_bytes * times**2 / (2 * slept_ms) + 1 / times)
        decision = policy.step(Observation(now, rx_bytes=rx_bytes))
        assert (decision.wake_at - now) * 1000 == pytest.approx(published.weights @ times, rel=1e-3)


def test_an_early_wake_is_not_a_round_of_the_papers():
    steady, disturbed = (PaperPolicy(Config(), Radio()) for _ in range(2))
    end = steady.step(Observation(0)).wake_at
    disturbed.step(Observation(0))
    disturbed.step(Observation(0.2, rx_bytes=7000))
    assert disturbed.step(Observation(end, rx_bytes=1000)) == steady.step(
        Observation(end, rx_bytes=8000)
    )


@pytest.mark.parametrize(
    ("polling_ms", "setting"),
    [(40, Setting(False)), (100, Setting(True, None, 1)), (700, Setting(True, None, 7))],
)
def test_a_sleep_maps_to_the_nearest_listen_interval(polling_ms, setting):
    config = Config(polling_times_ms=[polling_ms], skip_dtim=True)
    decision = PaperPolicy(config, modelled_radio("brcmfmac", 2)).step(Observation(0))
    assert decision.setting == setting
    assert math.isclose(decision.wake_at, polling_ms / 1000)
