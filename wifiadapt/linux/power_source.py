"""Whether this is a laptop on mains.

psutil takes any supply with "battery" in its name for the system's, a mouse's too.
"""

from pathlib import Path

SUPPLY_DIRECTORY = Path("/sys/class/power_supply")
DEVICE_TREE = Path("/sys/firmware/devicetree/base")
_PORTABLE = ("laptop", "convertible", "tablet", "handset")


def laptop_on_mains() -> bool:
    """False on battery, and on any machine that is no laptop."""
    if _is_board():
        return False
    supplies = [(path, _read(path, "type")) for path in SUPPLY_DIRECTORY.glob("*")]
    supplies = [(path, kind) for path, kind in supplies if _read(path, "scope") != "Device"]
    chargers = [(kind, _read(path, "online")) for path, kind in supplies if kind != "Battery"]
    fitted = {kind for kind, online in chargers if online}
    live = {kind for kind, online in chargers if online not in ("", "0")}
    if fitted and not live:  # spares the battery's reading, which is slow
        return False
    states = {
        _read(path, "status")
        for path, kind in supplies
        if kind == "Battery" and _read(path, "present") != "0"
    }
    if not states or "Discharging" in states:
        return False
    if not fitted:  # a battery that is held at its charge limit says "Not charging"
        return bool(states & {"Charging", "Full", "Not charging"})
    # A USB-C port can say online while it feeds a phone, so against Mains it needs a witness.
    return "Mains" in live or "Mains" not in fitted or "Charging" in states


def discharge() -> tuple[float, float]:
    """The watts drawn from the machine's batteries, and the joules left. 0 is unknown, or mains."""
    watts = joules = 0.0
    for path in SUPPLY_DIRECTORY.glob("*"):
        if _read(path, "scope") != "Device" and _read(path, "status") == "Discharging":
            # In millionths of W, A, V and Wh. Drivers disagree on the sign of a discharge.
            power, current, voltage, energy = (
                abs(int(_read(path, f"{name}_now") or 0)) / 1e6
                for name in ("power", "current", "voltage", "energy")
            )
            watts, joules = watts + (power or current * voltage), joules + energy * 3600
    return watts, joules


def _is_board() -> bool:
    """A Raspberry Pi or the like. Its battery is a UPS's or a solar panel's."""
    chassis = _read(DEVICE_TREE, "chassis-type")
    return (DEVICE_TREE / "compatible").exists() and chassis not in _PORTABLE


def _read(folder: Path, attribute: str) -> str:
    try:
        return (folder / attribute).read_text().strip("\n\0")
    except OSError:
        return ""
