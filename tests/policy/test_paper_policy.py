"""The paper's policy."""

import math

import numpy as np
import pytest

from wifiadapt.config import Config
from wifiadapt.learning import LearnAlpha, optimal_alphas
from wifiadapt.policy.paper_loss import PaperPolicy, paper_losses
from wifiadapt.radio.drivers import modelled_radio
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Observation


def test_the_papers_loss():
    losses = paper_losses(np.array([100.0, 1000.0]), rx_bytes=5000, slept_ms=250, gamma=1e-7)
    assert losses == pytest.approx([0.01 + 0.01, 1 + 0.001])


def test_the_paper_policy_sleeps_for_the_weighted_mean():
    times = np.arange(100.0, 1001, 100)
    published = LearnAlpha(10, optimal_alphas(1 / 52_200))
    policy, now = PaperPolicy(Config(loss="paper"), Radio()), 0.0
    plan = policy.step(Observation(now))
    assert plan.ask_at == pytest.approx(0.55)
    for rx_bytes in (0, 40_000, 90_000, 0, 0, 2e6, 300):
        slept_ms, now = (plan.ask_at - now) * 1000, plan.ask_at
        published.update(1e-7 * rx_bytes * times**2 / (2 * slept_ms) + 1 / times)
        plan = policy.step(Observation(now, rx_bytes=rx_bytes))
        assert (plan.ask_at - now) * 1000 == pytest.approx(published.weights @ times, rel=1e-3)


def test_an_early_wake_is_not_a_round_of_the_papers():
    steady, disturbed = (PaperPolicy(Config(), Radio()) for _ in range(2))
    end = steady.step(Observation(0)).ask_at
    disturbed.step(Observation(0))
    disturbed.step(Observation(0.2, rx_bytes=7000))
    assert disturbed.step(Observation(end, rx_bytes=1000)) == steady.step(
        Observation(end, rx_bytes=8000)
    )


@pytest.mark.parametrize(
    ("polling_ms", "hold_s", "beacons"), [(40, math.inf, 1), (100, 0, 1), (700, 0, 7)]
)
def test_a_sleep_maps_to_the_nearest_listen_interval(polling_ms, hold_s, beacons):
    config = Config(polling_times_ms=[polling_ms], skip_dtim=True)
    plan = PaperPolicy(config, modelled_radio("brcmfmac", 2)).step(Observation(0))
    assert (plan.hold_s, plan.listen_beacons) == (hold_s, beacons)
    assert math.isclose(plan.ask_at, polling_ms / 1000)
