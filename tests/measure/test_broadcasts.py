"""The check for a radio that loses broadcasts when it dozes."""

import random

import pytest

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.measure.broadcasts import BroadcastCheck
from wifiadapt.radio.types import Observation

HOUR_S = 3600


def broadcast(machine, seconds, gap):
    time = machine.now
    while (time := time + gap()) < machine.now + seconds:
        machine.air.broadcasts.append(time)


def lossy_lan(directory, seed, loss, kind="random", kernel=None, hours=1):
    machine, chance = Machine(kernel or Kernel(), directory), random.Random(seed)
    machine.now += seed  # which draws other lots
    machine.start()
    machine.air.lag_s = lambda: chance.uniform(0, 0.04)
    machine.air.hears = lambda: chance.random() >= loss
    gaps = {
        "random": lambda: chance.expovariate(1),
        "regular": lambda: 1.0,
        "busy": lambda: chance.expovariate(5),
        "bursts": lambda: chance.expovariate(0.1 if chance.random() < 0.1 else 20),
    }
    broadcast(machine, hours * HOUR_S, gaps[kind])
    return machine


@pytest.mark.parametrize("kernel", [Kernel, PiKernel])
@pytest.mark.parametrize("kind", ["random", "regular"])
@pytest.mark.parametrize("seed", range(5))
def test_a_radio_that_loses_broadcasts_is_found_within_half_an_hour(tmp_path, seed, kind, kernel):
    machine = lossy_lan(tmp_path, seed, 0.8, kind, kernel())
    machine.run(1800)
    status = machine.status()
    assert (status["guard"], status["measured"]["hears_broadcasts"]) == ("broadcasts", False)
    assert machine.awake_share(600) == 1


def test_it_stays_awake_on_that_network_over_a_reboot_and_tries_again_a_day_later(tmp_path):
    machine = lossy_lan(tmp_path, 0, 0.8)
    machine.run(1800)
    machine.service.stations._by_index.clear()  # a power cut: nothing is saved at the end
    machine.service = None
    machine.start(boot="second")
    assert "misses broadcasts" in machine.status()["reason"]
    machine.run(24 * HOUR_S)
    assert machine.status()["state"] == "adapting"


@pytest.mark.parametrize("kind", ["random", "regular", "bursts"])
def test_a_sound_radio_raises_no_alarm_and_the_check_is_cheap(tmp_path, kind):
    machine = lossy_lan(tmp_path, 1, 0, kind, hours=12)
    hours = [(machine.awake_share(HOUR_S), machine.status()) for _ in range(12)]
    awake = sum(share for share, _ in hours) / 12
    assert 0 < awake + 0.005 * (machine.wakes + len(machine.air.frames)) / (12 * HOUR_S) < 0.01
    assert not any(status["guard"] for _, status in hours)
    # Chance can put a sound radio in doubt for a while, and status then claims nothing.
    assert {status["measured"]["hears_broadcasts"] for _, status in hours} - {None} == {True}


def test_skip_dtim_turns_the_check_off(tmp_path):
    machine = lossy_lan(tmp_path, 0, 0.8)
    machine.reload(skip_dtim=True)
    assert machine.awake_share(1800) == 0


@pytest.mark.parametrize(("dtim", "kind"), [(9, "regular"), (15, "busy"), (30, "busy")])
def test_broadcasts_that_wait_for_a_late_dtim_raise_no_alarm(tmp_path, dtim, kind):
    machine = lossy_lan(tmp_path, 1, 0, kind, Kernel(dtim=dtim), hours=3)
    for _ in range(6):
        machine.run(1800)
        assert machine.status()["guard"] is None


def test_a_radio_that_loses_broadcasts_is_found_at_a_late_dtim_too(tmp_path):
    machine = lossy_lan(tmp_path, 1, 0.9, "busy", Kernel(dtim=15))
    machine.run(HOUR_S)
    assert machine.status()["guard"] == "broadcasts"


def test_proof_takes_more_luck_than_a_sound_radio_has_in_years():
    """By chance, only the awake slot has broadcasts in one sample of eight at most."""
    check, samples = BroadcastCheck(seed=0), set()
    check.observe(Observation(0, broadcasts=1), dtim_s=0.1)
    while check.hears is not False:
        start, end = check.window
        samples.add(start)
        check.observe(
            Observation(check.due, broadcasts=2 * (start + 0.5 < check.due < end + 0.5)), 0.1
        )
    assert 8 ** len(samples) > 1_000_000


def test_what_was_heard_on_one_network_says_nothing_of_the_next(tmp_path):
    machine = lossy_lan(tmp_path, 1, 0)
    machine.run(1800)
    machine.join(machine.kernel.ssid)
    assert machine.status()["measured"]["hears_broadcasts"] is True
    machine.join(b"office")
    assert machine.status()["measured"]["hears_broadcasts"] is None
