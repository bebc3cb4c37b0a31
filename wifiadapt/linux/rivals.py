"""Other programs that write power save, found in their configuration files."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import psutil

from wifiadapt.linux.power_source import system_batteries

# Anything larger is a program, not a script.
_LARGEST_FILE_BYTES = 2**18
_PROCESSES = {"NetworkManager", "iwd", "wpa_supplicant", "tlp-pd", "tuned", "powertop", "hifi-wifi"}

_TLP_ENABLED = "etc/systemd/system/multi-user.target.wants/tlp.service"


class Effect(Enum):
    """What a line does. Each value completes "This ..."."""

    OFF = "turns it off, so mode auto leaves the radio alone; remove the line to adapt"
    ON = "turns it on, which lets wifiadapt adapt; no change is needed"
    EITHER = "may turn it on or off; mode auto adapts only while it is on"
    OFF_ON_MAINS = (
        "turns it off on mains, and always if there is no battery; mode auto leaves it so"
    )
    ON_ON_MAINS = "turns it on on mains, where on_mains then decides"


class Writer(NamedTuple):
    tool: str
    path: Path
    line_number: int
    line: str
    effect: Effect


class _Source(NamedTuple):
    tool: str
    patterns: tuple[str, ...]
    effects: dict[str, Effect]  # by the first regular expression that a line matches


_COMMAND = r"(set\s+power_save|iwconfig\s.*\spower|wireless-power)\s+"
_COMMANDS = {
    _COMMAND + "[\"']?off": Effect.OFF,
    _COMMAND + "[\"']?on": Effect.ON,
    _COMMAND: Effect.EITHER,
    r"powertop\s.*--auto-tune": Effect.ON,
}
_NETWORK_MANAGER_KEY = r"^\s*((wifi|802-11-wireless)\.)?powersave\s*=\s*"

# These two write before there is a link.
_EARLY_SOURCES = (
    _Source(
        "NetworkManager",
        (
            "etc/NetworkManager/NetworkManager.conf",
            "etc/NetworkManager/conf.d/*.conf",
            "usr/lib/NetworkManager/conf.d/*.conf",
            "run/NetworkManager/conf.d/*.conf",
            "etc/NetworkManager/system-connections/*",
            "run/NetworkManager/system-connections/*",
        ),
        {
            _NETWORK_MANAGER_KEY + "(2|disable)": Effect.OFF,
            _NETWORK_MANAGER_KEY + "(3|enable)": Effect.ON,
        },
    ),
    _Source("iwd", ("etc/iwd/main.conf",), {r"^\s*PowerSaveDisable\s*=\s*\S": Effect.OFF}),
)
_TLP = _Source(
    "TLP",
    ("usr/share/tlp/defaults.conf", "etc/tlp.d/*.conf", "etc/tlp.conf"),
    {
        r'^\s*WIFI_PWR_ON_AC="?off': Effect.OFF_ON_MAINS,
        r'^\s*WIFI_PWR_ON_AC="?on': Effect.ON_ON_MAINS,
        r'^\s*WIFI_PWR_ON_\w+="?off': Effect.OFF,
        r'^\s*WIFI_PWR_ON_\w+="?on': Effect.ON,
    },
)
_SCRIPTS = (
    _Source("udev", ("etc/udev/rules.d/*.rules", "usr/lib/udev/rules.d/*.rules"), _COMMANDS),
    _Source(
        "script",
        (
            "etc/rc.local",
            "etc/crontab",
            "etc/cron.d/*",
            "var/spool/cron/crontabs/*",
            "etc/systemd/system/*.service",
            "etc/systemd/system/*.d/*.conf",
            "usr/lib/systemd/system/*.service",
            "usr/lib/systemd/system-sleep/*",
            "etc/network/interfaces",
            "etc/network/interfaces.d/*",
            "etc/network/if-up.d/*",
            "etc/NetworkManager/dispatcher.d/*",
            "etc/networkd-dispatcher/*/*",
            "etc/dhcpcd.exit-hook",
            "etc/pm/power.d/*",
            "usr/local/*bin/*",
        ),
        _COMMANDS,
    ),
)


def find_writers(
    root: Path = Path("/"), sources: Sequence[_Source] = (*_EARLY_SOURCES, _TLP, *_SCRIPTS)
) -> tuple[list[Writer], list[Path]]:
    """The lines that set power save, and the files that we may not read."""
    writers: list[Writer] = []
    unreadable = []
    for source in sources:
        for path in sorted(path for pattern in source.patterns for path in root.glob(pattern)):
            try:
                if path.is_file() and path.stat().st_size <= _LARGEST_FILE_BYTES:
                    writers += _scan(source, path)
            except OSError:
                unreadable.append(path)
    return writers, unreadable


def late_switch_off(root: Path = Path("/")) -> Path | None:
    """A file that may turn power save off some time after boot or after a link comes up."""
    sources = (*_SCRIPTS, _TLP) if (root / _TLP_ENABLED).is_symlink() else _SCRIPTS
    feared = {Effect.OFF, Effect.EITHER}
    if not system_batteries():  # with one, we too stay awake on mains
        feared.add(Effect.OFF_ON_MAINS)
    writers, _ = find_writers(root, sources)
    return next((writer.path for writer in writers if writer.effect in feared), None)


def running_tools() -> list[str]:
    names = {process.info["name"] for process in psutil.process_iter(["name"])}
    return sorted(names & _PROCESSES)


def _scan(source: _Source, path: Path) -> Iterator[Writer]:
    text = path.read_text(errors="replace")
    if not any(word in text for word in ("power", "Power", "PWR")):
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if line.lstrip().startswith(("#", ";")):
            continue
        for pattern, effect in source.effects.items():
            if re.search(pattern, line[:1000]):
                yield Writer(source.tool, path, number, line.strip()[:200], effect)
                break
