"""The Debian package, from installation to purge."""

from pathlib import Path

import pytest

from tests.lab.rig.service import CONFIG, PACKAGE
from tests.lab.rig.shell import run

FIRST_RELEASE = Path("/lab/first-release.deb")


@pytest.mark.skipif(not FIRST_RELEASE.exists(), reason="it is built from the git history")
def test_an_upgrade_from_the_first_release_keeps_the_configuration_and_the_mode(station, service):
    run("dpkg --purge wifiadapt")
    run(f"dpkg --install {FIRST_RELEASE}")
    CONFIG.write_text("gamma = 12\n")
    run(f"wifiadaptctl mode awake --interface {station.name}")
    pid = service.pid
    run(f"dpkg --force-confold --install {PACKAGE}")
    service.wait_restarted(pid)
    status = service.wait_for(station, mode="awake", state="awake", gamma=12)
    assert status["power_save"] == {"wanted": False, "reported": False, "found": True}
    assert service.status()["problems"] == []


def test_install_remove_and_purge(station, service):
    run("dpkg --purge wifiadapt")
    run(f"dpkg --install {PACKAGE}")
    service.wait_for(station, state="adapting")
    assert service.show("UnitFileState") == "enabled"
    run("wifiadaptctl mode awake")

    run("dpkg --remove wifiadapt")
    assert station.power_save
    assert service.show("ActiveState") == "inactive"
    assert CONFIG.exists()

    run("dpkg --purge wifiadapt")
    assert run("find /etc /usr /var /run -xdev -name '*wifiadapt*'") == ""
