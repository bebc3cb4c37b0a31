"""A fragile card is steered by the switch alone, and slowly."""

import random

import pytest

from tests.core.test_breaker import drop, tripped
from tests.patterns import at_random, typing
from tests.standin.machine import PAST_THE_GRACE_S, Machine


@pytest.fixture(params=["auto", "adapt"])
def machine(request, kernel, tmp_path):
    machine = Machine(kernel, tmp_path, bus_id="pci:8086:272b", mode=request.param)
    yield machine
    # The one frame that it may get follows an "off", to tell the access point.
    assert len(machine.air.frames) <= (kernel.toggles + 1) // 2


def play(machine, times):
    for time in times:
        machine.air.expect(machine.now + time)
    return machine.run(times[-1] + 1)


@pytest.mark.parametrize(
    "times",
    [
        [n / 50 for n in range(6000)],
        [n / 50 for n in range(6000) if n % 150 < 100],
        typing(0, 1, keys=300),
    ],
    ids=["stream", "call", "typing"],
)
def test_it_is_off_for_lively_traffic_and_on_again_after_a_pause(machine, kernel, times):
    machine.run(60)
    delays = play(machine, times)
    assert max(delays[len(delays) // 10 :]) == 0
    machine.run(20)
    assert (kernel.toggles, kernel.power_save) == (2, True)


def test_stray_packets_leave_it_dozing(machine, kernel):
    play(machine, at_random(10, 3600))
    assert kernel.toggles <= 2


def test_it_is_toggled_once_a_minute_at_most_however_traffic_comes_and_goes(machine, kernel):
    chance = random.Random(0)
    while machine.now < 100 + 3600:
        machine.run(chance.uniform(4, 8), ping_every=0.1)
        machine.run(chance.uniform(16, 25))
    assert 20 < kernel.toggles <= 61


def test_it_has_the_breaker(machine):
    drop(machine, 3, after_s=900)
    assert tripped(machine)


def test_mains_and_a_hold_take_the_switch(machine, holder):
    machine.choose("takeover")
    machine.plug(True)
    assert machine.awake_share(PAST_THE_GRACE_S) == 1
    machine.ask("hold", pid=holder.pid)
    machine.plug(False)
    assert machine.awake_share(400) == 1


def test_status_names_the_card_and_how_to_keep_it_awake(machine):
    machine.run(60)
    status = machine.status()
    assert "BE200" in status["fragile"]
    assert status["hint"] == "sudo wifiadaptctl mode awake --interface wlan0"


def test_it_is_not_toggled_to_check_for_lost_broadcasts(machine, kernel):
    machine.air.broadcasts.extend(machine.now + second for second in range(3600))
    machine.run(3600, ping_every=30)
    assert kernel.toggles == 0
