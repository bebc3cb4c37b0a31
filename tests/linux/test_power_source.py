"""Whether the machine is a laptop on mains."""

import pytest

from tests.file_tree import write_tree
from wifiadapt.linux import power_source

MOUSE = {"hidpp_battery_0/type": "Battery", "hidpp_battery_0/scope": "Device"}


def battery(status, name="BAT0"):
    return {f"{name}/type": "Battery", f"{name}/status": status}


def mains(online):
    return {"AC/type": "Mains", "AC/online": str(online)}


def usb(online):
    return {"port/type": "USB", "port/online": str(online)}


@pytest.fixture
def on_mains(tmp_path, monkeypatch):
    def ask(supplies, device_tree=None):
        write_tree(power_source.SUPPLY_DIRECTORY, supplies)
        power_source.DEVICE_TREE.mkdir()
        for name, value in (device_tree or {}).items():
            (power_source.DEVICE_TREE / name).write_text(f"{value}\0")
        return power_source.laptop_on_mains()

    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path / "supplies")
    monkeypatch.setattr(power_source, "DEVICE_TREE", tmp_path / "tree")
    return ask


ON_MAINS = {
    "charging": mains(1) | battery("Charging"),
    "held at a charge limit": mains(1) | usb(0) | battery("Not charging"),
    "a battery that cannot tell": mains(1) | battery("Unknown"),
    "its mouse runs down": mains(1)
    | battery("Full")
    | battery("Discharging", "hidpp_battery_0")
    | MOUSE,
    "USB is its only charger": usb(2) | battery("Not charging"),
    "USB charges it, not the barrel plug": mains(0) | usb(1) | battery("Charging"),
    "no charger is listed": battery("Charging"),
    "no charger is listed, at a charge limit": battery("Not charging"),
    "the charger does not say": {"AC/type": "Mains"} | battery("Full"),
}
NOT_ON_MAINS = {
    "no supplies": {},
    "a desktop": mains(1),
    "a desktop with a mouse": mains(1) | MOUSE,
    "the battery is taken out": mains(1) | battery("Unknown") | {"BAT0/present": "0"},
    "unplugged": mains(0) | battery("Discharging"),
    "just unplugged": mains(0) | battery("Full"),
    "just unplugged from USB": usb(0) | battery("Full"),
    "feeding a phone": mains(0) | usb(1) | battery("Unknown"),
    "feeding a phone, with no Mains": usb(1) | battery("Discharging"),
    "the charger is too weak": mains(1) | battery("Discharging"),
    "one of two batteries rests": battery("Not charging") | battery("Discharging", "BAT1"),
    "nothing is known": battery("Unknown"),
}


@pytest.mark.parametrize("case", ON_MAINS | NOT_ON_MAINS)
def test_supplies(on_mains, case):
    assert on_mains((ON_MAINS | NOT_ON_MAINS)[case]) == (case in ON_MAINS)


@pytest.mark.parametrize(
    ("device_tree", "expected"),
    [
        ({"compatible": "raspberrypi,4-model-b"}, False),
        ({"compatible": "some,board", "chassis-type": "embedded"}, False),
        ({"compatible": "apple,j314s", "chassis-type": "laptop"}, True),
    ],
)
def test_a_charging_battery_does_not_make_a_board_a_laptop(on_mains, device_tree, expected):
    assert on_mains(mains(1) | battery("Charging"), device_tree) == expected


@pytest.mark.parametrize(
    ("battery", "its_own"),
    [({}, True), ({"scope": "Device"}, False), ({"present": "0"}, False), ({"type": "USB"}, False)],
)
def test_only_the_machines_own_battery_counts(tmp_path, monkeypatch, battery, its_own):
    write_tree(
        tmp_path, {f"BAT0/{key}": each for key, each in ({"type": "Battery"} | battery).items()}
    )
    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path)
    assert power_source.has_battery() == its_own


def test_a_battery_that_reports_only_its_charge_gives_joules(tmp_path, monkeypatch):
    readings = {"status": "Discharging", "charge_now": "4000000", "voltage_now": "12100000"}
    readings["voltage_min_design"] = "11000000"
    write_tree(tmp_path, {f"BAT0/{key}": each for key, each in readings.items()})
    monkeypatch.setattr(power_source, "SUPPLY_DIRECTORY", tmp_path)
    assert power_source.discharge() == (0, 4 * 11 * 3600)
