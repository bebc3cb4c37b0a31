"""What the service learns of a radio that is changed behind its back."""

import random
import time

import pytest

from tests.lab.rig.air import Capture
from tests.lab.rig.player import Packet, play
from tests.lab.rig.shell import run
from tests.lab.rig.timer import set_timer
from tests.lab.rig.traffic import chatter, median_ping_ms, ping_times_ms, pinging


def test_it_finds_a_longer_timer(station, service):
    set_timer(station, 300)
    service.start("hold_times_ms = [100]")
    dice, now, packets = random.Random(2003), 0, []
    for _ in range(700):
        packets.append(Packet(now := now + dice.uniform(0.05, 1.2), "rx", 100))
    play(packets, [station])
    measured = service.interface(station)["measured"]
    assert (measured["dozes"], measured["polling_ms"]) == (True, 102.4)
    assert measured["timer_ms"] == pytest.approx(300, rel=0.2)
    assert "ms after a packet (measured)" in run("wifiadaptctl status")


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
