"""check-config, run as root, against what the service really can read."""

import pytest

from tests.lab.rig.service import CONFIG
from tests.lab.rig.shell import attempt, run

FOLDER = CONFIG.parent
LINKED = "lab-linked.toml"


def link_into(folder):
    return f"mv {CONFIG} {folder}/{LINKED} && ln -s {folder}/{LINKED} {CONFIG}"


@pytest.mark.parametrize(
    ("change", "readable"),
    [
        (f"chmod 600 {CONFIG}", False),
        (f"chmod 700 {FOLDER}", False),
        (f"chmod 640 {CONFIG} && chgrp wifiadapt {CONFIG}", True),
        *((link_into(folder), False) for folder in ("/home", "/root", "/tmp", "/var/tmp")),
        (link_into("/srv"), True),
    ],
)
def test_check_config_agrees_with_the_sandbox(service, change, readable):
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
    finally:
        run(f"sh -c 'rm -rf {FOLDER} /*/{LINKED} /var/tmp/{LINKED}; mv /run/lab-config {FOLDER}'")
