"""Unless its owner asks for a saving, a radio is never asleep when its driver would be awake."""

import random
from itertools import accumulate

import pytest

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine

KERNELS = {
    "pi-2s": lambda dtim: PiKernel(2000, dtim=dtim),
    "pi-200ms": lambda dtim: PiKernel(200, dtim=dtim),
    "laptop": lambda dtim: Kernel(dtim=dtim),
}


def offer_random_traffic(machine, chance, seconds):
    """Heartbeats, polls, typing and stray packets, in either direction."""
    for _ in range(chance.randint(1, 4)):
        mean_s, regular = 0.05 * 600 ** chance.random(), chance.random() < 0.5
        size, inbound = chance.randint(60, 1500), chance.random() < 0.7
        start, end = sorted(machine.now + chance.uniform(0, seconds) for _ in range(2))
        gaps = (mean_s if regular else chance.expovariate(1 / mean_s) for _ in iter(int, 1))
        for time in accumulate(gaps, initial=start):
            if time > end:
                break
            machine.air.expect(time, size, chance.random() < 0.5, inbound)


def moments_asleep_too_soon(machine, chance, seconds, timer_s):
    """Each time that the radio dozed within the driver's timer of a packet as it was delivered."""
    air, ends, early = machine.air, machine.now + seconds, []
    while machine.now < ends:
        # To the very end of the timer, or to just before the next packet starts it again.
        timer_ends = air.delivered[-1] + timer_s if air.delivered else 0
        look_at = min(air.next_event(), timer_ends if timer_ends > machine.now + 1e-3 else ends)
        machine.run(max(look_at - machine.now - 5e-4, 0))
        if air.delivered and air.dozing() and machine.now < air.delivered[-1] + timer_s:
            early.append(machine.now)
        machine.run(1e-3)
        if chance.random() < 0.002:
            chance.choice([machine.reload, lambda: machine.ask("hold", seconds=3), machine.start])()
    return early


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("dtim", [1, 2, 3])
@pytest.mark.parametrize("kind", KERNELS)
def test_by_default_it_is_awake_whenever_the_drivers_timer_would_be(tmp_path, kind, dtim, seed):
    chance, kernel = random.Random(f"{kind}{dtim}{seed}"), KERNELS[kind](dtim)
    timer_s, machine = kernel.timer_s, Machine(kernel, tmp_path)
    offer_random_traffic(machine, chance, 600)
    assert moments_asleep_too_soon(machine, chance, 600, timer_s) == []
    assert machine.air.delivered
    assert kernel.listen_beacons() <= dtim


@pytest.mark.parametrize(
    ("profile", "has_battery", "timer_s"),
    [
        ("auto", False, 2),
        ("auto", True, 0.1),
        ("steady", True, 2),
        ("responsive", True, 2),
        ("balanced", False, 0.1),
        ("battery", False, 0.1),
    ],
)
def test_only_a_saving_shortens_the_timer_and_by_one_write(tmp_path, profile, has_battery, timer_s):
    machine, chance = Machine(kernel := PiKernel(), tmp_path, mode="pause"), random.Random(1)
    machine.has_battery = has_battery
    machine.power_events.ring()
    machine.run(1)
    machine.reload(profile=profile)
    offer_random_traffic(machine, chance, 600)
    machine.run(600)
    assert [value for name, value in kernel.writes if name == "pm2_sleep_ret"] in ([], [100])
    assert kernel.timer_s == timer_s


def test_the_drivers_timer_is_back_as_soon_as_the_saving_ends(tmp_path):
    machine = Machine(kernel := PiKernel(), tmp_path, profile="balanced")
    chance = random.Random(2)
    offer_random_traffic(machine, chance, 300)
    machine.run(200)
    machine.ask("profile", profile="steady")
    assert [value for name, value in kernel.writes if name == "pm2_sleep_ret"] == [100, 2000]


def test_the_check_sees_a_saving_for_what_it_is(tmp_path):
    machine, chance = Machine(PiKernel(), tmp_path, profile="balanced"), random.Random(3)
    machine.air.expect(machine.now + 5, inbound=False)
    assert moments_asleep_too_soon(machine, chance, 10, timer_s=2)
