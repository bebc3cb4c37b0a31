"""Other programs that write power save, found in their files."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import psutil

from wifiadapt.linux.rivals.scripts import Scripts
from wifiadapt.linux.rivals.system_files import Lines, SystemFiles

SEARCHED = (
    "the settings of NetworkManager, netplan, iwd, TLP and laptop-mode-tools; module options; "
    "enabled units, udev rules, cron, rc.local, network and sleep hooks; and the scripts they call"
)
_PROCESSES = {"NetworkManager", "iwd", "wpa_supplicant", "tlp-pd", "tuned", "powertop", "hifi-wifi"}


class Effect(Enum):
    """What a setting does. Each value completes "This ..."."""

    OFF = "turns it off, so mode auto leaves the radio alone; mode takeover overrides it"
    ON = "turns it on, which lets wifiadapt adapt; no change is needed"
    EITHER = "may turn it on or off; mode auto adapts only while it is on"
    OFF_ON_MAINS = (
        "turns it off on mains, and always if there is no battery; mode auto leaves it so"
    )
    ON_ON_MAINS = "turns it on on mains, where on_mains then decides"
    NEVER_DOZES = "keeps that driver's radio awake in every mode, whatever the kernel reports"
    DOZES_LIGHTLY = "keeps that driver's radio out of its deepest sleep; wifiadapt still steers it"


class Writer(NamedTuple):
    tool: str
    path: Path
    line_number: int
    setting: str  # never the whole line, which may contain a network's name or its key
    effect: Effect
    caller: Path | None = None


class Search(NamedTuple):
    writers: list[Writer]
    unreadable: set[Path]
    cut_short: bool


# Regular expressions whose groups make up the setting.
_Effects = dict[str, Effect]

_GAP = r"""[\s"',]+"""  # a script may give a command as a list of strings
_COMMAND = (
    rf"(?:\b(set){_GAP}(power_save)|(?i:(iwconfig))\b[^;&|]*?{_GAP}(power)|(wireless-power)){_GAP}"
)
_NETWORK_MANAGER_KEY = r"""(?:^|wifi\.|wireless\.)(powersave)["']?\s*([=:]?)\s*["']?"""
_NETWORK_MANAGER = {
    _NETWORK_MANAGER_KEY + r"(2|disable)\b": Effect.OFF,
    _NETWORK_MANAGER_KEY + r"(3|enable)\b": Effect.ON,
}
_COMMANDS = {
    _COMMAND + r"(off)\b": Effect.OFF,
    _COMMAND + r"(on)\b": Effect.ON,
    _COMMAND + r"(?![\s\"',]|o(?:n|ff)\b)(?=[\w$%{`])": Effect.EITHER,
    r"(powertop)\s.*(--auto-tune)": Effect.ON,
} | {f"(nmcli).*{pattern}": effect for pattern, effect in _NETWORK_MANAGER.items()}

_IWD = {r"^(PowerSaveDisable)\s*(=)\s*(\S+)": Effect.OFF}
_MODULE_OPTIONS = {
    r"\b(iwlmvm|iwlmld)\b.*?\b(power_scheme=1)\b": Effect.NEVER_DOZES,
    r"\b(rtw_power_mgnt=0)\b": Effect.NEVER_DOZES,
    r"\b(fwlps=[0Nn])": Effect.NEVER_DOZES,
    r"\b(disable_(?:ps_mode|lps_deep)=[1Yy])": Effect.DOZES_LIGHTLY,
}


class _PowerTool(NamedTuple):
    """A power-saving tool. Its udev and sleep hooks act even while its unit is disabled."""

    name: str
    program: str
    code: str  # the folder of its own scripts, not reported since its settings say what they do
    settings: tuple[str, ...]  # a key's last value wins
    switched_off: str
    effects: _Effects


_POWER_TOOLS = (
    _PowerTool(
        "TLP",
        "tlp",
        "usr/share/tlp",
        ("usr/share/tlp/defaults.conf", "etc/tlp.d/*.conf", "etc/tlp.conf"),
        r'TLP_ENABLE="?0',
        {
            r'^(WIFI_PWR_ON_AC)(=)"?(off)': Effect.OFF_ON_MAINS,
            r'^(WIFI_PWR_ON_AC)(=)"?(on)': Effect.ON_ON_MAINS,
            r'^(WIFI_PWR_ON_(?!AC)\w+)(=)"?(off)': Effect.OFF,
            r'^(WIFI_PWR_ON_(?!AC)\w+)(=)"?(on)': Effect.ON,
        },
    ),
    _PowerTool(
        "laptop-mode-tools",
        "laptop_mode",
        "usr/share/laptop-mode-tools",
        ("etc/laptop-mode/conf.d/*.conf", "etc/laptop-mode/laptop-mode.conf"),
        r'(ENABLE_LAPTOP_MODE_TOOLS|CONTROL_WIRELESS_POWER_SAVING)="?0',
        {
            r'^(WIRELESS_AC_POWER_SAVING)(=)"?(0)': Effect.OFF_ON_MAINS,
            r'^(WIRELESS_AC_POWER_SAVING)(=)"?(1)': Effect.ON_ON_MAINS,
            r'^(WIRELESS_BATT_POWER_SAVING)(=)"?(0)': Effect.OFF,
            r'^(WIRELESS_BATT_POWER_SAVING)(=)"?(1)': Effect.ON,
        },
    ),
)


def find_writers(root: Path = Path("/")) -> Search:
    files = SystemFiles(root)
    scripts = Scripts(files)
    writers = [*_in_settings(files), *_in_scripts(scripts, root)]
    return Search(writers, files.unreadable, scripts.cut_short)


def tools_that_turn_it_off(root: Path = Path("/")) -> list[str]:
    off = (Effect.OFF, Effect.OFF_ON_MAINS)
    return sorted({each.tool for each in _in_settings(SystemFiles(root)) if each.effect in off})


def count_off_settings(root: Path) -> int:
    """How many of NetworkManager's and iwd's settings say off, as far as they can be read."""
    return sum(each.effect is Effect.OFF for each in _in_network_tools(SystemFiles(root)))


def script_says_off(root: Path) -> bool:
    """Whether anything that the system runs by itself turns power save off. This takes a while.

    A child process searches, since the service would never get back the megabytes that this takes.
    A search that fails counts as off, which is the safe answer.
    """
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    says_off = True
    try:
        writers = _in_scripts(Scripts(SystemFiles(root)), root)
        says_off = any(each.effect is Effect.OFF for each in writers)
    finally:
        os._exit(says_off)


def running_tools() -> list[str]:
    names = {process.info["name"] for process in psutil.process_iter(["name"])}
    return sorted(names & _PROCESSES)


def _in_scripts(scripts: Scripts, root: Path) -> Iterator[Writer]:
    for script, lines in scripts:
        if not any(script.path.is_relative_to(root / tool.code) for tool in _POWER_TOOLS):
            found = _scan(script.kind, script.path, lines, _COMMANDS)
            yield from (writer._replace(caller=script.caller) for writer in found)


def _in_settings(files: SystemFiles) -> Iterator[Writer]:
    yield from _in_network_tools(files)
    for path in (*files.layered("modprobe.d/*.conf"), *files.matching("proc/cmdline")):
        yield from _scan("module option", path, files.lines(path), _MODULE_OPTIONS)
    for power_tool in _POWER_TOOLS:
        yield from _in_power_tool(files, power_tool)


def _in_network_tools(files: SystemFiles) -> Iterator[Writer]:
    network_manager = [
        *files.matching("etc/NetworkManager/NetworkManager.conf"),
        *files.layered("NetworkManager/conf.d/*.conf"),
        *files.layered("NetworkManager/system-connections/*"),
    ]
    # An edit to what netplan generates would not last, so its source is named instead.
    generated = files.matching("run/NetworkManager/system-connections/netplan-*")
    for tool, paths, effects in (
        ("NetworkManager", [p for p in network_manager if p not in generated], _NETWORK_MANAGER),
        ("netplan", files.layered("netplan/*.yaml"), _NETWORK_MANAGER),
        ("iwd", files.matching("etc/iwd/main.conf"), _IWD),
    ):
        for path in paths:
            yield from _scan(tool, path, files.lines(path), effects)


def _in_power_tool(files: SystemFiles, tool: _PowerTool) -> Iterator[Writer]:
    # A package that is removed leaves its settings behind.
    if not files.matching(f"usr/*bin/{tool.program}", f"usr/local/*bin/{tool.program}"):
        return
    in_force = {
        line.partition("=")[0]: (path, number, line)
        for path in files.matching(*tool.settings)
        for number, line in files.lines(path)
    }
    if not any(re.match(tool.switched_off, line) for _, _, line in in_force.values()):
        for path, number, line in in_force.values():
            yield from _scan(tool.name, path, [(number, line)], tool.effects)


def _scan(tool: str, path: Path, lines: Lines, effects: _Effects) -> Iterator[Writer]:
    for number, line in lines:
        for pattern, effect in effects.items():
            if found := re.search(pattern, line):
                yield Writer(tool, path, number, " ".join(filter(None, found.groups())), effect)
