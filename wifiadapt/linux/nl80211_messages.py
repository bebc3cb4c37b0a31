"""The part of nl80211 that wifiadapt speaks, numbered as in the kernel's uapi/linux/nl80211.h.

pyroute2's own table leaves several of these attributes as hex text, differently in each release.
"""

from pyroute2.netlink import genlmsg, nla

GET_WIPHY = 1
GET_INTERFACE = 5
SET_INTERFACE = 6
NEW_INTERFACE = 7
DEL_INTERFACE = 8
GET_STATION = 17
GET_SCAN = 32
DEAUTHENTICATE = 39
CONNECT = 46
ROAM = 47
DISCONNECT = 48
SET_POWER_SAVE = 61
GET_POWER_SAVE = 62
VENDOR = 103

IFTYPE_STATION = 2
BSS_ASSOCIATED = 1
STA_FLAG_TDLS_PEER = 1 << 6


class Message(genlmsg):  # type: ignore[misc]
    nla_map = (
        (1, "WIPHY", "uint32"),
        (3, "IFINDEX", "uint32"),
        (4, "IFNAME", "cdata"),
        (5, "IFTYPE", "uint32"),
        (6, "MAC", "cdata"),
        (21, "STA_INFO", "station_info"),
        (47, "BSS", "bss"),
        (52, "SSID", "cdata"),
        (54, "REASON_CODE", "uint16"),
        (71, "DISCONNECTED_BY_AP", "flag"),
        (72, "STATUS_CODE", "uint16"),
        (93, "PS_STATE", "uint32"),
        (153, "WDEV", "uint64"),
        (174, "SPLIT_WIPHY_DUMP", "flag"),
        (195, "VENDOR_ID", "uint32"),
        (196, "VENDOR_SUBCMD", "uint32"),
        (197, "VENDOR_DATA", "cdata"),
        (299, "RECONNECT_REQUESTED", "flag"),
    )

    class bss(nla):  # type: ignore[misc]
        nla_map = ((1, "BSSID", "cdata"), (4, "BEACON_INTERVAL", "uint16"), (9, "STATUS", "uint32"))

    class station_info(nla):  # type: ignore[misc]
        nla_map = ((15, "BSS_PARAM", "bss_param"), (17, "STA_FLAGS", "station_flags"))

        class bss_param(nla):  # type: ignore[misc]
            nla_map = ((4, "DTIM_PERIOD", "uint8"), (5, "BEACON_INTERVAL", "uint16"))

        class station_flags(nla):  # type: ignore[misc]
            fields = (("mask", "I"), ("set", "I"))


class BrcmfmacReply(genlmsg):  # type: ignore[misc]
    """The answer to brcmfmac's vendor command, as in its vendor.h."""

    nla_map = ((197, "VENDOR_DATA", "body"),)

    class body(nla):  # type: ignore[misc]
        nla_map = ((1, "LEN", "uint16"), (2, "DATA", "cdata"))
