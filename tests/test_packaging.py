"""What the packages ship agrees with the real parsers, the model and pyproject.toml."""

import argparse
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from wifiadapt import __version__
from wifiadapt.cli import ctl, service
from wifiadapt.config import Config, Paper

ROOT = Path(__file__).parent.parent
PACKAGING = ROOT / "packaging"
OPTION = r"(?<![\w-])--[a-z][a-z-]*"
DEFAULTS = Config().model_dump(exclude={"networks"})


def subcommands(parser):
    (action,) = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return action.choices


COMMANDS = subcommands(ctl.build_parser())
PARSERS = {"wifiadapt": service.build_parser(), "wifiadaptctl": ctl.build_parser()} | {
    f"wifiadaptctl {name}": parser for name, parser in COMMANDS.items()
}


def options(parser):
    return {name for each in parser._actions for name in each.option_strings if name != "-h"}


def choices(parser):
    return {choice for each in parser._actions for choice in each.choices or ()}


def manual(name):
    """A page's source, with its escapes undone."""
    source = (PACKAGING / "man" / name).read_text()
    return re.sub(r"\\f[BIPR]", "", source).replace(r"\-", "-").replace(r"\(dq", '"')


def parts(text, macro):
    """The text under each heading, by the heading's first word."""
    return {part.split()[0]: part for part in text.split(f"\n{macro} ")[1:]}


def entries(text):
    return re.findall(r"^\.TP\n\.\w+ (.*)", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("program", "page"), [("wifiadapt", "wifiadapt.8"), ("wifiadaptctl", "wifiadaptctl.1")]
)
def test_manual_has_an_entry_for_each_option(program, page):
    tags = " ".join(entries(parts(manual(page), ".SH")["OPTIONS"]))
    assert set(re.findall(OPTION, tags)) == options(PARSERS[program])


def test_manual_has_each_command_with_its_options_and_choices():
    documented = parts(parts(manual("wifiadaptctl.1"), ".SH")["COMMANDS"], ".SS")
    assert documented.keys() == COMMANDS.keys()
    for name, parser in COMMANDS.items():
        tags = " ".join([documented[name].splitlines()[0], *entries(documented[name])])
        assert set(re.findall(OPTION, tags)) == options(parser) - {"--help"}, name
        assert choices(parser) <= set(re.findall(r"\w+", tags)), name


def test_manual_has_each_key_with_its_default():
    lines = [entry for entry in entries(manual("wifiadapt.toml.5")) if " = " in entry]
    assert tomllib.loads("\n".join(lines)) == DEFAULTS


def test_manual_has_what_each_key_allows():
    text = re.split(r"\n\.TP\n\.B (\S+) = ", parts(manual("wifiadapt.toml.5"), ".SH")["KEYS"])
    described = dict(zip(text[1::2], text[2::2], strict=True))
    fields = Config.model_fields | {f"paper.{key}": it for key, it in Paper.model_fields.items()}
    for key in fields.keys() - {"paper", "networks"}:
        allowed = re.findall(r'\d[\d.]*|(?<=")\w+(?=")', fields[key].description)
        assert set(allowed) <= set(re.findall(r"\d+\.\d+|\w+", described[key])), key


def test_example_config_lists_the_defaults_and_sets_nothing():
    text = (PACKAGING / "config.toml").read_text()
    assert tomllib.loads(text) == {}
    assert tomllib.loads(re.sub(r"(?m)^#(?=\w)", "", text)) == DEFAULTS


@pytest.fixture(scope="module")
def completion(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    subprocess.run([sys.executable, PACKAGING / "completion.py", folder, folder], check=True)
    (folder / "today.csv").touch()
    return folder


def offered(folder, line):
    """What bash offers at the end of a line."""
    script = """
        . "./$1"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        "_shtab_$1"; printf '%s\\n' "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, "bash", *line.split(" ")]
    return set(subprocess.check_output(command, cwd=folder, text=True).split())


@pytest.mark.parametrize("command", PARSERS)
def test_completion_offers_each_option_and_choice(completion, command):
    parser = PARSERS[command]
    assert offered(completion, f"{command} --") == options(parser)
    for action in parser._actions:
        if action.choices:
            line = " ".join([command, *action.option_strings, ""])
            assert offered(completion, line) == set(action.choices)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("wifiadapt --dry-run to", "today.csv"),
        ("wifiadaptctl compare --all to", "today.csv"),
        ("wifiadaptctl hold -- tru", "true"),
        ("wifiadaptctl mode --interface l", "lo"),
    ],
)
def test_completion_offers_files_commands_and_interfaces(completion, line, expected):
    assert expected in offered(completion, line)


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_completes_at_a_real_prompt(completion):
    script = """
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath=($1 \\$fpath); autoload compinit; compinit -uD"
        zpty -w shell 'wifiadaptctl() echo $*.'
        zpty -w shell $'wifiadaptctl prof\\tresp\\t'; zpty -w shell exit; zpty -r shell
    """
    output = subprocess.check_output(["zsh", "-fc", script, "zsh", completion], timeout=60)
    assert b"profile responsive." in output


def test_changelog_has_this_version():
    assert (PACKAGING / "debian/changelog").read_text().startswith(f"wifiadapt ({__version__}) ")


def test_debian_package_has_the_bounds_of_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    depends, optional = (PACKAGING / "debian/control").read_text().split("\nRecommends:")

    def in_debian(text):
        bounds = re.findall(r"python3-([\w-]+) \((>=|<)<? (?:\d+:)?([\d.]+)\)", text)
        return set(bounds)

    def in_pyproject(requirements):
        return {
            (re.match(r"[\w-]+", requirement)[0].removesuffix("-python"), *bound)
            for requirement in requirements
            for bound in re.findall(r"(>=|<)([\d.]+)", requirement)
        }

    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    assert in_debian(depends) == in_pyproject(build + project["dependencies"] + extras["systemd"])
    assert in_debian(optional) == in_pyproject(extras["analysis"])
