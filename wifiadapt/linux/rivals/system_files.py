"""Reading the system's configuration files and scripts, as far as we may."""

import re
from pathlib import Path

# Anything larger is a program, not a script.
_LARGEST_FILE_BYTES = 2**18
_LONGEST_LINE = 2000
# No tool reads hidden files, or what editors and package managers leave behind.
_LEFTOVER = re.compile(r"^\.|(~|\.swp|\.rpm(new|save|orig)|\.(dpkg|ucf)-\w+)$")
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<=\S)#|[^#])*""")

Lines = list[tuple[int, str]]


class SystemFiles:
    """The files under a root. It remembers those that it was refused."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unreadable: set[Path] = set()

    def matching(self, *patterns: str) -> list[Path]:
        """Like glob, which says nothing of a folder that it may not list."""
        found = []
        for pattern in map(Path, patterns):
            for folder in sorted(self.root.glob(str(pattern.parent))):
                try:
                    found += sorted(path for path in folder.iterdir() if path.match(pattern.name))
                except PermissionError:
                    self.unreadable.add(folder)
                except OSError:
                    continue
        return [path for path in found if not _LEFTOVER.search(path.name)]

    def layered(self, pattern: str) -> list[Path]:
        """The matches in /etc, /run and the libraries. A file hides a later one of its name."""
        layers = ("etc", "run", "usr/local/lib", "usr/lib")
        paths = self.matching(*(f"{layer}/{pattern}" for layer in layers))
        return sorted({path.name: path for path in reversed(paths)}.values())

    def mode(self, path: Path) -> int:
        """Zero if there is no such file, or if it is empty, as all in /proc claim to be."""
        try:
            status = path.stat()
        except PermissionError:
            self.unreadable.add(path)
            return 0
        except OSError:
            return 0
        return status.st_mode if status.st_size else 0

    def text(self, path: Path) -> str:
        """Empty for anything but a small text file."""
        try:
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE_BYTES:
                return ""
            text = path.read_text(errors="replace")
        except OSError:
            self.unreadable.add(path)
            return ""
        return "" if "\0" in text else text

    def lines(self, path: Path) -> Lines:
        """Numbered lines without their comments, each joined with those that continue it."""
        lines: Lines = []
        for number, raw in enumerate(self.text(path).split("\n"), start=1):
            code = _BEFORE_COMMENT.match(raw[:_LONGEST_LINE])
            line = code[0].strip() if code else ""
            if lines and lines[-1][1].endswith("\\"):
                first, start = lines.pop()
                lines.append((first, f"{start[:-1]} {line}"[:_LONGEST_LINE]))
            elif line and not line.startswith(";"):
                lines.append((number, line))
        return lines
