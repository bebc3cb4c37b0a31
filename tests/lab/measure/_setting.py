"""Stations side by side on one access point, one for each policy."""

import contextlib

from tests.lab.rig.network import Network
from tests.lab.rig.service import Service


@contextlib.contextmanager
def stations_by_policy(policies=("wifiadapt", "on", "off")):
    """Yields the stations and a newly started service, which steers only the first."""
    with contextlib.closing(Service()) as service, Network() as network:
        access_point = network.add_access_point()
        stations = {name: network.add_station(access_point, name != "off") for name in policies}
        service.start(f'interfaces = ["{stations["wifiadapt"].name}"]')
        service.wait_for(stations["wifiadapt"], state="adapting")
        service.outwait_grace(stations["wifiadapt"])
        yield stations, service
