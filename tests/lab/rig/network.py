"""One wireless LAN, built for a scenario and then taken down."""

import contextlib
from pathlib import Path

from tests.lab.rig.access_point import BRIDGE, IN_LAN, LAN, AccessPoint
from tests.lab.rig.shell import run
from tests.lab.rig.station import Station


def _create_lan():
    # Router solicitations would wake a radio that a scenario expects to be silent.
    no_ipv6 = "sysctl net.ipv6.conf.default.disable_ipv6=1"
    run(no_ipv6)
    run(f"ip netns add {LAN}")
    run(f"{IN_LAN} {no_ipv6}")
    run(f"ip -n {LAN} link add {BRIDGE} address 02:00:00:ff:00:01 up type bridge mcast_snooping 0")


class Network(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        if not Path("/run/netns", LAN).exists():
            _create_lan()
        run("modprobe mac80211_hwsim radios=0")
        run("ip link set hwsim0 up")
        self._station_count = 0

    def add_access_point(self, ssid=b"lab", **settings):
        access_point = AccessPoint(ssid, **settings)
        self.callback(access_point.close)
        return access_point

    def add_station(self, access_point=None, power_save=True):
        station = Station(self._station_count)
        self._station_count += 1
        self.callback(station.unplug)
        station.set_power_save(power_save)
        if access_point:
            station.join(access_point)
        return station
