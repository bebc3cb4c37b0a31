"""The table of drivers, and the service on stand-ins for its unusual rows."""

import random

import pytest

from tests.standin.kernel import Kernel
from tests.standin.machine import Machine
from tests.standin.user import type_command
from wifiadapt.radio.drivers import driver_named


@pytest.mark.parametrize(
    ("name", "parameters", "differences"),
    [
        ("iwlwifi", {"iwlwifi.uapsd_disable": "3", "iwlmvm.power_scheme": "2"}, {}),
        ("iwlwifi", {"iwlwifi.uapsd_disable": "2"}, {"timer_s": 0.05, "frames": False}),
        ("iwlwifi", {"iwlmld.power_scheme": "1"}, {"dozes": False}),
        ("ath11k", {}, {"timer_is_beacon": True}),
        ("ath12k_pci", {}, {"timer_is_beacon": True}),
        ("ath12k_wifi7_pci", {}, {"dozes": False}),
        ("mt7925e", {}, {"frames": False}),
        ("mt7921u", {}, {}),
        ("mwifiex_pcie", {}, {"timer_s": 1}),
        ("wl18xx_driver", {}, {"timer_s": 1.5}),
        ("rtw8723cs", {}, {"busy_packets": 50, "frames": False}),
        ("rtw88_8822ce", {}, {"busy_packets": 50, "frames": False}),
        ("rtw89_8852be", {}, {"busy_packets": 99, "frames": False}),
        ("rtl8723ae", {"rtl8723ae.fwlps": "N"}, {}),
        ("rtl88x2bu", {}, {"busy_packets": 4, "frames": False}),
        ("mac80211_hwsim", {}, {}),
    ],
)
def test_each_driver_gets_its_row(name, parameters, differences):
    radio, usual = (
        driver_named(each, lambda key: parameters.get(key, "")).radio for each in (name, "")
    )
    assert vars(radio) == vars(usual) | differences


def test_qualcomms_timer_follows_the_beacon():
    assert driver_named("ath10k_pci", str).radio.on_link(0.2048, 1).timer_s == 0.2048


@pytest.mark.parametrize("command", ["mode awake", "hold --for 1h"])
def test_status_never_says_awake_of_a_driver_that_ignores_the_switch(tmp_path, command):
    kernel = Kernel(driver="rtl8723be", obeys_switch=False, parameters={"rtl8723be.fwlps": "Y"})
    machine = Machine(kernel, tmp_path)
    status, printed = type_command(machine, f"sudo wifiadaptctl {command}")
    assert (status, "fwlps=0" in printed) == (1, True)
    machine.run(10)
    assert (machine.status()["state"], machine.air.dozing()) == ("unsupported", True)


def test_a_driver_that_never_dozes_is_reported_so(tmp_path):
    machine = Machine(Kernel(driver="ath12k_wifi7_pci"), tmp_path)
    machine.run(600, ping_every=30)
    today = machine.status()["today"]
    assert (today["awake_s"], today["on_waiting_s"]) == (today["seconds"], 0)
    assert "never dozes (assumed)" in type_command(machine, "wifiadaptctl status")[1]


@pytest.mark.parametrize("mode", ["adapt", "pause"])
def test_the_totals_of_a_driver_that_counts_packets_agree_with_its_time_awake(tmp_path, mode):
    machine, chance = Machine(Kernel(driver="rtw_8822be"), tmp_path, mode=mode), random.Random(0)
    machine.air.busy_packets, machine.air.frames_work, delays = 50, False, []
    for _ in range(40):
        delays += machine.run(chance.uniform(5, 20), ping_every=chance.choice([0.01, 0.07, 0.5, 4]))
        machine.run(chance.uniform(5, 20))
    truly_awake_s = machine.now - 100 - machine.air.dozed_s()
    assert machine.totals()["awake_s"] == pytest.approx(truly_awake_s, rel=0.2)
    late = sum(delay > 0.005 for delay in delays) / len(delays)
    assert late < 0.1 if mode == "adapt" else late > 0.1
