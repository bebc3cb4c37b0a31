"""Telling which hardware stands behind an interface."""

from pathlib import Path

import pytest

from tests.file_tree import write_tree
from wifiadapt.linux import device


@pytest.mark.parametrize(
    ("uevent", "bus_id"),
    [
        ("PCI_CLASS=28000\nPCI_ID=14C3:0616\nPCI_SUBSYS_ID=14C3:E616", "pci:14c3:0616"),
        ("SDIO_CLASS=00\nSDIO_ID=02D0:A9A6\nSDIO_REVISION=0.0", "sdio:02d0:a9a6"),
        ("DEVTYPE=usb_interface\nPRODUCT=bda/811/200\nTYPE=0/0/0", "usb:0bda:0811"),
        ("OF_NAME=wifi\nMODALIAS=platform:wifi", None),
    ],
)
def test_each_bus_gives_an_id_of_one_form(tmp_path, monkeypatch, uevent, bus_id):
    write_tree(tmp_path, {"wlan0/device/uevent": uevent})
    (tmp_path / "wlan0/device/driver").symlink_to("../drivers/some_driver")
    monkeypatch.setattr(device, "NET_DIRECTORY", tmp_path)
    assert device.identify("wlan0") == ("some_driver", bus_id)


def test_a_driver_of_a_whole_usb_device_is_found_by_its_own_name(tmp_path, monkeypatch):
    links = {"driver": Path("../drivers/usb"), "1-1:1.0/driver": Path("../drivers/brcmfmac")}
    files = {f"wlan0/device/{name}": each for name, each in (links | {"uevent": ""}).items()}
    write_tree(tmp_path, files)
    monkeypatch.setattr(device, "NET_DIRECTORY", tmp_path)
    assert device.identify("wlan0").driver == "brcmfmac"


def test_a_modules_parameter_is_read_from_sysfs(tmp_path, monkeypatch):
    monkeypatch.setattr(device, "MODULE_DIRECTORY", tmp_path)
    assert device.Device("rtl8821ae", None).assumed_radio().obeys_switch
    write_tree(tmp_path, {"rtl8821ae/parameters/fwlps": "Y"})
    assert not device.Device("rtl8821ae", None).assumed_radio().obeys_switch
