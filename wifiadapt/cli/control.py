"""`wifiadaptctl mode`, `profile` and `hold`."""

import argparse
import os
import signal
from typing import Any

from wifiadapt.cli.common import Failure, complain, show, span
from wifiadapt.cli.status import ask_service
from wifiadapt.cli.status_text import choice_notes, holders, mode_text, profile_text
from wifiadapt.protocol import ControlError, ask


def mode(arguments: argparse.Namespace) -> None:
    if arguments.mode == "reset" and arguments.seconds:
        raise Failure("reset takes no --for", 2)
    options = {"interface": arguments.interface, "seconds": arguments.seconds}
    report = _choose("mode", arguments.mode, network=arguments.network, **options)
    lines = [
        f"{each['name']}: mode {mode_text(each)}; {each['reason']}" for each in report["interfaces"]
    ]
    show([*(lines or ["no Wi-Fi station yet"]), *choice_notes(report)])


def profile(arguments: argparse.Namespace) -> None:
    report = _choose("profile", arguments.profile, network=arguments.network)
    lines = [f"{each['name']}: {profile_text(each)}" for each in report["interfaces"]]
    show([*(lines or [profile_text(report)]), *choice_notes(report)])


def _choose(what: str, wish: str | None, **options: object) -> Any:
    """Make a choice if there is one. Returns the status that follows."""
    if not wish and any(value is not None for value in options.values()):
        raise Failure(f"name the {what} to choose", 2)
    report = ask_service(what, **{what: wish}, **options) if wish else ask_service("status")
    for problem in report["problems"]:
        complain(problem)
    return report


def doubts_about_hold(report: dict[str, Any]) -> list[str]:
    """A sentence for each connected interface that may doze in spite of `wifiadaptctl hold`."""
    may_doze = [
        f"{each['name']} is not kept awake: {each['reason']}"
        for each in report["interfaces"]
        if each["power_save"]["reported"] and each["state"] in ("paused", "unsupported")
    ]
    return [*may_doze, *report["refused"]]


def hold(arguments: argparse.Namespace) -> None:
    """Keep the radio awake for a time or while a command runs, or end that.

    This process becomes the command, by exec. The service follows the process, so the inhibitor
    ends just when the command does.
    """
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if bool(arguments.seconds) + bool(command and command[0]) + arguments.end != 1:
        examples = "wifiadaptctl hold --for 1h, or wifiadaptctl hold -- ssh host"
        raise Failure(f"name one of a time, a command and --end, as in: {examples}", 2)
    if arguments.end:
        if others := holders(ask_service("hold", end=True)):
            show([f"yours has ended, but not that of {others}; root can end everyone's"])
        return
    if arguments.seconds:
        if doubts := doubts_about_hold(ask_service("hold", seconds=arguments.seconds)):
            raise Failure("; ".join(doubts))
        show([f"staying awake for {span(arguments.seconds)}; to end it: wifiadaptctl hold --end"])
        return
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
