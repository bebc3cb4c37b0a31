"""Telling which hardware stands behind an interface."""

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
