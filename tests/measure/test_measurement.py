"""What the service learns of a radio that is not as assumed, and what it then does."""

import math
import random

import pytest

from tests.standin.air import BEACON_S
from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.cli.status_text import status_lines

HOUR_S = 3600


def real_radio(directory, kernel=None, seed=0, mode="adapt", settings=None, **truth):
    """With a clock that drifts, and packets that come some milliseconds after their beacon."""
    chance = random.Random(seed)
    machine = Machine(kernel or Kernel(), directory, mode=mode, **settings or {})
    machine.air.beacon_s = BEACON_S * (1 + chance.uniform(-1.5e-4, 1.5e-4))
    machine.air.lag_s = lambda: chance.uniform(0.001, 0.008)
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


def test_with_little_evidence_it_says_nothing(tmp_path):
    machine = real_radio(tmp_path)
    play(machine, at_random(20))
    assert set(machine.status()["measured"].values()) == {None}


@pytest.mark.parametrize("mode", ["adapt", "pause"])
@pytest.mark.parametrize(("timer_s", "beacons"), [(0.1, 2), (0.1, 1), (0.3, 4), (0.8, 2)])
def test_it_finds_the_timer_and_polling_time_and_the_totals_follow(
    tmp_path, mode, timer_s, beacons
):
    machine = real_radio(
        tmp_path,
        mode=mode,
        settings={"gamma": 4 if beacons > 2 else 30},
        timer_s=timer_s,
        polled_beacons=beacons,
    )
    play(machine, at_random(4000))
    measured = machine.status()["measured"]
    assert measured["dozes"]
    assert measured["timer_ms"] == pytest.approx(timer_s * 1000, rel=0.15)
    assert measured["polling_ms"] == pytest.approx(beacons * 102.4)
    assert measured["frames_work"] is (True if mode == "adapt" else None)
    start, awake_s, dozed_s = machine.now, machine.totals()["awake_s"], machine.air.dozed_s()
    play(machine, at_random(300, seed=2))
    truly_s = machine.now - start - machine.air.dozed_s() + dozed_s
    assert machine.totals()["awake_s"] - awake_s == pytest.approx(truly_s, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_brisk_traffic_that_a_dozing_radio_puts_on_the_beacons_is_evidence(tmp_path, seed):
    settings, chance = {"hold_times_ms": [100]}, random.Random(seed)
    machine = real_radio(tmp_path, Kernel(dtim=1), seed, settings=settings, timer_s=0.3)
    play(machine, [chance.uniform(0.05, 1.2) for _ in range(700)])
    measured = machine.status()["measured"]
    assert measured["timer_ms"] == pytest.approx(300, rel=0.2)
    assert measured["polling_ms"] == 102.4


def test_a_longer_timer_needs_fewer_frames(tmp_path):
    machine = real_radio(tmp_path, settings={"hold_times_ms": [2000]}, timer_s=0.8)
    play(machine, at_random(3000, longest_s=20))
    frames = len(machine.air.frames)
    assert max(machine.run(30, ping_every=1.5)[1:]) == 0
    assert len(machine.air.frames) - frames < 60


@pytest.mark.parametrize(
    "gaps", [at_random(1000, longest_s=2), [0.7] * 600], ids=["random", "ping"]
)
@pytest.mark.parametrize("truth", [{"frames_work": False}, {"timer_s": 0.03}])
def test_a_radio_that_frames_do_not_keep_awake_is_held_by_the_switch(tmp_path, gaps, truth):
    machine = real_radio(tmp_path, settings={"hold_times_ms": [2000]}, **truth)
    play(machine, gaps if "frames_work" in truth else at_random(3000))
    assert max(machine.run(20, ping_every=1)[1:]) == 0
    status = machine.status()
    assert (status["measured"]["frames_work"], status["means"]) == (False, "switch")


def test_a_radio_that_never_dozes_counts_as_awake_until_it_does(tmp_path):
    machine = real_radio(tmp_path, timer_s=math.inf)
    play(machine, [20 + gap for gap in at_random(60)])
    assert machine.status()["measured"]["dozes"] is False
    before = machine.totals()["awake_s"]
    machine.run(600, ping_every=60)
    assert machine.totals()["awake_s"] - before == pytest.approx(600, abs=1)
    machine.air.timer_s = None
    play(machine, [20 + gap for gap in at_random(150)])
    assert machine.status()["measured"]["dozes"] is True


@pytest.mark.parametrize("obeyed", [True, False])
@pytest.mark.usefixtures("fixed_hold")
def test_it_finds_whether_a_pis_firmware_obeys_its_timer(tmp_path, obeyed):
    settings = {"hold_times_ms": [500]}
    machine = real_radio(tmp_path, PiKernel(), settings=settings, timer_s=None if obeyed else 0.2)
    play(machine, at_random(2000))
    status = machine.status()
    assert status["measured"]["timer_ms"] == pytest.approx(500 if obeyed else 200, rel=0.2)
    assert status["listen_interval"]["settable"] == obeyed
    assert max(machine.run(20, ping_every=0.4)[1:]) == 0


@pytest.mark.parametrize(
    "gaps",
    [[0.2048], [1.024], [2.048], [12.8], [60], [64], [60 - 0.1024 * 7, 0.1024 * 7], None],
    ids=str,
)
def test_a_sender_in_step_with_the_beacons_is_not_taken_for_dozing(tmp_path, gaps):
    machine, chance = real_radio(tmp_path, mode="pause", timer_s=math.inf), random.Random(3)
    on_linux_timers = [0.512 * chance.randint(1, 60) for _ in range(200)]
    play(machine, gaps * 200 if gaps else on_linux_timers)
    measured = machine.status()["measured"]
    assert (measured["dozes"] or None, measured["timer_ms"], measured["polling_ms"]) == (None,) * 3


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


def broadcast(machine, seconds, gap):
    time = machine.now
    while (time := time + gap()) < machine.now + seconds:
        machine.air.broadcasts.append(time)


def lossy_lan(directory, seed, loss, kind="random", kernel=None, hours=1):
    machine, chance = Machine(kernel or Kernel(), directory), random.Random(seed)
    machine.now += seed  # which draws other lots
    machine.start()
    machine.air.hears = lambda: chance.random() >= loss
    gaps = {
        "random": lambda: chance.expovariate(1),
        "regular": lambda: 1.0,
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
    awake = machine.awake_share(12 * HOUR_S)
    assert 0 < awake + 0.005 * (machine.wakes + len(machine.air.frames)) / (12 * HOUR_S) < 0.01
    status = machine.status()
    assert (status["guard"], status["measured"]["hears_broadcasts"]) == (None, True)


def test_skip_dtim_turns_the_check_off(tmp_path):
    machine = lossy_lan(tmp_path, 0, 0.8)
    machine.reload(skip_dtim=True)
    assert machine.awake_share(1800) == 0


def test_broadcasts_that_wait_for_a_late_dtim_raise_no_alarm(tmp_path):
    machine = lossy_lan(tmp_path, 1, 0, "regular", Kernel(dtim=9), hours=24)
    machine.run(24 * HOUR_S)
    assert machine.status()["guard"] is None
