"""A look at the machine's stations, for commands that run without the service."""

from wifiadapt.linux import netlink
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.policy.types import Link


def survey() -> list[tuple[Nl80211, Station, Link | None]]:
    """Each station and its link. Empty on a kernel with no Wi-Fi stack."""
    sock = netlink.open_socket()
    try:
        nl80211 = Nl80211(sock)
    except FileNotFoundError:
        sock.close()
        return []
    return [(nl80211, station, nl80211.link(station.ifindex)) for station in nl80211.stations()]
