"""A thousand mixed faults."""

import contextlib
import time

from tests.lab.rig.network import Network
from tests.lab.rig.service import Service
from tests.lab.rig.soak import Soak

with contextlib.closing(Service()) as service, Network() as network:
    access_point = network.add_access_point()
    soak = Soak(network.add_station(access_point), access_point, service)
    service.start()
    started = time.monotonic()
    files = soak.run(1000)
    hours = (time.monotonic() - started) / 3600
    print(f"\n{soak.counts.total()} faults of {len(soak.counts)} kinds in {hours:.1f} h")
    print(f"Open files throughout: {files}")
