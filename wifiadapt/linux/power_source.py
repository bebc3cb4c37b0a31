"""Whether this is a laptop on mains.

psutil takes any supply with "battery" in its name for the system's, a mouse's too.
"""

from pathlib import Path

SUPPLY_DIRECTORY = Path("/sys/class/power_supply")


def system_batteries() -> list[Path]:
    return [
        path
        for path in _supplies()
        if _read(path, "type") == "Battery" and _read(path, "present") != "0"
    ]


def laptop_on_mains() -> bool:
    """False on battery, and on a machine that has no system battery."""
    if not (batteries := system_batteries()):
        return False
    chargers = [path for path in _supplies() if _read(path, "type") != "Battery"]
    if chargers:
        return any(_read(charger, "online") not in ("", "0") for charger in chargers)
    return any(_read(battery, "status") in ("Charging", "Full") for battery in batteries)


def _supplies() -> list[Path]:
    return [path for path in SUPPLY_DIRECTORY.glob("*") if _read(path, "scope") != "Device"]


def _read(supply: Path, attribute: str) -> str:
    try:
        return (supply / attribute).read_text().strip()
    except OSError:
        return ""
