"""The default policy's losses, and its promises to the service."""

import math
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wifiadapt.config import Config
from wifiadapt.policy.experts import Experts, Tuning
from wifiadapt.policy.hardware import Radio, modelled_radio
from wifiadapt.policy.radio_loss import RadioPolicy
from wifiadapt.policy.types import NEVER, Observation

LAPTOP = Radio()
PI = modelled_radio("brcmfmac", 2)
PLAIN_PI = modelled_radio("brcmfmac", 2, vendor_controls=False)
SHARP = Tuning(toggle_charge_s=0.5, toggle_advance=0.2, blur=0.01, tunable_wait_factor=1)


def hear(policy, times, inbound=True):
    return policy.step(Observation(times[-1], [(time, inbound, 100) for time in times]))


def test_a_loss_is_time_awake_and_beacons_and_waiting_and_a_toggle():
    experts = Experts(Config(hold_times_ms=[100, 500, 2000]), LAPTOP, SHARP)
    beacons = 0.003 / 0.2048
    free = [0.1 + 0.9 * beacons, 0.5 + 0.5 * beacons + 0.5, 1 + 0.1]
    assert experts.losses(1, waits=False) == pytest.approx(free)
    assert experts.losses(1, waits=True) - free == pytest.approx([3.072, 3.072, 0])


def test_a_hold_pays_for_a_toggle_from_when_power_save_goes_back_on():
    experts = Experts(Config(hold_times_ms=[2000, 2500, 4000]), PLAIN_PI, SHARP)
    assert experts.losses(1, waits=True) == pytest.approx([1, 1.5, 1.1])


def test_a_hold_that_only_just_covers_a_silence_pays_part_of_the_wait():
    barely, amply = Experts(Config(hold_times_ms=[1050, 4000]), LAPTOP, Tuning()).losses(1, True)
    assert 2 < barely < 3
    assert 1 < amply < 1.1


@pytest.mark.parametrize(
    ("radio", "skip_dtim", "holds_s", "beacons"),
    [
        (LAPTOP, True, [0.1, 0.5, 4], [2]),
        (PLAIN_PI, False, [2, 4], [2]),
        (PI, False, [0.05, 0.1, 0.5, 4], [1, 2]),
        (PI, True, [0.05, 0.1, 0.5, 4], [1, 2, 5]),
    ],
)
def test_times_that_the_radio_cannot_tell_apart_are_one_expert(radio, skip_dtim, holds_s, beacons):
    config = Config(
        hold_times_ms=[4000, 50, 100, 500], polling_times_ms=[100, 200, 500], skip_dtim=skip_dtim
    )
    experts = Experts(config, radio, Tuning())
    assert (experts.holds_s, experts.beacons) == (holds_s, beacons)


def test_a_long_driver_timer_is_not_toggled_for_silences_that_it_covers():
    policy = RadioPolicy(Config(), PLAIN_PI)
    assert all(hear(policy, [n * 0.7]).setting.power_save for n in range(100))


def test_polling_is_quick_only_while_inbound_packets_meet_a_dozing_radio():
    policy = RadioPolicy(Config(), PI)
    assert hear(policy, [n * n for n in range(10, 20)]).setting.listen_beacons == 1
    assert hear(policy, [n * 600 for n in range(1, 9)], inbound=False).setting.listen_beacons == 2


def test_a_larger_gamma_holds_longer():
    policies = [RadioPolicy(Config(gamma=gamma), LAPTOP) for gamma in (1, 30, 300)]
    for policy in policies:
        hear(policy, list(accumulate([0.4, 4, 0.4, 0.4, 5, 0.4, 0.4, 6, 0.4, 0.4] * 9)))
    short, usual, long = (policy.belief().hold_s for policy in policies)
    assert short == 0.1 < usual < long == 8


def test_a_change_is_followed_as_quickly_after_a_million_steady_rounds():
    def rounds_to_follow(steady_rounds):
        policy = RadioPolicy(Config(), LAPTOP)
        hear(policy, range(0, 2 * steady_rounds + 1, 2), inbound=False)
        assert policy.belief().hold_s == 0.1
        for rounds in range(1, 100):
            hear(policy, [2 * steady_rounds + rounds])
            if policy.belief().hold_s > 1:
                return rounds
        return math.inf

    assert rounds_to_follow(1_000_000) <= rounds_to_follow(20) + 1 <= 5


def test_nothing_is_learned_across_an_interruption_or_from_an_overflow():
    policy = RadioPolicy(Config(), LAPTOP)
    untaught = policy.belief()
    hear(policy, [1])
    policy.interrupt()
    hear(policy, [2])
    policy.step(Observation(3, [(3, True, 100)], overflowed=True))
    assert policy.belief() == untaught


@pytest.mark.parametrize("radio", [LAPTOP, PI])
def test_a_flood_is_looked_at_rarely(radio):
    policy, now, looks = RadioPolicy(Config(), radio), 0.0, 0
    while now < 600:
        decision = policy.step(Observation(now, [(now, True, 1500)], overflowed=True))
        assert not decision.wake_on_traffic
        now, looks = decision.wake_at, looks + 1
    assert looks < 330


def test_a_step_before_a_rare_look_ends_a_hold_that_is_over():
    policy = RadioPolicy(Config(), LAPTOP)
    assert not hear(policy, [n / 50 for n in range(3001)]).setting.power_save
    assert policy.step(Observation(60 + policy.belief().hold_s)).setting.power_save


times_ms = st.lists(st.floats(10, 60_000), min_size=1, max_size=6)
steps = st.tuples(st.floats(0, 6) | st.floats(0, 1e7), st.sampled_from([None, True, False]))


@settings(derandomize=True, deadline=None)
@given(
    st.builds(
        Config,
        gamma=st.floats(0.01, 10_000),
        hold_times_ms=times_ms,
        polling_times_ms=times_ms,
        skip_dtim=st.booleans(),
    ),
    st.sampled_from([LAPTOP, PI, PLAIN_PI]),
    st.lists(steps, max_size=30),
)
def test_any_settings_and_traffic_give_sound_decisions(config, radio, history):
    policy, now = RadioPolicy(config, radio), 0.0
    for elapsed_s, inbound in history:
        now += elapsed_s
        decision = policy.step(Observation(now, [] if inbound is None else [(now, inbound, 60)]))
        assert decision.wake_at > now
        assert inbound is None or not decision.wake_on_traffic
        assert decision.wake_on_traffic or decision.wake_at < NEVER
    assert sum(weight for _, weight in policy.belief().experts) == pytest.approx(1)
    silent = policy.step(Observation(now + 140))
    assert (silent.setting.power_save, silent.wake_at, silent.wake_on_traffic) == (
        True,
        NEVER,
        True,
    )
