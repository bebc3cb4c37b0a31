"""What the system runs by itself: enabled units, rules, hooks, and the scripts that they call.

Calls are found by reading. Nothing is ever run.
"""

import itertools
import re
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wifiadapt.linux.rivals.system_files import Lines, SystemFiles

DEEPEST_CALL = 4
MOST_FILES = 3000

_CRON_TABLES = ("etc/crontab", "etc/cron.d/*", "var/spool/cron/*", "var/spool/cron/crontabs/*")
_SOURCED = ("etc/network/interfaces", "etc/network/interfaces.d/*", "etc/dhcpcd.e*-hook")
# These run only if they have a run bit.
_HOOKS = (
    "etc/rc.local",
    "etc/rc.d/rc.local",
    "etc/rc[2-5S].d/S*",
    "etc/cron.*ly/*",
    "etc/NetworkManager/dispatcher.d/*",
    "etc/NetworkManager/dispatcher.d/*.d/*",
    "usr/lib/NetworkManager/dispatcher.d/*",
    "etc/networkd-dispatcher/*/*",
    "etc/pm/*.d/*",
    "usr/lib/systemd/system-sleep/*",
)
_PROGRAMS = ("usr/lib/udev/*", "usr/bin/*", "usr/sbin/*", "usr/local/bin/*", "usr/local/sbin/*")

_WORD = re.compile(r"[\w./~$%{}@+-]+")
_INTERPRETER = re.compile(r"(.*/)?(\.|source|(ba|da|z)?sh|python[\d.]*|perl)")
_IN_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\}|%h)/(.+)")
_UNIT_ACTION = re.compile(r"(Exec\w+|Wants|Requires|BindsTo|Upholds|Unit)\s*=")
_UDEV_ACTION = re.compile(r'(?:RUN|PROGRAM|IMPORT|SYSTEMD_WANTS)[^"]*"(?:\\"|[^"])*"')
_MESSAGE = re.compile(r"(echo|printf|logger)\s[^;&|`(]*")
_STARTED_UNITS = re.compile(
    r"(?:^(?:Wants|Requires|BindsTo|Upholds|Unit)\s*=|SYSTEMD_WANTS\}\+?=|systemctl\s[^;&|]*start\s)"
    r"([^;&|,]*)"
)


class Script(NamedTuple):
    kind: str
    path: Path
    caller: Path | None = None
    depth: int = 0


class Scripts:
    def __init__(self, files: SystemFiles) -> None:
        self._files = files
        self._units = {path.name: path for path in files.layered("systemd/system/*.*")}
        self._programs = {path.name: path for path in files.matching(*_PROGRAMS)}
        self.cut_short = False

    def __iter__(self) -> Iterator[tuple[Script, Lines]]:
        """Each file once, with the part of each line that does something."""
        pending = deque(self._starting_points())
        seen = {script.path for script in pending}
        read = set()
        while pending:
            script = pending.popleft()
            if not self._files.mode(script.path) or (real := script.path.resolve()) in read:
                continue
            read.add(real)
            lines = [(n, _action(script.kind, line)) for n, line in self._files.lines(script.path)]
            yield script, lines
            if script.depth == DEEPEST_CALL:
                continue
            for kind, path in self._calls(script.path, lines):
                if len(seen) >= MOST_FILES:
                    self.cut_short = True
                elif path not in seen:
                    seen.add(path)
                    pending.append(Script(kind, path, script.path, script.depth + 1))

    def _starting_points(self) -> Iterator[Script]:
        files = self._files
        for relation in ("wants", "requires", "upholds"):
            for link in files.layered(f"systemd/system/*.{relation}/*"):
                yield from (Script("unit", path) for path in self._unit_files(link.name))
        yield from (Script("udev", path) for path in files.layered("udev/rules.d/*.rules"))
        yield from (Script("cron", path) for path in files.matching(*_CRON_TABLES))
        yield from (Script("hook", path) for path in files.matching(*_SOURCED))
        # Debian's run-parts passes over a name with a dot.
        parts = [path for path in files.matching("etc/network/if-*.d/*") if "." not in path.name]
        hooks = [*files.matching(*_HOOKS), *parts]
        yield from (Script("hook", path) for path in hooks if self._is_program(path))

    def _unit_files(self, name: str) -> list[Path]:
        """The unit and its drop-ins, and those of the service that it triggers. None if masked."""
        template = re.sub(r"@.*\.", "@.", name)
        unit = self._units.get(name) or self._units.get(template)
        if not unit or not self._files.mode(unit):
            return []
        paths = [unit]
        for owner in sorted({name, template}):
            paths += self._files.layered(f"systemd/system/{owner}.d/*.conf")
        if unit.suffix in (".timer", ".path", ".socket"):
            paths += self._unit_files(f"{Path(name).stem}.service")
        return paths

    def _calls(self, caller: Path, lines: Lines) -> Iterator[tuple[str, Path]]:
        for _, line in lines:
            for name in _WORD.findall(" ".join(_STARTED_UNITS.findall(line))):
                unit = name if name.endswith((".service", ".timer")) else f"{name}.service"
                yield from (("unit", path) for path in self._unit_files(unit))
            # systemd puts marks such as - before a command.
            words = [word.lstrip("-+@") for word in _WORD.findall(line) if not _is_option(word)]
            for before, word in itertools.pairwise(["", *words]):
                for path in self._meanings(word, caller):
                    interpreted = _INTERPRETER.fullmatch(before) and self._files.mode(path)
                    if interpreted or self._is_program(path):
                        yield "script", path

    def _meanings(self, word: str, caller: Path) -> list[Path]:
        """The files that a word of a command may name."""
        root = self._files.root
        if word.startswith("/"):
            return [root / word.lstrip("/"), *self._beside(word, caller)]
        if in_home := _IN_HOME.fullmatch(word):
            return [home / in_home[1] for home in (root / "root", *self._files.matching("home/*"))]
        return [self._programs[word]] if word in self._programs else self._beside(word, caller)

    @staticmethod
    def _beside(word: str, caller: Path) -> list[Path]:
        """As in ./x, $DIR/x and $(dirname "$0")/x."""
        relative = re.fullmatch(r"(?:\.|\$[\w{}]+)?/([^/]+)", word)
        return [caller.parent / relative[1]] if relative else []

    def _is_program(self, path: Path) -> bool:
        mode = self._files.mode(path)
        return stat.S_ISREG(mode) and bool(mode & 0o111)


def _action(kind: str, line: str) -> str:
    if kind == "udev":
        return ", ".join(_UDEV_ACTION.findall(line))
    acts = _UNIT_ACTION.match(line) if kind == "unit" else not _MESSAGE.fullmatch(line)
    return line if acts else ""


def _is_option(word: str) -> bool:
    return word.startswith("-") and "/" not in word
