"""A link that stays associated while nothing comes back."""

import pytest

from tests.standin.machine import LEAVING
from wifiadapt.cli.status import complaints


def go_deaf(machine):
    """The gateway has answered before. Now the kernel asks it three times in vain."""
    machine.gateway.tell(answers=True)
    machine.run(30)
    for probe in range(3):
        machine.air.expect(machine.now + probe, answered=False, inbound=False)
    machine.run(3)
    machine.gateway.tell(answers=False)
    machine.run(0.1)


def test_it_is_woken_and_if_that_cures_it_that_is_a_drop(any_machine):
    for drops in (1, 2, 3):
        go_deaf(any_machine)
        assert not any_machine.kernel.dozes
        assert "gateway" in complaints(any_machine.report())[0]
        any_machine.gateway.tell(answers=True)
        any_machine.run(2)
        assert any_machine.totals()["drops"] == drops
        assert any_machine.status()["guard"] == ("breaker" if drops == 3 else None)


def test_a_watchdogs_reconnect_is_a_drop_too(machine):
    for _ in range(3):
        go_deaf(machine)
        machine.run(100)
        machine.disconnect(LEAVING)
        machine.connect()
    machine.run(4)
    assert (machine.totals()["drops"], machine.status()["guard"]) == (3, "breaker")


@pytest.mark.parametrize("sign_of_life", ["the gateway", "another host"])
def test_a_router_that_was_down_is_no_drop(machine, sign_of_life):
    go_deaf(machine)
    assert machine.awake_share(120) == 1
    if sign_of_life == "the gateway":
        machine.gateway.tell(answers=True)
    machine.run(10, ping_every=5 if sign_of_life == "another host" else None)
    machine.gateway.tell(answers=sign_of_life == "the gateway")
    assert (machine.status()["state"], machine.totals()["drops"]) == ("adapting", 0)


def test_a_second_gateway_cures_nothing(machine):
    go_deaf(machine)
    machine.gateway.tell(answers=True, address=bytes(16))
    assert (machine.status()["guard"], machine.totals()["drops"]) == ("gateway", 0)


def test_a_station_that_only_sends_does_not_trip_it(machine):
    for _ in range(20):
        machine.air.expect(machine.now + 1, answered=False, inbound=False)
        machine.gateway.tell(answers=True)
        machine.run(30)
    assert (machine.status()["state"], machine.kernel.toggles) == ("adapting", 0)


@pytest.mark.parametrize("why_not", ["it never answered", "packets come in", "pause", "awake"])
def test_a_silent_gateway_is_not_always_ours_to_blame(machine, why_not):
    if why_not != "it never answered":
        machine.gateway.tell(answers=True)
    if why_not in ("pause", "awake"):
        machine.choose(why_not)
    machine.run(30, ping_every=2.5 if why_not == "packets come in" else None)
    machine.gateway.tell(answers=False)
    assert machine.status()["guard"] is None


def test_a_link_that_frames_do_not_cure_still_gets_the_switch(machine, kernel):
    for _ in range(5):
        go_deaf(machine)
        assert (machine.status()["guard"], kernel.power_save) == ("gateway", False)
        machine.run(30)
        machine.disconnect(LEAVING)
        machine.connect()


def test_a_failure_that_was_not_ours_leaves_the_guard_armed(machine):
    machine.gateway.tell(answers=True)
    machine.run(30, ping_every=2.5)
    machine.gateway.tell(answers=False)
    machine.run(30)
    machine.gateway.tell(answers=False)
    assert machine.status()["guard"] == "gateway"
