"""Whether this is a laptop on mains.

psutil takes any supply with "battery" in its name for the system's, a mouse's too.
"""

from pathlib import Path

SUPPLY_DIRECTORY = Path("/sys/class/power_supply")


def laptop_on_mains() -> bool:
    """False on battery, and on a machine that has no system battery."""
    supplies = [path for path in SUPPLY_DIRECTORY.glob("*") if _read(path, "scope") != "Device"]
    batteries = [path for path in supplies if _read(path, "type") == "Battery"]
    chargers = [path for path in supplies if path not in batteries]
    batteries = [path for path in batteries if _read(path, "present") != "0"]
    if not batteries:
        return False
    if chargers:
        return any(_read(charger, "online") not in ("", "0") for charger in chargers)
    return any(_read(battery, "status") in ("Charging", "Full") for battery in batteries)


def _read(supply: Path, attribute: str) -> str:
    try:
        return (supply / attribute).read_text().strip()
    except OSError:
        return ""
