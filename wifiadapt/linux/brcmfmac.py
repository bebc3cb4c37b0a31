"""The Raspberry Pi's radio: the switch, and the firmware's timer, listen interval and mode."""

import errno
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wifiadapt.linux.controls import Switch
from wifiadapt.linux.firmware import MODE, VENDOR_COMMAND, Firmware
from wifiadapt.linux.nl80211 import Nl80211, Station
from wifiadapt.linux.undo import UndoLog
from wifiadapt.radio.hardware import USUAL_LISTEN_INTERVAL, Radio
from wifiadapt.radio.types import Link, Setting

log = logging.getLogger(__name__)

TIMER = "pm2_sleep_ret"
EVERY_BEACONS = "bcn_li_bcn"
EVERY_DTIMS = "bcn_li_dtim"  # overrides EVERY_BEACONS unless it is 0
VARIABLES = (TIMER, EVERY_BEACONS, EVERY_DTIMS)
# The values of MODE that the driver writes for power save off and on.
_AWAKE, _DOZING = 0, 2
# After one of these errors the next link tries the firmware again: the chip was only away, or a
# suspend's freezer broke into the command.
_ERESTARTSYS = 512
_PASSING_ERRORS = {
    errno.EIO,
    errno.ENETDOWN,
    errno.ENODEV,
    errno.ENOSPC,
    errno.ETIMEDOUT,
    _ERESTARTSYS,
}


class Brcmfmac(Switch):
    """The switch, and the firmware's controls.

    If the firmware fails, this goes on as a plain switch, with the reason in `tuning_note`.
    """

    def __init__(
        self, nl80211: Nl80211, station: Station, undo: UndoLog, radio: Radio, root: Path
    ) -> None:
        super().__init__(nl80211, station, undo, radio, root)
        self._firmware = Firmware(nl80211, station.ifindex)
        self._values: dict[str, int] = {}  # as last read
        self._failure: int | None = None  # an errno
        self.tuning_note = "not probed yet"

    @property
    def found(self) -> bool:
        """The owner's choice. It is "off" too if someone else told the firmware to stay awake."""
        return super().found and not (
            self.reported.firmware_awake and MODE not in self._undo.values
        )

    @property
    def problem(self) -> str | None:
        if self._failure and self._undo.values.keys() & VARIABLES:
            return f"{self._station.name}: the firmware has not yet taken its own settings back"
        return super().problem

    def take_link(self, link: Link, vendor_controls: bool) -> None:
        self.radio = self.radio.on_link(link.beacon_s, link.dtim).without_vendor_controls()
        self._values.clear()
        if self._failure in _PASSING_ERRORS:
            self._failure = None
        if self._failure is None:
            self._guarded(lambda: self._probe(link, vendor_controls))
        if not self.radio.tunable:
            self._put_back()

    def changed_outside(self, thorough: bool = False) -> bool:
        if changed := super().changed_outside(thorough):
            self._note_toggle()
        return changed

    def audit(self) -> None:
        if self.radio.tunable:
            self._guarded(self._read_all)
        elif self._failure:
            self._put_back()

    def apply(self, setting: Setting) -> None:
        if self.radio.tunable and not self._undo.values.keys() >= set(VARIABLES):
            self._guarded(self._remember_all)  # before the switch, which overwrites the timer
        super().apply(setting)
        if setting.power_save and setting.firmware_awake != self.reported.firmware_awake:
            self._set_awake(setting.firmware_awake)
        if self.radio.tunable and setting.dozes:
            self._guarded(lambda: self._tune(setting))

    def restore(self) -> None:
        try:
            super().restore()
            if (mode := self._undo.values.get(MODE)) is not None and self.reported.power_save:
                self._set_awake(mode == _AWAKE)
            self._undo.forget(MODE)
        finally:
            self._put_back()

    def _switch(self, on: bool) -> None:
        before = self.reported.power_save
        try:
            super()._switch(on)
        finally:
            if self.reported.power_save != before:
                self._note_toggle()

    def _note_toggle(self) -> None:
        """Forget the firmware's mode and timer, since the driver overwrites both at a toggle."""
        self._undo.forget(MODE)
        self._values.pop(MODE, None)
        self._values.pop(TIMER, None)
        self._report()

    def _set_awake(self, awake: bool) -> None:
        """Forbid or allow dozing by the firmware's mode.

        The switch does the same, but this leaves the kernel's record free to show the owner's wish.
        """
        found = self._undo.values.get(MODE, self._values.get(MODE, _DOZING))
        mode = _AWAKE if awake else found or _DOZING
        try:
            self._undo.remember(MODE, found, come_what_may=awake)
            self._write(MODE, mode)
        except OSError as error:
            if not self._turned_off_meanwhile():
                self._set_awake_by_switch(awake, error)
        else:
            if not awake and self._turned_off_meanwhile():
                self._write(MODE, _AWAKE)  # we may have overwritten what the driver wrote for it
        if mode == found:
            self._undo.forget(MODE)
        self._report()

    def _turned_off_meanwhile(self) -> bool:
        """Whether someone else has just turned the switch off.

        `reported` is not updated, so that the next look still counts an outside change.
        """
        return not self._nl80211.power_save(self._station.ifindex)

    def _set_awake_by_switch(self, awake: bool, error: OSError) -> None:
        log.warning("%s: using the switch to stay awake (%s)", self._station.name, error.strerror)
        self.radio = replace(self.radio, firmware_switch=False)
        # The mode is in doubt now, and a toggle makes the driver write it.
        self._switch(False)
        self._switch(not awake)

    def _probe(self, link: Link, vendor_controls: bool) -> None:
        if VENDOR_COMMAND not in self._nl80211.vendor_commands(self._station.wiphy):
            self.tuning_note = "this kernel's brcmfmac lists no vendor command"
            return
        own_timer_ms = self._undo.values.get(TIMER) or self._firmware.read(TIMER)
        self.radio = replace(self.radio, timer_s=self.radio.timer_s_at(own_timer_ms))
        if not vendor_controls:
            self.tuning_note = "vendor_controls = false"
            return
        with suppress(OSError):
            self._values[MODE] = self._firmware.read(MODE)
        self._values |= {name: self._firmware.read(name) for name in VARIABLES}
        # The listen interval agreed at association is how many beacons the access point buffers
        # for. If it cannot be read, assume 1, so that the radio sleeps through no DTIM.
        agreed = 1
        with suppress(OSError):
            agreed = min(self._firmware.read("assoc_listen"), USUAL_LISTEN_INTERVAL)
        self.radio = replace(
            self.radio, tunable=True, firmware_switch=MODE in self._values, listen_interval=agreed
        )
        self.tuning_note = "through brcmfmac's vendor command"

    def _read_all(self) -> None:
        names = (*VARIABLES, MODE) if self.radio.firmware_switch else VARIABLES
        self._values = {name: self._firmware.read(name) for name in names}

    def _remember_all(self) -> None:
        for name in VARIABLES:
            self._values[name] = self._firmware.read(name)
            self._undo.remember(name, self._values[name])

    def _tune(self, setting: Setting) -> None:
        wanted = {TIMER: setting.timer_ms or self._undo.values[TIMER]}
        beacons = setting.listen_beacons or self.radio.dtim
        dtims, odd_beacons = divmod(beacons, self.radio.dtim)
        if odd_beacons:
            wanted |= {EVERY_BEACONS: beacons, EVERY_DTIMS: 0}
        elif beacons != self.reported.listen_beacons:
            wanted |= {EVERY_DTIMS: dtims}
        for name, value in wanted.items():
            if self._values.get(name) != value:
                self._write(name, value)

    def _put_back(self) -> None:
        """Restore the firmware's variables. The undo log keeps any that cannot be restored now."""
        # The listen interval goes first: a wrong one can cut a machine off, a wrong timer cannot.
        for name in reversed(VARIABLES):
            if (original := self._undo.values.get(name)) is None:
                continue
            try:
                if self._firmware.read(name) != original:
                    self._write(name, original)
                self._values[name] = original
                self._undo.forget(name)
            except OSError as error:
                self._fall_back(error)
        self._report()

    def _write(self, name: str, value: int) -> None:
        self._values.pop(name, None)
        self._firmware.write(name, value)
        self._values[name] = value

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OSError as error:
            self._fall_back(error)
            self._put_back()
        self._report()

    def _fall_back(self, error: OSError) -> None:
        if self._failure is None:
            self.tuning_note = f"tuning failed ({error.strerror}), so the firmware is left alone"
            log.warning("%s: %s", self._station.name, self.tuning_note)
        if self._failure is None or self._failure in _PASSING_ERRORS:
            self._failure = error.errno
        self.radio = self.radio.without_vendor_controls()

    def _report(self) -> None:
        values, dtim, on = self._values, self.radio.dtim, self.reported.power_save
        beacons = None
        if EVERY_DTIMS in values:
            beacons = values[EVERY_DTIMS] * dtim or values.get(EVERY_BEACONS) or dtim
        # If we told the firmware to stay awake, it does until it is seen not to.
        mode = values.get(MODE, _AWAKE if self._undo.values.get(MODE) else _DOZING)
        self.reported = Setting(on, values.get(TIMER), beacons, on and mode == _AWAKE)
