"""The `wifiadapt` command: the service, and its dry runs."""

import argparse
import ctypes
import os
from pathlib import Path

from wifiadapt.cli.common import (
    Failure,
    add_config_option,
    add_replay_options,
    limit_numpy_threads,
    limit_pyroute2_to_messages,
    new_parser,
    run,
)
from wifiadapt.linux import undo
from wifiadapt.protocol import run_directory

_LIVE = object()
_PR_SET_THP_DISABLE = 41
_REPLAY_OPTIONS = ("json", "decisions", "rounds", "hardware", "dtim", "host", "gamma", "profile")


def build_parser() -> argparse.ArgumentParser:
    parser = new_parser(
        "wifiadapt",
        "Steer Wi-Fi power save from the interface's own traffic. Usually started by systemd; "
        "see wifiadaptctl for its status.",
    )
    add_config_option(parser)
    parser.add_argument(
        "--interface",
        action="append",
        metavar="NAME",
        help="steer only this interface; may be repeated (default: every Wi-Fi station)",
    )
    parser.add_argument("--verbose", action="store_true", help="also log each toggle")
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--restore", action="store_true", help="put back what a killed service left, and exit"
    )
    action.add_argument(
        "--dry-run",
        nargs="?",
        const=_LIVE,
        metavar="RECORDING",
        help="change nothing: play a CSV, pcap or pcapng file, or with none watch the live link",
    )
    replay = parser.add_argument_group("with a RECORDING")
    add_replay_options(replay)
    replay.add_argument("--decisions", metavar="OUT.csv", help="write each change of decision")
    replay.add_argument(
        "--rounds", metavar="OUT.csv", help="write α and each expert's loss and weight, by round"
    )
    return parser


def main() -> int:
    limit_numpy_threads()
    limit_pyroute2_to_messages()
    parser = build_parser()
    arguments = parser.parse_args()
    if isinstance(arguments.dry_run, str):
        if arguments.interface:
            parser.error("--interface is for a live link; a capture takes --host")
        return run(lambda: _replay(arguments))
    for option in _REPLAY_OPTIONS:
        if getattr(arguments, option):
            parser.error(f"--{option} needs --dry-run RECORDING")
    if arguments.restore and not undo.pending(Path(run_directory())):
        # Nothing to restore, as after every clean stop. Return before the slow imports in `_start`.
        return 0
    return run(lambda: _start(arguments))


def _replay(arguments: argparse.Namespace) -> None:
    from wifiadapt.cli.dry_run import dry_run

    dry_run(arguments)


def _start(arguments: argparse.Namespace) -> None:
    # The kernel would in time round our memory up to huge pages, 2 MiB at a step, for no gain.
    ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_PR_SET_THP_DISABLE, 1, 0, 0, 0)))
    from wifiadapt.config import Config, ConfigError, load_config
    from wifiadapt.daemon import startup

    def read_config() -> Config:
        config = load_config(arguments.config)
        return config.model_copy(update={"interfaces": arguments.interface or config.interfaces})

    try:
        if arguments.restore:
            startup.restore()
        elif arguments.dry_run:
            startup.watch(read_config)
        else:
            startup.serve(read_config, arguments.verbose)
    except ConfigError as error:
        raise Failure(error, os.EX_CONFIG) from error
    except startup.StartupError as error:
        raise Failure(error, error.exit_status) from error
