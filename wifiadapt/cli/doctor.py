"""`wifiadaptctl doctor`. It leaves out networks' names and addresses, since reports are public."""

import argparse
import platform
import re
import textwrap
from typing import Any

from wifiadapt import __version__
from wifiadapt.cli.common import Failure, aligned, on_off, show
from wifiadapt.cli.settings import service_config
from wifiadapt.config import flattened, spelled
from wifiadapt.linux.brcmfmac import VARIABLES
from wifiadapt.linux.device import identify
from wifiadapt.linux.firmware import VENDOR_COMMAND, Firmware
from wifiadapt.linux.nl80211 import Nl80211, Station, survey
from wifiadapt.linux.power_source import laptop_on_mains
from wifiadapt.linux.rivals.network_names import masked, saved_network_names
from wifiadapt.linux.rivals.writers import SEARCHED, Search, find_writers, running_tools
from wifiadapt.protocol import ControlError, ask
from wifiadapt.radio.types import Link

Rows = list[tuple[str, str]]

# udev names a dongle's interface after its address.
_ADDRESS_IN_NAME = re.compile(r"(?<=\bwlx)[0-9a-f]{12}")
_NETWORK_KEY = re.compile(r'(?<=networks\.)"(\\.|[^"])*"')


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
            "a laptop on mains" if laptop_on_mains() else "battery, or not a laptop",
        ),
        ("Running", ", ".join(running_tools()) or "no known network or power tool"),
    ]
    stations = survey()
    networks = saved_network_names() | {link.ssid for _, _, link in stations if link}
    for nl80211, station, link in stations:
        rows += [("", ""), *_station_rows(nl80211, station, link)]
        if station.name in steered:
            rows += _steering_rows(steered[station.name], networks)
    if not stations:
        rows.append(("Interface", "no Wi-Fi station found"))
    lines = [*aligned(rows), "", *_writer_lines(find_writers(), networks)]
    show(_ADDRESS_IN_NAME.sub("<address>", line) for line in lines)


def _configuration() -> str:
    try:
        changed = flattened(service_config()[0].model_dump(exclude_defaults=True))
        text = ", ".join(f"{spelled(key)} = {value}" for key, value in changed)
    except Failure as error:
        text = str(error)
    return _NETWORK_KEY.sub("<network>", text) or "the defaults"


def _station_rows(nl80211: Nl80211, station: Station, link: Link | None) -> Rows:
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
    if device.has_firmware_controls and VENDOR_COMMAND in nl80211.vendor_commands(station.wiphy):
        rows.append(("Controls", "power save on and off; brcmfmac's vendor command is listed"))
        rows.append(("Firmware", _firmware_values(Firmware(nl80211, station.ifindex))))
    else:
        rows.append(("Controls", "power save on and off; no listen interval"))
    if fragile := device.fragile:
        rows.append(("Fragile", f"{fragile.name}: {fragile.report}"))
    return rows


def _steering_rows(steered: dict[str, Any], networks: set[str]) -> Rows:
    day = steered["totals"]["day"]
    return [
        ("Steering", f"mode {steered['mode']}; {masked(steered['reason'], networks)}"),
        ("Listen interval", steered["listen_interval"]["why"]),
        ("Last day", f"drops {day['drops']}, outside changes {day['outside_changes']}"),
    ]


def _firmware_values(firmware: Firmware) -> str:
    try:
        return ", ".join(f"{name} = {firmware.read(name)}" for name in VARIABLES)
    except PermissionError:
        return "run with sudo to read its variables"
    except OSError as error:
        return str(error.strerror)


def _writer_lines(search: Search, networks: set[str]) -> list[str]:
    lines = [
        "Other writers of power save:" if search.writers else "No other writer of power save found."
    ]
    for writer in search.writers:
        path = masked(str(writer.path), networks)
        lines.append(f"  {writer.tool}, {path}:{writer.line_number}: {writer.setting}")
        if writer.caller:
            lines.append(f"    Called from {masked(str(writer.caller), networks)}.")
        lines.append(f"    This {writer.effect.value}.")
        if writer.path.parent.name == "system-connections":
            lines.append(f"    To see which profile: sudo grep -r powersave {writer.path.parent}")
    if sum(writer.tool in ("NetworkManager", "netplan") for writer in search.writers) > 1:
        lines.append("In NetworkManager a profile's setting wins, and then the later file's.")
    lines += textwrap.wrap(f"Looked in {SEARCHED}.", 80, break_on_hyphens=False)
    if search.unreadable:
        lines.append(f"Could not read {len(search.unreadable)} of these; run with sudo to see all.")
    if search.cut_short:
        lines.append("Scripts call too many others for all to be read.")
    return lines
