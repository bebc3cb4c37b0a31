"""The history as clients get it."""

from wifiadapt.daemon.history import History, local_date
from wifiadapt.daemon.interface import Interface
from wifiadapt.daemon.stations import Stations
from wifiadapt.policy.figures import Figures


def today(interface: Interface, now: float) -> dict[str, float]:
    days = interface.history.days(interface.lasting_id, interface.ledger.uncounted(now), now)
    return days.get(local_date(now), Figures()).as_json()


def report(history: History, stations: Stations, now: float) -> object:
    """A day is a bare row of figures, so that the longest history fits the socket's buffer."""
    present = {interface.lasting_id: interface for interface in stations}
    devices = []
    for device in present | history.devices:
        interface = present.get(device)
        days = history.days(
            device, interface.ledger.uncounted(now) if interface else Figures(), now
        )
        rows = {str(day): [round(value, 3) for value in days[day].values()] for day in days}
        devices.append(
            {
                "name": (interface or history.devices[device]).name,
                "present": interface is not None,
                "counters_only": interface is not None and not interface.sensor.traffic,
                "days": rows,
            }
        )
    return {"date": str(local_date(now)), "interfaces": devices, "problems": history.problems}
