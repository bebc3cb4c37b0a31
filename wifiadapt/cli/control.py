"""`wifiadaptctl mode` and `wifiadaptctl hold`."""

import argparse
import os
import signal
from typing import Any

from wifiadapt.cli.common import Failure, complain, show
from wifiadapt.cli.status import mode_text
from wifiadapt.protocol import ControlError, ask


def mode(arguments: argparse.Namespace) -> None:
    try:
        report = ask(
            "mode", mode=arguments.mode, interface=arguments.interface, seconds=arguments.seconds
        )
    except ControlError as error:
        raise Failure(error) from error
    lines = [
        f"{each['name']}: mode {mode_text(each)}; {each['reason']}" for each in report["interfaces"]
    ]
    show(lines or [f"mode {arguments.mode}; no Wi-Fi station yet"])


def doubts_about_hold(report: dict[str, Any]) -> list[str]:
    """A sentence for each connected interface that may doze although it is held."""
    unheld = [
        f"{each['name']} is not held awake: {each['reason']}"
        for each in report["interfaces"]
        if each["power_save"]["reported"] and each["state"] in ("paused", "unsupported")
    ]
    return [*unheld, *report["refused"]]


def hold(arguments: argparse.Namespace) -> None:
    """Become the command. The service follows this process, so the two cannot part."""
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not (command and command[0]):
        raise Failure("name a command, as in: wifiadaptctl hold -- ssh host", 2)
    try:
        for doubt in doubts_about_hold(ask("hold")):
            complain(doubt)
    except ControlError as error:
        complain(f"running the command all the same: {error}")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        as_a_shell_would = 127 if isinstance(error, FileNotFoundError) else 126
        raise Failure(f"{command[0]}: {error.strerror}", as_a_shell_would) from error
