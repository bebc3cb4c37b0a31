"""The small interface behind which every radio is steered, and its plainest form."""

import errno
from pathlib import Path
from typing import Protocol

from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.rivals.writers import count_off_settings, script_says_off
from wifiadapt.linux.undo import UndoLog
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Link, Reports, Setting


class Controls(Reports, Protocol):
    """Steers one radio. A refusal raises OSError.

    `reported` is the setting as it was read back from the kernel, not as it was asked for.
    """

    radio: Radio
    tuning_note: str  # whether a listen interval can be set, and why

    @property
    def problem(self) -> str | None:
        """What went wrong without stopping a change."""

    def take_link(self, link: Link, vendor_controls: bool) -> None:
        """Work out `radio` for a new link or configuration."""

    def changed_outside(self, thorough: bool = False) -> bool:
        """Whether another program has switched power save since the last look.

        Pass `thorough` before a write. Other programs' files are then searched too, for an "off"
        that the kernel ignored because we had the switch off already.
        """

    def note_scripts_hidden(self) -> None:
        """Record that we have the switch off at a time when its owner's scripts may run.

        An "off" from such a script changes nothing in the kernel, so only their files can show it.
        """

    def audit(self) -> None:
        """Read again whatever can be reset behind our back."""

    def apply(self, setting: Setting) -> None: ...

    def restore(self) -> None:
        """Put back all that was changed, by this process or by one that was killed."""


class Switch:
    """Power save on or off, which is all that generic nl80211 offers."""

    def __init__(
        self, nl80211: Nl80211, station: Station, undo: UndoLog, radio: Radio, root: Path
    ) -> None:
        self._nl80211 = nl80211
        self._root = root
        self._station = station
        self._undo = undo
        self.radio = radio
        self.reported = Setting(nl80211.power_save(station.ifindex))
        self.tuning_note = "this driver has no control for it"

    @property
    def found(self) -> bool:
        return self._found_switch

    @property
    def problem(self) -> str | None:
        return self._undo.problem

    def take_link(self, link: Link, vendor_controls: bool) -> None:
        self.radio = self.radio.on_link(link.beacon_s, link.dtim)

    def changed_outside(self, thorough: bool = False) -> bool:
        expected = self.reported.power_save
        if changed := self._read_power_save() != expected or (thorough and self._off_was_hidden()):
            self._forget_switch()
        return changed

    def note_scripts_hidden(self) -> None:
        if "off_settings" in self._undo.values:
            self._undo.remember("scripts_hidden", 1, come_what_may=True)

    def audit(self) -> None:
        pass

    def apply(self, setting: Setting) -> None:
        self._switch(setting.power_save)

    def restore(self) -> None:
        if not self._off_was_hidden():
            self._switch(self._found_switch)
        self._forget_switch()

    @property
    def _found_switch(self) -> bool:
        return bool(self._undo.values.get("power_save", self.reported.power_save))

    # Set power save and read it back, having first recorded how to undo that.
    def _switch(self, on: bool) -> None:
        if on == self.reported.power_save:
            return
        self._undo.remember("power_save", int(not on), come_what_may=not on)
        if not on and self._found_switch:
            self._undo.remember("off_settings", count_off_settings(self._root), come_what_may=True)
        try:
            self._nl80211.set_power_save(self._station.ifindex, on)
            if self._read_power_save() != on:
                raise OSError(errno.EIO, "the kernel did not keep the setting")
        except OSError:
            self._read_power_save()  # the change may have been made all the same
            raise
        finally:
            # With nothing to undo, a later outside change survives even if this process is killed.
            if self.reported.power_save == self._found_switch == on:
                self._forget_switch()

    def _off_was_hidden(self) -> bool:
        """Whether the owner has asked for off since we turned it off, which the kernel ignores.

        Only files can show that: a setting that has come to say off, or any script that says so if
        its time to run has passed meanwhile.
        """
        before = self._undo.values.get("off_settings")
        if before is None or self.reported.power_save:
            return False
        scripts_ran = "scripts_hidden" in self._undo.values
        return count_off_settings(self._root) > before or (
            scripts_ran and script_says_off(self._root)
        )

    def _forget_switch(self) -> None:
        for name in ("power_save", "off_settings", "scripts_hidden"):
            self._undo.forget(name)

    def _read_power_save(self) -> bool:
        on = self._nl80211.power_save(self._station.ifindex)
        if on != self.reported.power_save:
            self.reported = self.reported._replace(power_save=on)
        return on


class Pretend:
    """The dry run's controls: they take every setting and touch nothing."""

    found = True
    tuning_note = "dry run"
    problem = None

    def __init__(self, radio: Radio) -> None:
        self.radio = self._hardware = radio
        self.reported = Setting(power_save=True)

    def take_link(self, link: Link, vendor_controls: bool) -> None:
        radio = self._hardware.on_link(link.beacon_s, link.dtim)
        self.radio = radio if vendor_controls else radio.without_vendor_controls()

    def changed_outside(self, thorough: bool = False) -> bool:
        return False

    def note_scripts_hidden(self) -> None:
        pass

    def audit(self) -> None:
        pass

    def apply(self, setting: Setting) -> None:
        self.reported = setting

    def restore(self) -> None:
        self.reported = Setting(power_save=True)
