"""Other programs that write power save."""

import contextlib
import shutil
import time
import uuid
from pathlib import Path

from tests.lab.rig.access_point import PSK
from tests.lab.rig.service import DROP_INS, RUNTIME
from tests.lab.rig.shell import run, wait_until
from tests.lab.rig.traffic import median_ping_ms

NETWORK_MANAGER_CONFIG = Path("/etc/NetworkManager/conf.d/powersave.conf")


def test_auto_yields_to_off_and_adapts_again_after_on(steered, service):
    steered.wait_power_save(True)
    steered.set_power_save(False)
    time.sleep(30)
    assert service.journal().count("another program turned") == 1
    assert service.interface(steered)["state"] == "left_alone"
    assert service.totals(steered)["outside_changes"] == 1
    assert not steered.power_save

    steered.set_power_save(True)
    service.wait_for(steered, state="adapting", within=30)
    assert median_ping_ms(steered, count=25) < 5


def test_adapt_undoes_changes_and_exits_to_the_last_of_them(steered, service):
    run("wifiadaptctl mode adapt")
    with service.switched_off(steered):
        steered.set_power_save(True)
        steered.wait_power_save(False, within=5)
    steered.wait_power_save(True)
    for _ in range(3):
        steered.set_power_save(False)
        steered.wait_power_save(True, within=30)
    assert service.totals(steered)["outside_changes"] == 4
    assert service.journal().count("another program turned") == 1
    service.stop()
    assert not steered.power_save


@contextlib.contextmanager
def network_manager(station, powersave):
    NETWORK_MANAGER_CONFIG.write_text(
        f"[connection]\nwifi.powersave = {powersave}\n[device]\nwifi.scan-rand-mac-address = no\n"
    )
    run("systemctl start NetworkManager")
    try:
        run(
            f"nmcli connection add save no con-name lab type wifi ifname {station.name} ssid lab"
            f" autoconnect no wifi-sec.key-mgmt wpa-psk wifi-sec.psk {PSK}"
            f" ipv4.method manual ipv4.addresses {station.address}/30 ipv6.method disabled"
        )
        activate(station)
        yield
    finally:
        run("nmcli connection delete lab")
        run("systemctl stop NetworkManager wpa_supplicant")
        NETWORK_MANAGER_CONFIG.unlink()


def activate(station):
    wait_until(lambda: "lab" in run("nmcli --get-values ssid device wifi list"), "a scan result")
    run("nmcli connection up lab")
    station.wait_connected()


def test_network_manager_turning_it_off_is_obeyed_and_named(network, access_point, service):
    station = network.add_station(power_save=True)
    service.start()
    with network_manager(station, powersave=2):
        service.wait_for(station, state="left_alone")
        assert f"{NETWORK_MANAGER_CONFIG}:2" in run("wifiadaptctl doctor")

        run("wifiadaptctl mode adapt")
        station.wait_power_save(True)
        activate(station)
        service.wait_for(station, state="adapting")
        station.wait_power_save(True)
        service.stop()
        assert not station.power_save


def test_whoever_turned_it_off_for_its_latency_hands_it_over_by_the_hint(
    network, access_point, service, supplies
):
    supplies("AC", online=0)
    supplies("BAT0", type="Battery", present=1, status="Discharging")
    station = network.add_station(power_save=True)
    service.start()
    with network_manager(station, powersave=2):
        run(service.wait_for(station, state="left_alone")["hint"].removeprefix("sudo "))
        station.wait_power_save(True)

        # A reboot: NetworkManager turns it off again, and the service has only its state file.
        service.stop()
        shutil.rmtree(RUNTIME)
        Path("/run/lab-boot-id").write_text(f"{uuid.uuid4()}\n")
        boot_id = "BindReadOnlyPaths=/run/lab-boot-id:/proc/sys/kernel/random/boot_id"
        (DROP_INS / "boot.conf").write_text(f"[Service]\n{boot_id}\n")
        run("systemctl daemon-reload")
        service.start()
        activate(station)
        service.wait_for(station, state="adapting")
        station.wait_power_save(True)
        assert median_ping_ms(station, count=25) < 5

        supplies("AC", online=1)
        supplies("BAT0", status="Charging")
        assert "mains" in service.wait_for(station, state="awake")["reason"]
        assert not station.power_save


def test_the_manuals_other_way_back_from_off_reaches_adapting(network, access_point, service):
    station = network.add_station(power_save=True)
    service.start()
    with network_manager(station, powersave=2):
        service.wait_for(station, state="left_alone")
        NETWORK_MANAGER_CONFIG.write_text("[device]\nwifi.scan-rand-mac-address = no\n")
        run("systemctl reload NetworkManager")
        station.set_power_save(True)
        activate(station)
        service.wait_for(station, state="adapting")


def test_one_profiles_off_is_explained_on_the_next_network(network, access_point, service):
    station = network.add_station(power_save=True)
    service.start()
    with network_manager(station, powersave=2):
        service.wait_for(station, state="left_alone")
    station.join(network.add_access_point(b"elsewhere"))
    assert "earlier network" in service.wait_for(station, state="left_alone")["reason"]
    assert not station.power_save


def test_network_manager_turning_it_on_lets_it_adapt(network, access_point, service):
    station = network.add_station(power_save=False)
    service.start()
    with network_manager(station, powersave=3):
        service.wait_for(station, state="adapting")
        with service.switched_off(station):
            activate(station)
        service.wait_for(station, state="adapting")
        assert median_ping_ms(station, count=25) < 5
        assert service.totals(station)["drops"] == 0
        service.stop()
        assert station.power_save


def test_tlp_is_followed_from_mains_to_battery(steered, service):
    steered.wait_power_save(True)
    run("tlp ac")
    service.wait_for(steered, state="left_alone", within=30)
    for command in ("doctor", "status"):
        assert "TLP" in run(f"wifiadaptctl {command}")
    run("tlp bat")
    service.wait_for(steered, state="adapting", within=30)


def test_only_a_laptop_on_mains_stays_awake(station, service, supplies):
    supplies("hidpp_battery_0", type="Battery", scope="Device", capacity=50, status="Full")
    service.start()
    service.wait_for(station, state="adapting")

    supplies("BAT0", type="Battery", present=1, capacity=50, status="Charging")
    assert "mains" in service.wait_for(station, state="awake", within=60)["reason"]
    station.wait_power_save(False, within=310)

    supplies("AC", online=0)
    supplies("BAT0", status="Discharging")
    station.wait_power_save(True, within=60)

    supplies("AC", online=1)
    supplies("BAT0", status="Charging")
    station.wait_power_save(False, within=360)
    service.reload('on_mains = "adapt"')
    station.wait_power_save(True)
