"""check-config, run as root, against what the service really can read."""

import pytest

from tests.lab.rig.service import CONFIG
from tests.lab.rig.shell import attempt, run

FOLDER = CONFIG.parent
LINKED = "lab-linked.toml"


def link_into(folder):
    return f"mv {CONFIG} {folder}/{LINKED} && ln -s {folder}/{LINKED} {CONFIG}"


UNREADABLE = {
    "private file": f"chmod 600 {CONFIG}",
    "private folder": f"chmod 700 {FOLDER}",
    **{folder: link_into(folder) for folder in ("/home", "/root", "/tmp", "/var/tmp")},
}
READABLE = {
    "its group's": f"chmod 640 {CONFIG} && chgrp wifiadapt {CONFIG}",
    "/srv": link_into("/srv"),
}


@pytest.mark.parametrize("case", UNREADABLE | READABLE)
def test_check_config_agrees_with_the_sandbox(service, case):
    change, readable = (UNREADABLE | READABLE)[case], case in READABLE
    service.start()
    as_service = (
        f"nsenter --target {service.pid} --mount"
        " setpriv --reuid=wifiadapt --regid=wifiadapt --init-groups"
    )
    run(f"cp -a {FOLDER} /run/lab-config")
    try:
        run(f"sh -c '{change}'")
        assert (attempt(f"{as_service} cat {CONFIG}").returncode == 0) == readable
        assert attempt("wifiadaptctl check-config").returncode == (0 if readable else 78)
        assert ("cannot read" not in run("wifiadaptctl doctor")) == readable
        assert (attempt("systemctl reload wifiadapt").returncode == 0) == readable
    finally:
        run(f"sh -c 'rm -rf {FOLDER} /*/{LINKED} /var/tmp/{LINKED}; mv /run/lab-config {FOLDER}'")
