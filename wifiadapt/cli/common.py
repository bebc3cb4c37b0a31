"""What both commands share: argument types, and how they print and fail."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING, get_args

from wifiadapt import __version__
from wifiadapt.names import Hardware, ProfileWish, printable
from wifiadapt.protocol import MAX_DURATION_S

if TYPE_CHECKING:
    from pathlib import Path

_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


class Failure(Exception):
    """Ends the command with one line on standard error."""

    def __init__(self, message: object, exit_status: int = 1) -> None:
        super().__init__(str(message))
        self.exit_status = exit_status


def new_parser(program: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    return parser


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", metavar="FILE", help="settings (default: /etc/wifiadapt/config.toml, if any)"
    )


def add_radio_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--hardware",
        choices=get_args(Hardware),
        help="the radio to model: a laptop's on/off switch, or a Raspberry Pi's "
        "(default: as recorded, else switch)",
    )
    parser.add_argument(
        "--dtim",
        type=_dtim,
        metavar="N",
        help="the access point's DTIM period (default: as recorded, else 2)",
    )


def add_replay_options(parser: "argparse._ActionsContainer") -> None:
    add_radio_options(parser)
    parser.add_argument(
        "--host", metavar="ADDRESS", help="the IP or MAC address of your machine in a capture"
    )
    parser.add_argument(
        "--gamma",
        type=_gamma,
        metavar="N",
        help="the seconds of awake radio that one of waiting is worth (default: as configured)",
    )
    parser.add_argument(
        "--profile",
        choices=get_args(ProfileWish),
        help="default: as configured, and for auto what the service would choose",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def duration(text: str) -> float:
    """Seconds, from text such as 90s or 10m."""
    number = text.rstrip("dhimns")
    try:
        seconds = float(number) * _SECONDS_PER_UNIT[text[len(number) :] or "s"]
    except (ValueError, KeyError):
        seconds = 0
    if not 0 < seconds <= MAX_DURATION_S:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a duration such as 30s, 10m, 2h or 1d, up to a year"
        )
    return seconds


def _gamma(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")


def _dtim(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 255):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 255")
    return int(text)


def check_plot(out: "Path") -> None:
    if out.suffix.lower() not in _PICTURE_SUFFIXES:
        raise Failure(f"{out}: --plot takes a name that ends in {', '.join(_PICTURE_SUFFIXES)}")
    if not out.parent.is_dir():
        raise Failure(f"{out.parent}: no such directory")
    if not find_spec("matplotlib"):
        raise Failure(
            "--plot needs matplotlib: install python3-matplotlib, or the `analysis` extra"
        )


def span(seconds: float) -> str:
    """A length of time, for people."""
    for unit in ("d", "h", "min"):
        if seconds >= 2 * _SECONDS_PER_UNIT[unit]:
            return f"{seconds / _SECONDS_PER_UNIT[unit]:.3g} {unit}"
    return f"{seconds:.3g} s"


def on_off(power_save: bool) -> str:
    return "on" if power_save else "off"


def aligned(rows: Sequence[Sequence[str]], text_columns: int = 2) -> list[str]:
    """A table. Columns of text come first, and numbers after them are set to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def show(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def complain(message: str) -> None:
    print(printable(f"{os.path.basename(sys.argv[0])}: {message}"), file=sys.stderr)  # noqa: PTH119


def limit_numpy_threads() -> None:
    """Keep numpy to one thread, since more only cost time on such small arrays.

    Call before numpy is imported.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def limit_pyroute2_to_messages() -> None:
    """Skip pyroute2's `__init__`, which would load 11 MiB of protocols that are not used.

    Call before pyroute2 is imported.
    """
    if spec := find_spec("pyroute2"):
        sys.modules.setdefault(spec.name, module_from_spec(spec))


def run(command: Callable[[], object]) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command()
    except Failure as failure:
        complain(str(failure))
        return failure.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with how much of `total` is done.

    The bar is drawn only on a terminal, and needs the `analysis` extra.
    """
    if not (sys.stderr.isatty() and find_spec("tqdm")):
        yield lambda done: None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {remaining} left"
    with tqdm(total=total, delay=0.5, leave=False, bar_format=layout) as bar:

        def advance(done: float) -> None:
            bar.update(min(done, total) - bar.n)

        yield advance
