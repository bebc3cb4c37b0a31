"""The Raspberry Pi's radio: the switch, plus a timer and a listen interval in the firmware."""

import errno
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from wifiadapt.linux.controls import Switch, timed_radio
from wifiadapt.linux.firmware import VENDOR_COMMAND, Firmware
from wifiadapt.linux.nl80211 import Link, Nl80211, Station
from wifiadapt.linux.undo import UndoLog
from wifiadapt.policy.hardware import BRCMFMAC_TIMER_S, USUAL_LISTEN_INTERVAL, Radio
from wifiadapt.policy.types import Setting

log = logging.getLogger(__name__)

TIMER = "pm2_sleep_ret"
EVERY_BEACONS = "bcn_li_bcn"
EVERY_DTIMS = "bcn_li_dtim"  # overrides EVERY_BEACONS unless it is 0
VARIABLES = (TIMER, EVERY_BEACONS, EVERY_DTIMS)
# The chip was away, as around a suspend, so the next link may try again.
_PASSING_ERRORS = {errno.EIO, errno.ENETDOWN, errno.ENODEV}


class Brcmfmac(Switch):
    """Goes on as a plain switch, with the reason in `tuning_note`, if the firmware fails."""

    def __init__(self, nl80211: Nl80211, station: Station, undo: UndoLog) -> None:
        super().__init__(nl80211, station, undo)
        self._firmware = Firmware(nl80211, station.ifindex)
        self._values: dict[str, int] = {}  # as last read
        self._failure: int | None = None  # an errno
        self.radio = Radio(timer_s=BRCMFMAC_TIMER_S)
        self.tuning_note = "not probed yet"

    def take_link(self, link: Link, vendor_controls: bool) -> None:
        self.radio = replace(timed_radio(self.radio, link), tunable=False)
        self._values.clear()
        if self._failure in _PASSING_ERRORS:
            self._failure = None
        if not vendor_controls:
            self.tuning_note = "vendor_controls = false"
        elif self._failure is None:
            self._guarded(lambda: self._probe(link))
        if not self.radio.tunable:
            self._put_back()

    def changed_outside(self) -> bool:
        if changed := super().changed_outside():
            self._lose_timer()
        return changed

    def audit(self) -> None:
        if self.radio.tunable:
            self._guarded(self._read_all)
        elif self._failure in _PASSING_ERRORS:
            self._put_back()

    def apply(self, setting: Setting) -> None:
        if self.radio.tunable and not self._undo.values.keys() >= set(VARIABLES):
            self._guarded(self._remember_all)  # before the switch, which overwrites the timer
        super().apply(setting)
        if self.radio.tunable and setting.power_save:
            self._guarded(lambda: self._tune(setting))

    def restore(self) -> None:
        try:
            super().restore()
        finally:
            self._put_back()

    def _switch(self, on: bool) -> None:
        if on != self.reported.power_save:
            self._lose_timer()
        super()._switch(on)

    def _lose_timer(self) -> None:
        """The driver writes its own timer at every toggle."""
        self._values.pop(TIMER, None)
        self._report()

    def _probe(self, link: Link) -> None:
        if VENDOR_COMMAND not in self._nl80211.vendor_commands(self._station.wiphy):
            self.tuning_note = "this kernel's brcmfmac lists no vendor command"
            return
        self._read_all()
        # Sleep through no DTIM unless both its period and what was agreed are known.
        agreed = 1
        if link.dtim:
            with suppress(OSError):
                agreed = min(self._firmware.read("assoc_listen"), USUAL_LISTEN_INTERVAL)
        self.radio = replace(self.radio, tunable=True, listen_interval=agreed)
        self.tuning_note = "through brcmfmac's vendor command"

    def _read_all(self) -> None:
        self._values = {name: self._firmware.read(name) for name in VARIABLES}

    def _remember_all(self) -> None:
        self._read_all()
        for name in VARIABLES:
            self._undo.remember(name, self._values[name])

    def _tune(self, setting: Setting) -> None:
        wanted = {TIMER: setting.timer_ms or self._undo.values[TIMER]}
        beacons = setting.listen_beacons or self.radio.dtim
        dtims, odd_beacons = divmod(beacons, self.radio.dtim)
        if odd_beacons:
            wanted |= {EVERY_BEACONS: beacons, EVERY_DTIMS: 0}
        else:
            wanted |= {EVERY_DTIMS: dtims}
        for name, value in wanted.items():
            if self._values.get(name) != value:
                self._write(name, value)

    def _put_back(self) -> None:
        """The undo log keeps what cannot be put back now."""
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
            self.tuning_note = f"tuning failed ({error.strerror}), so only power save is switched"
            log.warning("%s: %s", self._station.name, self.tuning_note)
        if self._failure is None or self._failure in _PASSING_ERRORS:
            self._failure = error.errno
        self.radio = replace(self.radio, tunable=False)

    def _report(self) -> None:
        values, dtim = self._values, self.radio.dtim
        beacons = None
        if EVERY_DTIMS in values:
            beacons = values[EVERY_DTIMS] * dtim or values.get(EVERY_BEACONS) or None
        self.reported = Setting(self.reported.power_save, values.get(TIMER), beacons)
