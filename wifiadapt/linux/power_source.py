"""The machine's batteries, and whether it is a laptop on mains.

psutil takes any supply with "battery" in its name for the system's, a mouse's too.
"""

from pathlib import Path

from wifiadapt.linux.storage import read_attribute

SUPPLY_DIRECTORY = Path("/sys/class/power_supply")
DEVICE_TREE = Path("/sys/firmware/devicetree/base")
_PORTABLE = ("laptop", "convertible", "tablet", "handset")


def laptop_on_mains() -> bool:
    """False on battery, and on any machine that is no laptop."""
    if _is_board():
        return False
    supplies = [(path, read_attribute(path, "type")) for path in SUPPLY_DIRECTORY.glob("*")]
    supplies = [
        (path, kind) for path, kind in supplies if read_attribute(path, "scope") != "Device"
    ]
    chargers = [
        (kind, read_attribute(path, "online")) for path, kind in supplies if kind != "Battery"
    ]
    fitted = {kind for kind, online in chargers if online}
    live = {kind for kind, online in chargers if online not in ("", "0")}
    if fitted and not live:  # spares the battery's reading, which is slow
        return False
    states = {
        read_attribute(path, "status")
        for path, kind in supplies
        if kind == "Battery" and read_attribute(path, "present") != "0"
    }
    if not states or "Discharging" in states:
        return False
    if not fitted:  # a battery that rests at its charge limit says "Not charging"
        return bool(states & {"Charging", "Full", "Not charging"})
    # A USB-C port can say online while it feeds a phone. So if the machine has a Mains supply and
    # that is offline, the port counts only while the battery is charging.
    return "Mains" in live or "Mains" not in fitted or "Charging" in states


def has_battery() -> bool:
    """Whether the machine itself has one, and not only its mouse."""
    return any(
        read_attribute(path, "type") == "Battery"
        and read_attribute(path, "scope") != "Device"
        and read_attribute(path, "present") != "0"
        for path in SUPPLY_DIRECTORY.glob("*")
    )


def discharge() -> tuple[float, float]:
    """The watts drawn from the machine's batteries, and the joules left. 0 is unknown, or mains."""
    watts = joules = 0.0
    for path in SUPPLY_DIRECTORY.glob("*"):
        if (
            read_attribute(path, "scope") != "Device"
            and read_attribute(path, "status") == "Discharging"
        ):
            # In millionths of W, A, V, Wh and Ah. Drivers disagree on the sign of a discharge.
            power, current, voltage, energy, charge = (
                abs(int(read_attribute(path, f"{name}_now") or 0)) / 1e6
                for name in ("power", "current", "voltage", "energy", "charge")
            )
            # The present voltage sags under load, and the joules left would then seem to jump.
            nominal = int(read_attribute(path, "voltage_min_design") or 0) / 1e6 or voltage
            watts += power or current * voltage
            joules += (energy or charge * nominal) * 3600
    return watts, joules


def _is_board() -> bool:
    """A Raspberry Pi or the like. Its battery is a UPS's or a solar panel's."""
    chassis = read_attribute(DEVICE_TREE, "chassis-type")
    return (DEVICE_TREE / "compatible").exists() and chassis not in _PORTABLE
