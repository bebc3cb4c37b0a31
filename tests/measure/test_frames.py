"""The check for a radio that frames do not keep awake, where packets lag the beacon."""

import math
import random

import pytest

from tests.standin.air import BEACON_S
from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.cli.status_text import status_lines


def real_radio(directory, kernel=None, seed=0, mode="adapt", settings=None, lag_s=0.04, **truth):
    """With a clock that drifts, and packets that come some milliseconds after their beacon."""
    chance = random.Random(seed)
    machine = Machine(kernel or Kernel(), directory, mode=mode, **settings or {})
    machine.air.beacon_s = BEACON_S * (1 + chance.uniform(-1.5e-4, 1.5e-4))
    machine.air.lag_s = lambda: chance.uniform(0.001, lag_s)
    vars(machine.air).update(truth)
    return machine


def play(machine, gaps):
    time = machine.now
    for gap_s in gaps:
        machine.air.expect(time := time + gap_s)
    return machine.run(time - machine.now + 1)


def at_random(count, seed=1, longest_s=12):
    chance = random.Random(seed)
    return [0.03 * (longest_s / 0.03) ** chance.random() for _ in range(count)]


@pytest.mark.parametrize("lag_s", [0.008, 0.04])
@pytest.mark.parametrize(
    "gaps", [at_random(1500, longest_s=2), [0.7] * 700], ids=["random", "ping"]
)
def test_a_radio_that_frames_do_not_keep_awake_gets_the_switch_on_that_network(
    tmp_path, gaps, lag_s
):
    settings = {"hold_times_ms": [2000]}
    machine = real_radio(tmp_path, settings=settings, lag_s=lag_s, frames_work=False)
    play(machine, gaps)
    assert max(machine.run(20, ping_every=1)[1:]) == 0
    status = machine.status()
    assert (status["measured"]["frames_work"], status["means"]) == (False, "switch")
    machine.join(b"office")
    assert machine.status()["frames_in_use"]


def test_frames_are_tried_again_after_a_day(tmp_path):
    machine = real_radio(tmp_path, frames_work=False)
    play(machine, [0.7] * 900)
    assert not machine.status()["frames_in_use"]
    machine.run(86_400)
    assert machine.status()["frames_in_use"]


@pytest.mark.parametrize("lag_s", [0.008, 0.03, 0.04])
@pytest.mark.parametrize("longest_s", [1, 12, 100])
def test_everyday_traffic_changes_nothing_on_a_sound_radio(tmp_path, lag_s, longest_s):
    machine = real_radio(tmp_path, lag_s=lag_s)
    play(machine, at_random(1500, longest_s=longest_s))
    status = machine.status()
    assert set(status["measured"].values()) == {None}
    truly_awake_s = machine.now - 100 - machine.air.dozed_s()
    assert status["totals"]["day"]["awake_s"] == pytest.approx(truly_awake_s, rel=0.05)
    assert max(machine.run(20, ping_every=0.3)[15:]) == 0


@pytest.mark.parametrize(
    "gaps", [[0.4096], [1.024], [2.048], [0.7168], [1.024, 0.512, 2.048], [0.1024, 0.4096]], ids=str
)
def test_a_sender_in_step_with_the_beacons_does_not_discredit_frames(tmp_path, gaps):
    machine = real_radio(tmp_path, settings={"hold_times_ms": [4000]})
    play(machine, gaps * round(900 / sum(gaps)))
    assert machine.status()["frames_in_use"]


@pytest.mark.parametrize("seed", range(24))
def test_any_radio_under_any_settings_is_steered_and_given_back(tmp_path, seed):
    chance = random.Random(seed)
    kernel = chance.choice([Kernel, PiKernel])()
    kernel.dtim = chance.choice([1, 2, 3, 10])
    settings = {
        "gamma": chance.choice([0.01, 3, 30, 10_000]),
        "hold_times_ms": chance.sample([10, 100, 500, 2000, 8000, 60_000], chance.randint(1, 4)),
    }
    machine = real_radio(tmp_path, kernel, seed, chance.choice(["auto", "pause"]), settings)
    for _ in range(3):
        machine.air.timer_s = chance.choice([None, 0.02, 0.05, 0.3, 3, math.inf])
        machine.air.frames_work = chance.random() < 0.7
        play(machine, at_random(300, chance.random(), chance.choice([1, 12, 100])))
        assert status_lines(machine.report())
    machine.stop()
    assert kernel.dozes
