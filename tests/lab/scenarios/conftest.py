import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.lab.rig.air import Capture
from tests.lab.rig.network import Network
from tests.lab.rig.service import Service
from tests.lab.rig.traffic import ping_times_ms


def pytest_collection_modifyitems(items):
    number, guests = map(int, os.environ["LAB_SHARE"].split("/"))
    items[:] = items[number::guests]


@pytest.fixture
def network():
    with Network() as network:
        yield network


@pytest.fixture
def access_point(network):
    return network.add_access_point()


@pytest.fixture
def station(network, access_point):
    """Connected, with power save on."""
    return network.add_station(access_point)


@pytest.fixture
def capture(station):
    with Capture(station) as capture:
        ping_times_ms(station, 1)
        yield capture


@pytest.fixture
def service():
    with contextlib.closing(Service()) as service:
        yield service
        journal = service.journal("--output=short-monotonic")
    print(journal)
    assert "Traceback" not in journal


@pytest.fixture
def steered(station, service):
    """A station that the running service is adapting."""
    service.start()
    service.wait_for(station, state="adapting")
    return station


@pytest.fixture
def supplies(service):
    """Stands in for /sys/class/power_supply: Debian's kernel has no test_power module."""
    folder = Path("/run/lab-power-supply")

    def set_supply(name, **attributes):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for attribute, value in attributes.items():
            (folder / name / attribute).write_text(f"{value}\n")

    set_supply("AC", type="Mains", online=1)
    service.override(f"BindReadOnlyPaths={folder}:/sys/class/power_supply")
    yield set_supply
    shutil.rmtree(folder)
