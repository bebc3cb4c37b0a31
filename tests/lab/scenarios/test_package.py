"""The Debian package, from installation to purge."""

import re

from tests.lab.rig.service import CONFIG, PACKAGE
from tests.lab.rig.shell import run


def later_version(folder):
    run(f"dpkg-deb --raw-extract {PACKAGE} {folder}/tree")
    control = folder / "tree/DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+lab1", control.read_text()))
    run(f"dpkg-deb -Znone --build {folder}/tree {folder}/later.deb")
    return folder / "later.deb"


def test_install_upgrade_remove_and_purge(station, service, tmp_path):
    run("dpkg --purge wifiadapt")
    run(f"dpkg --install {PACKAGE}")
    service.wait_for(station, state="adapting")
    assert service.show("UnitFileState") == "enabled"

    CONFIG.write_text("gamma = 12\n")
    run("wifiadaptctl mode awake")
    pid = service.pid
    run(f"dpkg --install {later_version(tmp_path)}")
    service.wait_restarted(pid)
    assert service.status()["gamma"] == 12
    service.wait_for(station, mode="awake", state="awake")
    assert not station.power_save

    run("dpkg --remove wifiadapt")
    assert station.power_save
    assert service.show("ActiveState") == "inactive"
    assert CONFIG.exists()

    run("dpkg --purge wifiadapt")
    assert run("find /etc /usr /var /run -xdev -name '*wifiadapt*'") == ""
