"""The service on a quiet, healthy link."""

import json
import random
import re
import statistics
import subprocess
import time

import pytest

from tests.lab.measure._synthetic import typing_trace
from tests.lab.rig.access_point import IN_LAN
from tests.lab.rig.air import Capture
from tests.lab.rig.player import Packet, play
from tests.lab.rig.shell import background, run
from tests.lab.rig.traffic import (
    chatter,
    download,
    median_ping_ms,
    ping_times_ms,
    pinging,
    streaming,
)


@pytest.mark.parametrize("multicast_to_unicast", [0, 1])
def test_answers_pings_at_once_then_dozes_through_chatter(network, service, multicast_to_unicast):
    station = network.add_station(
        network.add_access_point(multicast_to_unicast=multicast_to_unicast)
    )
    service.start()
    service.wait_for(station, state="adapting", connected=True, ssid="lab", dtim=1, beacon_ms=102.4)
    service.outwait_grace(station)
    with Capture(station) as capture:
        assert median_ping_ms(station, count=30) < 5
        time.sleep(10)
        assert capture.awake_share_during(time.sleep, 5) == 0

        frames = service.totals(station)["frames"]
        awake_share = capture.awake_share_during(chatter, 30)
    assert (service.totals(station)["toggles"], service.totals(station)["frames"]) == (0, frames)
    assert station.power_save
    # The kernel wakes the radio to probe the access point every 30 s, and to fetch any unicast.
    if not multicast_to_unicast:
        assert awake_share < 0.01


def test_typing_is_answered_at_once_with_power_save_on_throughout(steered, service, capture):
    service.outwait_grace(steered)
    (conversation,) = play([each for each in typing_trace() if each.time_s < 90], [steered])
    assert statistics.median(got - sent for sent, got in conversation.deliveries) < 0.005
    time.sleep(5)
    assert capture.awake_share_during(time.sleep, 5) == 0
    assert service.totals(steered)["toggles"] == 0


def test_two_probes_among_stray_traffic_are_met_by_a_radio_that_mostly_dozes(steered, capture):
    dice = random.Random(2003)
    strays = [Packet(dice.uniform(0, 600), dice.choice(["rx", "tx"]), 300) for _ in range(60)]
    options = {"stdout": subprocess.PIPE}
    with (
        background(f"{IN_LAN} ping -D -n -w 720 -i 5 {steered.address}", **options) as first,
        background(f"{IN_LAN} ping -D -n -w 720 -i 7.3 {steered.address}", **options) as second,
    ):
        time.sleep(120)  # To learn them in.
        start = time.time()
        awake = capture.awake_share_during(play, sorted(strays), [steered])
        output = first.communicate()[0] + second.communicate()[0]
    replies = re.findall(r"\[([\d.]+)\].*time=([\d.]+) ms", output)
    times_ms = [float(took) for came, took in replies if float(came) > start]
    quick = statistics.fmean(each < 5 for each in times_ms)
    print(f"{quick:.0%} of {len(times_ms)} probes under 5 ms, with the radio awake {awake:.1%}")
    assert quick >= 0.9
    assert awake < 0.15


def test_a_download_leaves_the_switch_on_and_the_service_mostly_asleep(steered, service):
    service.outwait_grace(steered)
    before = service.status()["daemon"]["wakes"]
    with streaming(steered):
        time.sleep(60)
    assert service.status()["daemon"]["wakes"] - before < 6 * 60
    download(steered, seconds=8, rate="2M")
    assert service.totals(steered)["toggles"] == 0


def test_without_the_traffic_socket_it_works_from_the_counters(station, service):
    service.override("CapabilityBoundingSet=~CAP_NET_RAW\nAmbientCapabilities=~CAP_NET_RAW")
    service.start('mode = "adapt"')
    assert median_ping_ms(station, count=30) < 5
    assert service.totals(station)["frames"] == 0
    station.wait_power_save(True, within=10)


def test_status_agrees_with_iw(steered, service):
    assert json.loads(run("wifiadaptctl status --json"))["interfaces"][0]["name"] == steered.name
    with service.switched_off(steered):
        service.wait_for(steered, power_save={"wanted": False, "reported": False, "found": True})
    steered.wait_power_save(True)
    status = service.wait_for(steered, power_save={"wanted": True, "reported": True, "found": True})
    assert (status["driver"], status["hardware"]) == ("mac80211_hwsim", "switch")
    assert not status["listen_interval"]["settable"]


def test_estimated_time_awake_agrees_with_the_capture(steered, service, capture):
    start, awake_before = time.time(), service.totals(steered)["awake_s"]
    for _ in range(4):
        ping_times_ms(steered, 20, interval_s=0.5)
        time.sleep(15)
    end, awake_after = time.time(), service.totals(steered)["awake_s"]
    true_awake_s = capture.awake_share(start, end) * (end - start)
    assert awake_after - awake_before == pytest.approx(true_awake_s, rel=0.1)


def test_stop_in_the_middle_of_a_hold_restores_power_save(steered, service):
    with service.switched_off(steered):
        service.stop()
    assert steered.power_save
    assert service.show("Result") == "success"


def test_found_off_is_left_off_until_told_to_adapt(station, service):
    station.set_power_save(False)
    service.start()
    assert "adapt" in service.wait_for(station, state="left_alone")["override"]
    time.sleep(60)
    assert not station.power_save
    assert "mode takeover" in service.journal()

    service.reload('mode = "adapt"')
    station.wait_power_save(True)
    service.stop()
    assert not station.power_save


def test_the_papers_loss_runs_live(station, service):
    service.start('loss = "paper"')
    first = service.wait_for(station, state="adapting")
    download(station, seconds=5, rate="2M")
    assert service.status()["loss"] == "paper"
    assert service.interface(station)["experts"] != first["experts"]


def test_two_stations_are_steered_apart(network, access_point, steered, service):
    idle = network.add_station(access_point)
    service.wait_for(idle, state="adapting")
    assert median_ping_ms(steered) < 5
    assert service.totals(idle)["frames"] == 0
    assert service.interface(idle)["experts"] != service.interface(steered)["experts"]


def test_wakes_are_few_when_silent_and_under_a_flood(steered, service):
    def wakes_during(action, *arguments):
        before = service.status()["daemon"]["wakes"]
        action(*arguments)
        return service.status()["daemon"]["wakes"] - before

    time.sleep(15)
    assert wakes_during(time.sleep, 200) <= 20
    assert wakes_during(chatter, 200, 2) <= 20
    assert service.totals(steered)["frames"] == 0  # Not even for wpa_supplicant's keep-alive.
    assert wakes_during(download, steered, 3, 0) <= 60


def test_an_idle_hour_is_forgotten_within_a_few_keystrokes(steered):
    with pinging(steered, interval_s=120):
        time.sleep(3600)
    assert max(ping_times_ms(steered, 20, interval_s=0.3)[6:]) < 20
