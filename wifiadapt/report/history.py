"""Each radio's figures by day, kept across restarts."""

import errno
import logging
import time
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError

from wifiadapt.linux import clock
from wifiadapt.linux.storage import replace_file
from wifiadapt.names import printable
from wifiadapt.report.figures import HISTORY_DAYS, Figures

log = logging.getLogger(__name__)

MAX_DEVICES = 8
SAVE_EVERY_S = 3600
# For this long, figures are filed by their time since boot and not by date. If the wall clock is
# set meanwhile, they still land on the right day.
UNDATED_S = 86_400
# In every time zone, midnight falls on a quarter of an hour.
_QUARTER_S = 900
_LARGEST_FIGURE = 1e9


def _plausible(figures: Figures) -> Figures:
    if not all(0 <= value < _LARGEST_FIGURE for value in figures.values()):
        raise ValueError("out of range")
    return figures


def _completed(day: object) -> object:
    """Fill in the figures for balanced where a stored day lacks them.

    Such a day had no time under steady, so they equal its actual ones.
    """
    if not isinstance(day, dict):
        return day
    return {f"balanced_{key}": day.get(key, 0) for key in ("awake_s", "waiting_s")} | day


class Device(BaseModel):
    name: str  # of its interface, when last seen
    days: dict[
        date, Annotated[Figures, BeforeValidator(_completed), AfterValidator(_plausible)]
    ] = {}


class _File(BaseModel):
    version: Literal[1]
    devices: dict[str, Device]  # by lasting id


class _Quarter(NamedTuple):
    number: float  # by the wall clock of the time
    began: float
    figures: dict[str, Figures]  # by lasting id


def local_date(at: float) -> date:
    """The day of a time since boot, by the clock as it is set now."""
    return date.fromtimestamp(at + clock.wall_offset())


class History:
    """The figures by device and day, and their file. No method fails; `problems` says what did.

    With no path, nothing is read or written.
    """

    def __init__(self, path: Path | None, now: float) -> None:
        self._path = path
        self.problems: list[str] = []
        self._keep_old_as: Path | None = None
        # Devices and days are in the order of their use: a wrong clock must not expire any.
        self.devices = self._load(path) if path else {}
        self._undated: list[_Quarter] = []
        self._saved_at, self._unsaved = now, False

    def record(self, device: str, name: str, figures: Figures, now: float) -> None:
        if not any(figures.values()):
            return
        name = printable(name)  # the kernel allows bytes that JSON does not
        known = self.devices.pop(device, None) or Device(name=name)
        known.name, self.devices[device] = name, known
        self.devices = dict(list(self.devices.items())[-MAX_DEVICES:])
        number, undated = (now + clock.wall_offset()) // _QUARTER_S, self._undated
        if not undated or undated[-1].number != number:
            undated.append(_Quarter(number, now, {}))
        undated[-1].figures[device] = undated[-1].figures.get(device, Figures()) + figures
        while undated[0].began < now - UNDATED_S:
            for each, known in self.devices.items():
                known.days = self._dated(each, undated[:1])
            del undated[0]
        self._unsaved = True

    def days(self, device: str) -> dict[date, Figures]:
        return self._dated(device, self._undated)

    def save(self, now: float, stopping: bool = False) -> None:
        """Write the file: at most hourly unless `stopping`, to spare an SD card."""
        due = stopping or now >= self._saved_at + SAVE_EVERY_S
        if not (due and self._unsaved and self._path):
            return
        self._saved_at = now
        devices = {
            device: known.model_copy(update={"days": self.days(device)})
            for device, known in self.devices.items()
        }
        text = _File(version=1, devices=devices).model_dump_json()
        try:
            replace_file(self._path, text, self._keep_old_as)
        except OSError as error:
            if error.errno != errno.EROFS:  # an ordinary way to run, which the saved state reports
                self._complain(
                    f"cannot save {self._path} ({error.strerror}), so history is at risk"
                )
        else:
            self.problems, self._keep_old_as, self._unsaved = [], None, False

    def _dated(self, device: str, quarters: list[_Quarter]) -> dict[date, Figures]:
        time.tzset()  # the time zone may have been changed
        days = dict(self.devices[device].days) if device in self.devices else {}
        for _, began, by_device in quarters:
            if (figures := by_device.get(device)) and any(figures.values()):
                day = local_date(began)
                days[day] = days.pop(day, Figures()) + figures
        return dict(list(days.items())[-HISTORY_DAYS:])

    def _load(self, path: Path) -> dict[str, Device]:
        try:
            return _File.model_validate_json(path.read_bytes()).devices
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError):
            self._keep_old_as = path.with_suffix(".damaged")
            self._complain(f"{path} is damaged or unreadable, so the report's history starts anew")
            return {}

    def _complain(self, problem: str) -> None:
        if problem not in self.problems:
            log.warning("%s", problem)
            self.problems.append(problem)
