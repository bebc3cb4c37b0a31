"""The manual against the product."""

import json
import re
import shlex
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from tests.bench import worked_example
from tests.commands import ctl, wifiadapt
from tests.standin.kernel import PiKernel
from tests.standin.machine import Machine
from wifiadapt.cli import ctl as ctl_command
from wifiadapt.cli import service as service_command
from wifiadapt.config import Config, Paper
from wifiadapt.radio.drivers import DRIVERS, driver_named
from wifiadapt.radio.fragile import FRAGILE_BY_ID

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = ROOT / "examples/lab-session.csv"
PARSERS = {"wifiadapt": service_command.build_parser, "wifiadaptctl": ctl_command.build_parser}


def text_of(name):
    return (ROOT / "docs" / name).read_text()


def blocks(language):
    fence = re.compile(rf"^ *```{language}\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in fence.findall(page.read_text())]


def commands():
    for line in "".join(blocks("sh")).splitlines():
        words = [word for word in shlex.split(line, comments=True) if word != "sudo"]
        if words:
            yield Path(words[0]).name, words[1:]


def keys_in(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    return {*value, *keys_in(list(value.values()))} if isinstance(value, dict) else set()


@pytest.mark.parametrize(("program", "words"), [each for each in commands() if each[0] in PARSERS])
def test_each_documented_command_parses_and_runs_if_it_reads_the_example(
    program, words, tmp_path, monkeypatch
):
    PARSERS[program]().parse_args(words)
    if any(word.startswith("examples/") for word in words):
        (tmp_path / "examples").symlink_to(EXAMPLE.parent)
        monkeypatch.chdir(tmp_path)
        assert (ctl if program == "wifiadaptctl" else wifiadapt)(*words).returncode == 0


def test_each_documented_make_target_exists():
    documented = {
        target
        for page in PAGES
        for target in re.findall(r"(?:^|`|sudo )make (\w+)", page.read_text(), re.M)
    }
    assert documented == set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)) - {
        "help"
    }


@pytest.mark.parametrize("code", blocks("python"))
def test_each_python_example_is_short_and_runs(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len(code.strip().replace("\n\n\n", "\n").replace("\n\n", "\n").splitlines()) <= 20
    exec(code, {})


@pytest.mark.parametrize("table", blocks("csv"))
def test_each_csv_example_plays(table, tmp_path):
    (tmp_path / "example.csv").write_text(table)
    assert wifiadapt("--dry-run", tmp_path / "example.csv").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_the_configuration_reference_matches_the_model():
    rows = re.findall(r"^\| `([\w.]+)` \| `(.*?)` \| (.*?) \|", text_of("configuration.md"), re.M)
    fields = Config.model_fields | {
        f"paper.{key}": each for key, each in Paper.model_fields.items()
    }
    assert {key for key, _, _ in rows} == fields.keys() - {"paper", "networks"}
    for key, default, allowed in rows:
        assert tomllib.loads(f"value = {default}")["value"] == fields[key].default
        assert fields[key].description.startswith(allowed)


def test_the_fragile_devices_are_listed_with_their_sources():
    row = r"^\| (.*?) \| `((?:pci|usb|sdio)(?::[0-9a-f]{4}){2})` \| .*\((.*)\)"
    rows = re.findall(row, text_of("hardware.md"), re.M)
    assert {bus_id: (name, report) for name, bus_id, report in rows} == FRAGILE_BY_ID


def test_each_json_key_is_documented(tmp_path):
    outputs = [
        json.loads(wifiadapt("--dry-run", EXAMPLE, "--json").stdout),
        json.loads(ctl("compare", EXAMPLE, "--json").stdout),
        Machine(PiKernel(), tmp_path).report(),
    ]
    assert keys_in(outputs) <= set(
        re.findall(r'[`"](\w+)[`"]', text_of("formats.md") + text_of("monitoring.md"))
    )


def test_the_table_of_drivers_matches_the_code():
    row = r"^\| (`\w.*?) \|(?: `(.*?)=(.*?)`)? \| (.*?) \| (yes|no) \| (works|ignored) \|"
    met = set()
    for names, parameter, value, *said in re.findall(row, text_of("hardware.md"), re.M):
        for name in re.findall(r"`(\w+)`", names):
            parameters = defaultdict(str, {parameter.replace("*", name): value})
            met.add(driver := driver_named(name, parameters.__getitem__))
            radio = driver.radio
            awake = f"{radio.timer_s * 1000:.0f} ms" if radio.dozes else "never dozes"
            if radio.timer_is_beacon:
                awake = "one beacon"
            if radio.busy_packets:
                awake = f"above {radio.busy_packets} packets in 2 s"
            switch = "works" if radio.obeys_switch else "ignored"
            assert said == [awake, "yes" if radio.frames else "no", switch], name
    assert met == set(DRIVERS)


def test_the_worked_example_is_what_the_learner_does():
    rows = worked_example.rows(worked_example.play()[0])
    assert "\n".join(f"| {' | '.join(row)} |" for row in rows) in text_of("how-it-works.md")


def test_the_architecture_names_each_file_of_the_core():
    files = {path.stem for path in ROOT.glob("wifiadapt/core/[a-z]*.py")}
    section = text_of("architecture.md").partition("## The core")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    assert set(re.findall(r"\w+", " ".join(cells))) == files
