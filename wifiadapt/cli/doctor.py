"""`wifiadaptctl doctor`. It leaves out the link's name and address, since reports are public."""

import argparse
import platform
from typing import Any

from wifiadapt import __version__
from wifiadapt.cli.common import aligned, on_off, show
from wifiadapt.config import ConfigError, load_config
from wifiadapt.linux.brcmfmac import VARIABLES
from wifiadapt.linux.device import identify
from wifiadapt.linux.firmware import VENDOR_COMMAND, Firmware
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.power_source import laptop_on_mains
from wifiadapt.linux.rivals import find_writers, running_tools
from wifiadapt.linux.survey import survey
from wifiadapt.policy.fragile import FRAGILE_BY_ID
from wifiadapt.policy.types import Link
from wifiadapt.protocol import ControlError, ask

Rows = list[tuple[str, str]]


def doctor(arguments: argparse.Namespace) -> None:
    try:
        steered = {each["name"]: each for each in ask("status")["interfaces"]}
        service = "running"
    except ControlError as error:
        steered, service = {}, str(error)
    rows = [
        ("wifiadapt", f"{__version__} on Python {platform.python_version()}"),
        ("Kernel", f"{platform.release()} {platform.machine()}"),
        ("Service", service),
        ("Configuration", _configuration()),
        (
            "Power source",
            "a laptop on mains" if laptop_on_mains() else "battery, or no system battery",
        ),
        ("Running", ", ".join(running_tools()) or "no known network or power tool"),
    ]
    stations = survey()
    for nl80211, station, link in stations:
        rows += [("", ""), *_station_rows(nl80211, station, link, steered.get(station.name))]
    if not stations:
        rows.append(("Interface", "no Wi-Fi station found"))
    show([*aligned(rows), "", *_writer_lines()])


def _configuration() -> str:
    try:
        changed = load_config(None).model_dump(exclude_defaults=True)
    except ConfigError as error:
        return str(error)
    return ", ".join(f"{key} = {value}" for key, value in changed.items()) or "the defaults"


def _station_rows(
    nl80211: Nl80211, station: Station, link: Link | None, steered: dict[str, Any] | None
) -> Rows:
    device = identify(station.name)
    try:
        power_save = f"kernel reports {on_off(nl80211.power_save(station.ifindex))}"
    except OSError as error:
        power_save = f"cannot be read: {error.strerror}"
    timing = f"beacon {link.beacon_s * 1000:g} ms, DTIM {link.dtim}" if link else "not connected"
    rows = [
        ("Interface", station.name),
        ("Driver", device.driver + (f", {device.bus_id}" if device.bus_id else "")),
        ("Link", timing),
        ("Power save", power_save),
    ]
    if device.hardware == "brcmfmac" and VENDOR_COMMAND in nl80211.vendor_commands(station.wiphy):
        rows.append(("Controls", "power save on and off; brcmfmac's vendor command is listed"))
        rows.append(("Firmware", _firmware_values(Firmware(nl80211, station.ifindex))))
    else:
        rows.append(("Controls", "power save on and off; no listen interval"))
    if fragile := FRAGILE_BY_ID.get(device.bus_id or ""):
        rows.append(("Fragile", f"{fragile.name}: {fragile.report}"))
    if steered:
        day = steered["totals"]["day"]
        rows.append(("Steering", f"mode {steered['mode']}; {steered['reason']}"))
        rows.append(("Listen interval", steered["listen_interval"]["why"]))
        rows.append(("Last day", f"drops {day['drops']}, outside changes {day['outside_changes']}"))
    return rows


def _firmware_values(firmware: Firmware) -> str:
    try:
        return ", ".join(f"{name} = {firmware.read(name)}" for name in VARIABLES)
    except PermissionError:
        return "run with sudo to read its variables"
    except OSError as error:
        return str(error.strerror)


def _writer_lines() -> list[str]:
    writers, unreadable = find_writers()
    lines = ["Other writers of power save:" if writers else "No other writer of power save found."]
    for writer in writers:
        lines.append(f"  {writer.tool}, {writer.path}:{writer.line_number}: {writer.line}")
        lines.append(f"    This {writer.effect.value}.")
    if writers:
        lines.append("Where a tool sets one key twice, its later file wins.")
    if unreadable:
        lines.append(f"{len(unreadable)} files could not be read; run with sudo to include them.")
    return lines
