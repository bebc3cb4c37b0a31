"""`wifiadaptctl status`."""

import argparse
import json
import sys
import time
from typing import Any

from wifiadapt.cli.common import Failure, show
from wifiadapt.cli.status_text import status_lines
from wifiadapt.protocol import ControlError, ask

_CLEAR_SCREEN = "\033[H\033[J"
# What systemctl and init scripts give for a service that is not running.
_NOT_RUNNING = 3
# With no link there is nothing to steer, so "disconnected" counts neither way.
_AS_ASKED = {"adapting", "awake", "settling", "trial", "waiting", "paused"}


def ask_service(command: str, **arguments: object) -> Any:
    try:
        return ask(command, **arguments)
    except ControlError as error:
        raise Failure(error, 1 if arguments else _NOT_RUNNING) from error


def status(arguments: argparse.Namespace) -> None:
    while True:
        report = ask_service("status")
        if arguments.json:
            print(json.dumps(report, indent=None if arguments.watch else 2), flush=True)
        elif not arguments.check:
            if arguments.watch and sys.stdout.isatty():
                print(_CLEAR_SCREEN, end="")
            show(status_lines(report))
        if arguments.check and (found := complaints(report)):
            raise Failure("; ".join(found))
        if not arguments.watch:
            return
        time.sleep(1)


def complaints(status: dict[str, Any]) -> list[str]:
    """The faults for which `status --check` fails, and the `healthy` metric is 0."""
    interfaces = status["interfaces"]
    found = [*status["problems"]]
    faulty = [each for each in interfaces if each["guard"] or each["state"] == "unsupported"]
    if not any(each["state"] in _AS_ASKED for each in interfaces):
        faulty += [each for each in interfaces if each["state"] == "left_alone"]
        found += status["refused"] or ([] if interfaces else ["no Wi-Fi station to steer"])
    return found + [f"{each['name']}: {each['reason']}" for each in faulty]
