"""Devices that public reports show to hang or drop their link when they doze."""

from typing import NamedTuple


class FragileDevice(NamedTuple):
    name: str
    report: str


_BE_SERIES = "https://github.com/omacom/omarchy/pull/6361"

FRAGILE_BY_PCI_ID = {
    "8086:272b": FragileDevice("Intel BE200", _BE_SERIES),
    "8086:e440": FragileDevice("Intel BE211", _BE_SERIES),
    "10ec:b852": FragileDevice("Realtek RTL8852BE", "https://github.com/lwfinger/rtw89/issues/394"),
    "10ec:c822": FragileDevice("Realtek RTL8822CE", "https://github.com/lwfinger/rtw88/issues/61"),
    "10ec:c821": FragileDevice(
        "Realtek RTL8821CE", "https://github.com/tomaspinho/rtl8821ce/issues/234"
    ),
}
