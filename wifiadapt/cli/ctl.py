"""The `wifiadaptctl` command."""

import argparse
from importlib import import_module
from typing import get_args

from wifiadapt.cli.common import (
    add_config_option,
    add_radio_options,
    add_replay_options,
    duration,
    limit_numpy_threads,
    new_parser,
    run,
)
from wifiadapt.names import Mode, ProfileWish


def build_parser() -> argparse.ArgumentParser:
    parser = new_parser("wifiadaptctl", "Watch and control wifiadapt, and try it on your traffic.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        subparser = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        subparser.set_defaults(handler=(f"wifiadapt.cli.{module}", name.replace("-", "_")))
        return subparser

    status = command("status", "status", "show what the service is doing, and why")
    status.add_argument("--json", action="store_true", help="print JSON")
    status.add_argument("--watch", action="store_true", help="show it again each second")
    status.add_argument(
        "--check", action="store_true", help="fail, with one line, if all is not well"
    )

    report = command("report", "report", "show by day what was saved, and whether packets waited")
    report.add_argument("--days", type=int, default=7, metavar="N", help="up to 90 (default: 7)")
    report.add_argument("--json", action="store_true", help="print JSON")
    report.add_argument("--plot", metavar="OUT", help="draw a picture (.png, .svg or .pdf)")

    metrics = command("metrics", "metrics", "print counters and gauges for Prometheus")
    metrics.add_argument("--out", metavar="FILE", help="replace this file in one step instead")

    mode = command("mode", "control", "show the mode, or choose it (needs root)")
    mode.add_argument(
        "mode",
        nargs="?",
        choices=(*get_args(Mode), "reset"),
        help="auto: adapt where the system already lets the radio sleep, or undo a command; "
        "takeover: the same even if something turns power save off; adapt: on mains too; "
        "awake: never doze; pause: restore, then touch nothing; "
        "reset: forget commands, back-offs and what verify found",
    )
    mode.add_argument(
        "--for",
        dest="seconds",
        type=duration,
        metavar="DURATION",
        help="revert after this long (such as 10m), or at a reboot",
    )
    mode.add_argument("--interface", metavar="NAME", help="only this one (default: all)")

    profile = command("profile", "control", "show the profile, or choose it (needs root)")
    profile.add_argument(
        "profile",
        nargs="?",
        choices=get_args(ProfileWish),
        help="battery saves most, steady never dozes sooner than stock, responsive waits least; "
        "auto follows the desktop's power profile, or undoes a command",
    )
    for choosing in (mode, profile):
        choosing.add_argument(
            "--network", nargs="?", const="", metavar="SSID", help="only on this or the present one"
        )

    hold = command("hold", "control", "keep the radio awake while a command runs, or for a time")
    hold.usage = "%(prog)s [-h] (--for DURATION | --end | -- COMMAND...)"
    hold.add_argument(
        "--for",
        dest="seconds",
        type=duration,
        metavar="DURATION",
        help="return at once, and stay awake this long (such as 1h); it replaces your earlier one",
    )
    hold.add_argument("--end", action="store_true", help="end your own, or as root everyone's")
    hold.add_argument("command", nargs=argparse.REMAINDER, help="the command and its arguments")

    command("doctor", "doctor", "print what a bug report needs, and who else sets power save")

    verify = command(
        "verify", "verify", "measure this radio, by another machine's ping (needs root)"
    )
    verify.add_argument(
        "--duration", type=duration, metavar="D", help="from 1m to 1h (default: 5 to 14 minutes)"
    )
    verify.add_argument("--interface", metavar="NAME", help="default: the connected Wi-Fi station")
    verify.add_argument("--json", action="store_true", help="print JSON")

    check = command("check-config", "settings", "check a configuration file")
    check.add_argument("file", nargs="?", metavar="FILE", help="default: the service's file")
    check.add_argument("--quiet", action="store_true", help="print only mistakes")
    add_radio_options(check)

    record = command("record", "record", "record an interface's counters, with no addresses")
    record.add_argument("out", metavar="OUT.csv", help="the file to write")
    record.add_argument(
        "--duration", type=duration, metavar="D", help="such as 10m (default: until Ctrl-C)"
    )
    record.add_argument("--interface", metavar="NAME", help="default: the connected Wi-Fi station")
    record.add_argument("--force", action="store_true", help="overwrite OUT.csv")

    compare = command("compare", "compare", "score recordings under wifiadapt and other policies")
    compare.add_argument("recordings", nargs="+", metavar="RECORDING", help="CSV, pcap or pcapng")
    compare.add_argument("--all", action="store_true", help="add the baselines beyond on and off")
    compare.add_argument("--plot", metavar="OUT", help="draw a picture (.png, .svg or .pdf)")
    add_config_option(compare)
    add_replay_options(compare)
    return parser


def main() -> int:
    arguments = build_parser().parse_args()
    module, function = arguments.handler
    if function != "hold":  # its command inherits our environment
        limit_numpy_threads()
    return run(lambda: getattr(import_module(module), function)(arguments))
