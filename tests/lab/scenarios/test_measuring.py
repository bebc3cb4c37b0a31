"""What the service learns of a radio that is changed behind its back."""

import time

import pytest

from tests.lab.rig.air import Capture
from tests.lab.rig.shell import run
from tests.lab.rig.timer import set_timer
from tests.lab.rig.traffic import chatter, median_ping_ms, ping_times_ms, pinging


def test_what_verify_finds_is_used_after_a_restart_until_a_reset(station, service):
    set_timer(station, 300)
    service.start()
    with pinging(station, 1):
        run("wifiadaptctl verify --duration 3m")
    service.restart()
    status = service.wait_for(station, state="adapting")
    assert (status["measured"]["dozes"], status["measured"]["polling_ms"]) == (True, 102.4)
    assert status["awake_after_packet_ms"] == pytest.approx(300, rel=0.2)
    assert "ms after a packet (measured)" in run("wifiadaptctl status")
    with Capture(station) as capture:
        run("wifiadaptctl hold --for 30s")
        time.sleep(1)
        assert capture.awake_share_during(time.sleep, 25) == pytest.approx(1)
    assert service.totals(station)["frames"] < 30 * 5
    run("wifiadaptctl mode reset")
    assert service.interface(station)["awake_after_packet_ms"] == 100


def test_a_radio_that_our_frames_never_reach_is_held_by_the_switch(steered, service):
    run(f"tc qdisc add dev {steered.name} clsact")
    swallow = "matchall action mirred egress redirect dev lo"
    run(f"tc filter add dev {steered.name} egress protocol 0x88b5 {swallow}")
    with pinging(steered, interval_s=0.7):
        time.sleep(420)
    assert service.interface(steered)["measured"]["frames_work"] is False
    assert median_ping_ms(steered, count=25) < 5


def test_a_sound_radio_is_found_to_hear_broadcasts(
    network, access_point, station, service, capture
):
    stock = network.add_station(access_point)
    service.start(f'interfaces = ["{station.name}"]')
    with Capture(stock) as of_stock:
        ping_times_ms(stock, 1)
        start = time.time()
        awake = capture.awake_share_during(chatter, 1800, 1)
        assert 0 < awake - of_stock.awake_share(start, time.time()) < 0.01
    assert service.interface(station)["measured"]["hears_broadcasts"] is True
