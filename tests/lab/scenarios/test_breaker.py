"""A radio that drops its link when it dozes is kept awake on that network."""

import time

import pytest

from tests.lab.rig import faults
from tests.lab.rig.air import Capture
from tests.lab.rig.shell import run

FIRST_BACK_OFF_S = 600


def drop_while_dozing(station, access_point, service, fault, times=3):
    for _ in range(times):
        service.wait_for(station, state="adapting")
        time.sleep(10)
        fault(station, access_point)


def test_three_drops_keep_it_awake_across_a_restart_on_that_network_only(
    network, steered, access_point, service
):
    drop_while_dozing(steered, access_point, service, faults.beacon_loss)
    assert "drop" in service.wait_for(steered, state="awake")["reason"]
    assert service.totals(steered)["drops"] == 3
    with Capture(steered) as capture:
        time.sleep(1)
        assert capture.awake_share_during(time.sleep, 10) == pytest.approx(1)

    service.restart()
    service.wait_for(steered, state="awake")
    service.outwait_grace(steered)
    steered.wait_power_save(False)

    steered.leave()
    steered.join(network.add_access_point(b"elsewhere"))
    service.wait_for(steered, state="adapting", ssid="elsewhere")


def test_it_retries_with_growing_back_off_even_in_adapt(steered, access_point, service):
    run("wifiadaptctl mode adapt")
    for back_off_s in (FIRST_BACK_OFF_S, 2 * FIRST_BACK_OFF_S):
        drop_while_dozing(steered, access_point, service, faults.deauthentication)
        service.wait_for(steered, state="awake")
        time.sleep(back_off_s - 30)
        assert not steered.power_save
        steered.wait_power_save(True, within=60)


@pytest.mark.parametrize("fault", faults.DROPS)
def test_drops_while_awake_are_not_blamed_on_power_save(steered, access_point, service, fault):
    run("wifiadaptctl mode awake")
    for _ in range(3):
        steered.wait_power_save(False)
        fault(steered, access_point)
    run("wifiadaptctl mode auto")
    service.wait_for(steered, state="adapting")


def test_failed_joins_are_no_drops(steered, access_point, service):
    faults.wrong_key(steered, access_point, seconds=60)
    service.wait_for(steered, state="adapting")
    assert service.totals(steered)["drops"] == 0
