"""Other programs that write power save, found in their configuration files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

# Anything larger is a program, not a script.
_LARGEST_FILE_BYTES = 2**18
_PROCESSES = {"NetworkManager", "iwd", "wpa_supplicant", "tlp-pd", "tuned", "powertop", "hifi-wifi"}

_LEFT_OFF = "so mode auto leaves the radio alone; remove this line to adapt"
_OFF = "turns it off{when}, " + _LEFT_OFF
_ON = "turns it on{when}, which lets wifiadapt adapt; no change is needed"


class Writer(NamedTuple):
    tool: str
    path: Path
    line_number: int
    line: str
    meaning: str


class _Source(NamedTuple):
    tool: str
    patterns: tuple[str, ...]
    meanings: dict[str, str]  # by the regular expression that a line matches


def _commands(when: str) -> dict[str, str]:
    command = r"(power_save|iwconfig\s.*\spower|wireless-power)\s+"
    return {
        command + "off": _OFF.format(when=when),
        command + "on": _ON.format(when=when),
        r"set\s+power_save|powertop\s.*--auto-tune": "may change it; status counts outside changes",
    }


_NETWORK_MANAGER_KEY = r"^\s*((wifi|802-11-wireless)\.)?powersave\s*=\s*"
_SOURCES = (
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
            _NETWORK_MANAGER_KEY + "(2|disable)": _OFF.format(when=" at each connection"),
            _NETWORK_MANAGER_KEY + "(3|enable)": _ON.format(when=" at each connection"),
        },
    ),
    _Source(
        "TLP",
        ("usr/share/tlp/defaults.conf", "etc/tlp.d/*.conf", "etc/tlp.conf"),
        {
            r'^\s*WIFI_PWR_ON_AC="?off': "turns it off on mains, as mode auto would anyway",
            r'^\s*WIFI_PWR_ON_AC="?on': "turns it on on mains, where on_mains then decides",
            r'^\s*WIFI_PWR_ON_\w+="?off': _OFF.format(when=" on battery"),
            r'^\s*WIFI_PWR_ON_\w+="?on': _ON.format(when=" on battery"),
        },
    ),
    _Source(
        "iwd",
        ("etc/iwd/main.conf",),
        {r"^\s*PowerSaveDisable\s*=\s*\S": _OFF.format(when=" for these drivers")},
    ),
    _Source(
        "udev",
        ("etc/udev/rules.d/*.rules", "usr/lib/udev/rules.d/*.rules"),
        _commands(" when this rule matches"),
    ),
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
            "etc/pm/power.d/*",
            "usr/local/*bin/*",
        ),
        _commands(" when it runs"),
    ),
)


def find_writers(
    root: Path = Path("/"), sources: Sequence[_Source] = _SOURCES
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
    # NetworkManager and iwd write before there is a link.
    late = [source for source in _SOURCES if source.tool not in ("NetworkManager", "iwd")]
    writers, _ = find_writers(root, late)
    return next((writer.path for writer in writers if writer.meaning.endswith(_LEFT_OFF)), None)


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
        for pattern, meaning in source.meanings.items():
            if re.search(pattern, line[:1000]):
                yield Writer(source.tool, path, number, line.strip()[:200], meaning)
                break
