"""Devices that public reports show to hang or drop their link when they doze."""

from typing import NamedTuple


class FragileDevice(NamedTuple):
    name: str
    report: str


_BE_SERIES = "https://github.com/omacom/omarchy/pull/6361"

# Keyed by bus (pci, usb or sdio), vendor and product.
FRAGILE_BY_ID = {
    "pci:8086:272b": FragileDevice("Intel BE200", _BE_SERIES),
    "pci:8086:e440": FragileDevice("Intel BE211", _BE_SERIES),
    "pci:10ec:b852": FragileDevice(
        "Realtek RTL8852BE", "https://github.com/lwfinger/rtw89/issues/394"
    ),
    "pci:10ec:c822": FragileDevice(
        "Realtek RTL8822CE", "https://github.com/lwfinger/rtw88/issues/61"
    ),
    "pci:10ec:c821": FragileDevice(
        "Realtek RTL8821CE", "https://github.com/tomaspinho/rtl8821ce/issues/234"
    ),
    "pci:10ec:8922": FragileDevice(
        "Realtek RTL8922AE", "https://github.com/morrownr/rtw89/issues/7"
    ),
    "pci:14c3:0616": FragileDevice("MediaTek MT7922", "https://github.com/openwrt/mt76/issues/987"),
}
