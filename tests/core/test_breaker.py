"""The breaker counts what dozing caused, and only that."""

import pytest

from tests.standin.kernel import attribute
from tests.standin.machine import (
    BEACON_LOSS,
    BY_ACCESS_POINT,
    LEAVING,
    UNSPECIFIED,
)

HOUR_S = 3600
OTHER_BSSID = bytes.fromhex("020000000200")


def drop(machine, times=1, reason=BEACON_LOSS, after_s=20, away_s=3):
    for _ in range(times):
        machine.run(after_s)
        machine.disconnect(reason)
        machine.run(away_s)
        machine.connect()
    machine.run(4)


def tripped(machine):
    guard = machine.status()["guard"]
    assert not guard or machine.awake_share(5) == 1
    return guard == "breaker"


@pytest.mark.parametrize("mode", ["auto", "adapt"])
def test_drops_while_dozing_trip_it_with_growing_back_off(any_machine, mode):
    any_machine.choose(mode)
    for backoff_s in (600, 1200, 2400):
        drop(any_machine, 2)
        assert not tripped(any_machine)
        drop(any_machine)
        assert any_machine.awake_share(backoff_s - 15) == 1
        any_machine.run(15)
        assert any_machine.air.dozing()
    assert any_machine.totals()["drops"] == 9


def test_it_is_for_one_network_and_survives_a_reboot(machine, kernel):
    drop(machine, 3)
    machine.start(boot="second")
    machine.run(1)
    assert tripped(machine)
    machine.disconnect()
    kernel.ssid = b"office"
    machine.connect()
    assert machine.awake_share(60) < 0.01


@pytest.mark.parametrize("mode", ["awake", "pause"])
def test_drops_of_a_link_that_we_did_not_let_doze_do_not_count(machine, mode):
    machine.choose(mode)
    drop(machine, 6)
    machine.choose("auto")
    assert not tripped(machine)


def test_drops_in_the_midst_of_traffic_or_with_power_save_off_do_not_count(machine, kernel):
    for _ in range(3):
        machine.download(20)
        drop(machine, after_s=0)
    kernel.switch(False)
    drop(machine, 3, after_s=60)
    kernel.switch(True)
    assert not tripped(machine)


def test_leaving_on_purpose_does_not_count(machine):
    drop(machine, 6, LEAVING)
    assert (tripped(machine), machine.totals()["drops"]) == (False, 0)


@pytest.mark.parametrize("refused_after_s", [1, 4, 10])
def test_failed_joins_do_not_count(machine, refused_after_s):
    machine.disconnect()
    machine.joining = True
    for _ in range(30):
        machine.connect()
        machine.run(refused_after_s)
        machine.disconnect(2, BY_ACCESS_POINT)
    machine.joining = False
    machine.connect()
    machine.run(4)
    assert (machine.status()["state"], machine.totals()["drops"]) == ("adapting", 0)


def test_a_link_that_always_looks_unfinished_is_steered_in_the_end(machine):
    machine.joining = True
    drop(machine, 1, LEAVING)
    machine.run(35)
    assert machine.status()["state"] == "adapting"


def test_two_drops_a_day_trip_it_within_three_days_for_a_day(machine):
    drop(machine, 4, after_s=12 * HOUR_S)
    assert not tripped(machine)
    machine.start(boot="second")
    drop(machine, after_s=12 * HOUR_S)
    assert machine.awake_share(23 * HOUR_S) == 1


def test_a_router_that_restarts_each_night_does_not(machine):
    drop(machine, 6, after_s=24 * HOUR_S - 100, away_s=60)
    assert not tripped(machine)


@pytest.mark.parametrize("to_another", [False, True])
def test_walking_out_of_range_does_not(machine, kernel, to_another):
    for number in range(8):
        machine.run(2 * HOUR_S)
        machine.disconnect(BEACON_LOSS)
        machine.run(5 if to_another else 1800)
        kernel.bssid = bytes([2, 0, 0, 0, 0, number * to_another])
        machine.connect()
        machine.run(4)
        assert not tripped(machine)


def test_a_firmware_restart_counts(machine):
    drop(machine, 3, UNSPECIFIED)
    assert (tripped(machine), machine.totals()["drops"]) == (True, 3)


def test_a_chip_reset_counts(machine, kernel):
    for _ in range(3):
        machine.run(20)
        kernel.announce(39, attribute(299, b""))
        drop(machine, 1, LEAVING, after_s=0)
    assert (tripped(machine), machine.totals()["drops"]) == (True, 3)


@pytest.mark.parametrize("kind", ["roam", "reassociation", "interface down"])
def test_what_shares_a_restarts_reason_does_not(machine, kernel, kind):
    machine.up = kind != "interface down"
    for number in range(6):
        machine.run(20)
        machine.disconnect(UNSPECIFIED)
        machine.run(0.05 if kind == "reassociation" else 3)
        kernel.bssid = bytes([2, 0, 0, 0, 9, number]) if kind == "roam" else kernel.bssid
        machine.connect()
    machine.run(4)
    assert (tripped(machine), machine.totals()["drops"]) == (False, 0)


def test_if_it_drops_under_frames_too_the_switch_takes_over(machine, kernel):
    machine.air.frames_work = False
    drop(machine, 4)
    assert tripped(machine)
    assert not kernel.power_save
    machine.run(600)
    drop(machine, 1, LEAVING)
    assert (machine.status()["state"], machine.status()["means"]) == ("adapting", "frames")
