"""Reading the configuration for a command, and `wifiadaptctl check-config`."""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wifiadapt.cli.common import Failure, aligned, show
from wifiadapt.cli.service_access import obstacle
from wifiadapt.config import (
    DEFAULT_PATH,
    Config,
    ConfigError,
    config_files,
    flattened,
    load_config,
    load_with_sources,
    spelled,
    with_gamma,
)
from wifiadapt.radio.drivers import HARDWARE_NAMES, modelled_radio
from wifiadapt.radio.hardware import USUAL_DTIM


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise Failure(error, os.EX_CONFIG) from error


def replay_config(arguments: argparse.Namespace) -> Config:
    """With the profile and the γ that were asked for."""
    with _as_failure():
        config = load_config(arguments.config)
        config = config.model_copy(update={"profile": arguments.profile or config.profile})
        return with_gamma(config, arguments.gamma) if arguments.gamma else config


def service_config() -> tuple[Config, dict[tuple[str, ...], Path]]:
    """The service's settings and their sources, provided that it can read them."""
    with _as_failure():
        for path in (DEFAULT_PATH, DEFAULT_PATH.with_suffix(".d"), *config_files(None)):
            if problem := obstacle(path):
                raise ConfigError(f"the service cannot read {path}: {problem}")
        return load_with_sources(None)


def check_config(arguments: argparse.Namespace) -> None:
    file = Path(arguments.file or DEFAULT_PATH)
    is_services = os.path.realpath(file) == os.path.realpath(DEFAULT_PATH)
    with _as_failure():
        config, sources = service_config() if is_services else load_with_sources(file)
    if arguments.quiet:
        return
    verdict = f"{file} is valid."
    if not file.exists():
        verdict = (
            f"{file} does not exist, so {'only its drop-ins' if sources else 'the defaults'} apply."
        )
    if problem := obstacle(file.absolute()):
        verdict += f" The service could not read it there: {problem}."
    values = [
        [spelled(key), f"{sources.get(key, 'default')}", _as_toml(value)]
        for key, value in flattened(config.model_dump())
    ]
    unread = [
        f"{path} is not read, since its name does not end in .toml."
        for path in sorted(file.with_suffix(".d").glob("[!.]*"))
        if path.suffix != ".toml"
    ]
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
    show(
        [
            verdict,
            *unread,
            "",
            *aligned([["Key", "From", "Value"], *values], 3),
            "",
            f"Polling times in ms, at DTIM {dtim}:",
            *aligned(rows, 1),
            *reasons,
        ]
    )


def _as_toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)
