"""`wifiadaptctl record`."""

import argparse
import csv
import math
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from wifiadapt.cli.common import Failure, complain, span
from wifiadapt.cli.control import doubts_about_hold
from wifiadapt.linux import clock
from wifiadapt.linux.counters import NET_DIRECTORY, Counts
from wifiadapt.linux.device import identify, open_controls
from wifiadapt.linux.nl80211 import Nl80211, Station, survey
from wifiadapt.linux.sensor import Sensor
from wifiadapt.protocol import ControlError, ask, run_directory
from wifiadapt.radio.types import Setting

SAMPLES_PER_S = 10
_COLUMNS = ("time_s", *Counts._fields, "rx_unicast", "tx_unicast", "first", "hardware", "dtim")


def record(arguments: argparse.Namespace) -> None:
    out = Path(arguments.out)
    if out.exists() and not arguments.force:
        raise Failure(f"{out} exists; name another file, or add --force to overwrite it")
    stations = {station.name: (nl80211, station, link) for nl80211, station, link in survey()}
    name = arguments.interface or _only_one([name for name, found in stations.items() if found[2]])
    if "/" in name or not (NET_DIRECTORY / name / "statistics").is_dir():
        raise Failure(f"no interface named {name}")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    with ExitStack() as stack:
        sensor = stack.enter_context(closing(Sensor(name, counts_sent=True)))
        # Line-buffered, so that a kill loses nothing.
        file = stack.enter_context(out.open("w" if arguments.force else "x", buffering=1))
        link_cells: list[object] = ["", ""]
        if name in stations:
            nl80211, station, link = stations[name]
            link_cells = [identify(name).known_as.hardware, link.dtim or "" if link else ""]
            _keep_awake(nl80211, station, sensor, stack)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        until = f"for {span(arguments.duration)}" if arguments.duration else "until Ctrl-C"
        complain(f"recording {name} to {out} {until}")
        with suppress(KeyboardInterrupt):
            for row in _samples(sensor, name, arguments.duration or math.inf):
                writer.writerow(row + link_cells)
                link_cells = ["", ""]
    complain(f"done; next: wifiadaptctl compare {out}")


def _only_one(connected: list[str]) -> str:
    if len(connected) != 1:
        problem = f"{' and '.join(connected)} are" if connected else "no Wi-Fi station is"
        raise Failure(f"{problem} connected; name an interface with --interface")
    return connected[0]


def _keep_awake(nl80211: Nl80211, station: Station, sensor: Sensor, stack: ExitStack) -> None:
    """Stop the radio dozing, or the recorded times would contain the access point's delay."""
    with suppress(OSError):
        try:
            # Without the traffic socket, the service's frames could not be told from traffic.
            doubts = doubts_about_hold(ask("hold", frameless=not sensor.traffic))
        except ControlError as error:
            if os.geteuid() == 0:
                # Through the undo log, so that the service puts it right even after a kill.
                directory = Path(run_directory())
                directory.mkdir(exist_ok=True)
                controls = open_controls(nl80211, station, identify(station.name), directory)
                stack.callback(controls.restore)
                controls.apply(Setting(power_save=False))
            doubts = [str(error)] if nl80211.power_save(station.ifindex) else []
        for doubt in doubts:
            complain(f"the recording may contain the delay of power save: {doubt}")


def _samples(sensor: Sensor, name: str, duration_s: float) -> Iterator[list[object]]:
    """Cumulative rows, on an exact grid so that jitter is not mistaken for silence."""
    sensor.observe()
    start, tick = clock.now(), 0
    totals = [0] * 6
    first = ""
    while True:
        unicast: list[object] = [*totals[4:]] if sensor.traffic else ["", ""]
        yield [f"{tick / SAMPLES_PER_S:.1f}", *totals[:4], *unicast, first]
        if tick >= duration_s * SAMPLES_PER_S:
            return
        time.sleep(max(start + (tick + 1) / SAMPLES_PER_S - clock.now(), 0))
        try:
            seen = sensor.observe()
        except OSError as error:
            raise Failure(f"{name} has gone; the recording so far is usable") from error
        tick = max(tick + 1, round((seen.now - start) * SAMPLES_PER_S))
        received = sum(inbound for _, inbound, _ in seen.packets)
        packets = sensor.counts[2:] if seen.overflowed else (received, len(seen.packets) - received)
        totals = [
            total + more for total, more in zip(totals, (*sensor.counts, *packets), strict=True)
        ]
        known = sensor.traffic and seen.packets and not seen.overflowed
        first = ("rx" if seen.packets[0][1] else "tx") if known else ""
