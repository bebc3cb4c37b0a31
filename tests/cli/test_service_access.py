"""check-config tells whether the service could read its file."""

import os
import pwd
from functools import partial
from pathlib import Path

import pytest

from tests.commands import ctl
from tests.file_tree import write_tree
from wifiadapt.cli import service_access, settings
from wifiadapt.cli.common import Failure
from wifiadapt.cli.ctl import build_parser

FILE = "etc/wifiadapt/config.toml"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def build(files, modes=None):
        write_tree(tmp_path, files)
        for folder, _, _ in os.walk(tmp_path):
            Path(folder).chmod(0o755)
        for name, mode in (modes or {}).items():
            (tmp_path / name).chmod(mode)

    monkeypatch.setattr(settings, "DEFAULT_PATH", tmp_path / FILE)
    monkeypatch.setattr("wifiadapt.config.DEFAULT_PATH", tmp_path / FILE)
    monkeypatch.setattr(settings, "obstacle", partial(service_access.obstacle, root=tmp_path))
    return build


def check_config(*arguments):
    settings.check_config(build_parser().parse_args(["check-config", *map(str, arguments)]))


@pytest.mark.parametrize(
    ("files", "modes", "cause"),
    [
        ({FILE: ""}, {FILE: 0o600}, "may not read .*config.toml"),
        ({FILE: ""}, {FILE: 0o640}, "may not read .*config.toml"),
        ({FILE: ""}, {"etc/wifiadapt": 0o744}, "may not enter .*etc/wifiadapt;"),
        ({"etc/wifiadapt/other": ""}, {"etc/wifiadapt": 0o700}, "may not enter"),
        ({FILE: Path("../../srv/a"), "srv/a": ""}, {"srv": 0o700}, "may not enter .*srv;"),
        ({FILE: Path("/home/pi/a"), "home/pi/a": ""}, {}, "hides .*/home;"),
        ({FILE: Path("../../root/a"), "root/a": ""}, {}, "hides .*/root;"),
        ({"etc/wifiadapt": Path("../tmp"), "tmp/config.toml": ""}, {}, "hides .*/tmp;"),
        ({FILE: Path("/home/a"), "home/a": Path("/srv/a"), "srv/a": ""}, {}, "hides .*/home;"),
        ({FILE: Path("gone")}, {}, "gone, which cannot be found"),
        ({FILE: Path("config.toml")}, {}, "cannot be found"),
    ],
)
def test_a_file_that_the_service_cannot_read_fails(machine, tmp_path, files, modes, cause):
    machine(files, modes)
    for arguments in ([], ["--quiet"], [tmp_path / FILE]):
        with pytest.raises(Failure, match=cause) as failure:
            check_config(*arguments)
        assert failure.value.exit_status == 78


@pytest.mark.parametrize(
    ("files", "modes", "verdict"),
    [
        ({FILE: ""}, {"etc/wifiadapt": 0o711}, "is valid."),
        ({FILE: Path("../../homes/a"), "homes/a": ""}, {}, "is valid."),
        ({}, {}, "the defaults apply."),
    ],
)
def test_a_file_that_it_can_read_or_none_passes(machine, capsys, files, modes, verdict):
    machine(files, modes)
    check_config()
    assert capsys.readouterr().out.splitlines()[0].endswith(verdict)


@pytest.mark.parametrize(("mode", "is_owner"), [(0o600, True), (0o640, False)])
def test_its_own_user_and_group_count(machine, monkeypatch, capsys, mode, is_owner):
    account = pwd.struct_passwd(("", "", os.getuid() + (not is_owner), os.getgid(), "", "", ""))
    monkeypatch.setattr(pwd, "getpwnam", lambda name: account)
    machine({FILE: ""}, {FILE: mode})
    check_config()
    assert "is valid.\n" in capsys.readouterr().out


def test_an_access_list_may_let_it_in(machine, monkeypatch):
    monkeypatch.setattr(os, "listxattr", lambda path: ["system.posix_acl_access"])
    machine({FILE: ""}, {FILE: 0o640})
    check_config()
    machine({}, {FILE: 0o600})
    with pytest.raises(Failure):
        check_config()


def test_another_file_gets_only_a_note(tmp_path):
    write_tree(tmp_path, {"draft.toml": ""})
    (tmp_path / "draft.toml").chmod(0o600)
    result = ctl("check-config", tmp_path / "draft.toml")
    assert result.returncode == 0
    assert "is valid. The service could not read it there" in result.stdout
