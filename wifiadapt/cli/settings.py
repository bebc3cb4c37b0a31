"""Reading the configuration for a command, and `wifiadaptctl check-config`."""

import argparse
import os
from pathlib import Path

from wifiadapt.cli.common import Failure, aligned, show
from wifiadapt.cli.service_access import obstacle
from wifiadapt.config import DEFAULT_PATH, Config, ConfigError, load_config
from wifiadapt.policy.hardware import HARDWARE_NAMES, USUAL_DTIM, modelled_radio


def read_config(file: str | None) -> Config:
    try:
        return load_config(None if file is None else Path(file))
    except ConfigError as error:
        raise Failure(error, os.EX_CONFIG) from error


def require_readable_by_service() -> None:
    if problem := obstacle(DEFAULT_PATH):
        raise Failure(f"the service cannot read {DEFAULT_PATH}: {problem}", os.EX_CONFIG)


def check_config(arguments: argparse.Namespace) -> None:
    file = Path(arguments.file or DEFAULT_PATH).absolute()
    if os.path.realpath(file) == os.path.realpath(DEFAULT_PATH):
        require_readable_by_service()
    config = read_config(arguments.file)
    if arguments.quiet:
        return
    if arguments.file or DEFAULT_PATH.exists():
        verdict = f"{arguments.file or DEFAULT_PATH} is valid."
    else:
        verdict = f"{DEFAULT_PATH} does not exist, so the defaults apply."
    if problem := obstacle(file):
        verdict += f" The service could not read it there: {problem}."
    dtim = arguments.dtim or USUAL_DTIM
    rows = [["requested", *(f"{ms:g}" for ms in config.polling_times_ms)]]
    reasons = []
    for name in [arguments.hardware] if arguments.hardware else HARDWARE_NAMES:
        radio = modelled_radio(name, dtim, config.vendor_controls)
        beacons = [radio.nearest_beacons(ms, config.skip_dtim) for ms in config.polling_times_ms]
        rows.append(
            [f"effective on {name}", *(f"{n * radio.beacon_s * 1000:.0f}" for n in beacons)]
        )
        reasons.append(f"{name}: {radio.polling_limit(config.skip_dtim)}.")
    gamma = (
        f"paper.gamma {config.paper.gamma:g}"
        if config.loss == "paper"
        else f"gamma {config.gamma:g}"
    )
    summary = f"mode {config.mode}, loss {config.loss}, {gamma}"
    show(
        [verdict, summary, "", f"Polling times in ms, at DTIM {dtim}:", *aligned(rows, 1), *reasons]
    )
