"""One station: read the kernel, step the core, and do what it says."""

import errno
import logging
from contextlib import suppress

from wifiadapt.core import modes
from wifiadapt.core.modes import State
from wifiadapt.core.steering import Steering
from wifiadapt.daemon.platform import Parts
from wifiadapt.daemon.shared import Shared
from wifiadapt.radio.fragile import FRAGILE_BY_ID
from wifiadapt.radio.types import NEVER, Decision, Ending, Link, Observation
from wifiadapt.report.ledger import Ledger

log = logging.getLogger(__name__)

# Without the traffic socket: just under the shortest silence that is learned from.
COUNTER_POLL_S = 0.09
_LASTING_ERRORS = {errno.EOPNOTSUPP, errno.EPERM}


class Interface:
    """After each call, `wake_at` and the core's decision say when to wake it again."""

    def __init__(self, name: str, parts: Parts, shared: Shared, now: float) -> None:
        self.name = name
        self.device, self.lasting_id, self.controls, self.sensor = parts[:4]
        self._read_link, self._send, self._shared = parts.read_link, parts.send_frame, shared
        shared.saved.recognise(name, self.lasting_id, now)
        self.steering = Steering(
            self.controls,
            shared.orders(self.lasting_id, None, now),
            now,
            shared.saved.breakers,
            FRAGILE_BY_ID.get(self.device.bus_id or ""),
            instruments=parts.instruments,
        )
        self.steering.association.read_soon(now)
        self.history = shared.saved.history
        self.ledger = Ledger(
            self.steering,
            lambda figures, at: self.history.record(self.lasting_id, self.name, figures, at),
            now,
        )
        self.wake_at = now
        self._announced = modes.SETTLING
        self._announced_link: Link | None = None
        self._rival_logged = False
        self._must_restore = True  # a killed process may have left its settings behind

    def wake(self, now: float) -> None:
        steering = self.steering
        try:
            if self._must_restore:
                self.controls.restore()
                self._must_restore = False
            if now >= steering.orders.ends:
                self._pass_orders(now)
            if now >= steering.association.read_at:
                self._take_link(now)
            self._steer(self.sensor.observe())
        except OSError as error:
            steering.failed(str(error.strerror), error.errno in _LASTING_ERRORS, now)
            if error.errno == errno.ENODEV:  # a removal is announced by its own event
                self._announced = steering.verdict
        self.ledger.follow(now)
        self.wake_at = steering.decision.wake_at
        if not self.sensor.traffic and steering.verdict.state is State.ADAPTING:
            self.wake_at = min(self.wake_at, now + COUNTER_POLL_S)
        if steering.verdict != self._announced:
            self._announce()
            if steering.verdict.guard:
                self._shared.saved.checkpoint(now)

    def take_orders(self, now: float) -> None:
        """Wake under the settings and holds that are now in force."""
        steering, config = self.steering, self._shared.config
        if config.vendor_controls != steering.orders.config.vendor_controls:
            steering.association.read_soon(now)
        self._pass_orders(now)
        self.wake(now)

    def look(self, now: float) -> None:
        """Make sure that status is true. Only someone else's change leads to a wake."""
        with suppress(OSError):  # the next wake reports it
            if self.controls.changed_outside():
                self._note_outside_change(now)
                self.wake(now)

    def link_began(self, now: float) -> None:
        link = None
        with suppress(OSError):  # the reading after it has settled reports it
            link = self._read_link()
        if self.steering.link_began(link, now):
            self._shared.saved.checkpoint(now)
        self.ledger.count(now)
        self.take_orders(now)

    def link_ended(self, ending: Ending, now: float) -> None:
        link = self.steering.link
        if self.steering.link_ended(ending, now) and link:
            log.info("%s: the link to %s dropped", self.name, link.ssid)
            self._shared.saved.checkpoint(now)
        self._announced_link = None
        self.take_orders(now)

    def resumed(self, now: float) -> None:
        self.ledger.resumed()
        self.steering.resumed(now)
        self.link_began(now)

    def close(self) -> None:
        """Give the interface back. What cannot be put back now stays in the undo log."""
        controls = self.controls
        try:
            controls.changed_outside()
            dozed = controls.reported.dozes
            controls.restore()
            if dozed and not controls.reported.dozes:
                self._send_frame()
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.EOPNOTSUPP):
                log.warning("%s: cannot restore power save: %s", self.name, error.strerror)
        self.sensor.close()

    def _pass_orders(self, now: float) -> None:
        link = self.steering.link
        orders = self._shared.orders(self.lasting_id, link.ssid if link else None, now)
        self.steering.take_orders(orders, now)

    def _take_link(self, now: float) -> None:
        link = self._read_link()
        self.steering.link_read(link, now)
        self._pass_orders(now)
        if link and self.steering.association.read_at == NEVER:
            self.controls.take_link(link, self._shared.config.vendor_controls)
            if link != self._announced_link:
                log.info("%s: connected to %s, DTIM %s", self.name, link.ssid, link.dtim or "?")
            self._announced_link = link

    def _steer(self, observation: Observation) -> None:
        steering, controls, now = self.steering, self.controls, observation.now
        self.ledger.observe(observation)
        if steering.check_due(now):
            self._check(now)
        decision = steering.step(observation)
        # Look before each write, or someone else's "off" could pass for our own and be undone.
        if decision.setting != controls.reported and self._check(now):
            decision = steering.step(Observation(now))
        if self._carry_out(decision, now):
            self._carry_out(steering.step(Observation(now)), now)

    def _carry_out(self, decision: Decision, now: float) -> bool:
        """Returns whether the radio proved unable to, so that the core must think again."""
        controls, frame = self.controls, decision.frame
        if decision.setting != (before := controls.reported):
            if decision.setting:
                controls.apply(decision.setting)
            else:
                controls.restore()
                frame = before.dozes and not controls.reported.dozes
            if controls.reported.dozes != before.dozes:
                state = "off" if before.dozes else "on"
                log.debug("%s: power save %s: %s", self.name, state, decision.reason)
        return self.steering.done(now, frame_sent=frame and self._send_frame())

    def _send_frame(self) -> bool:
        link = self.steering.link
        if not (self._send and link and link.bssid):
            return False
        try:
            self._send(link.bssid)
        except OSError:
            return False
        return True

    def _check(self, now: float) -> bool:
        """Whether another program has switched power save since the last look."""
        if changed := self.controls.changed_outside():
            self._note_outside_change(now)
        if audit := self.steering.audit_due(now):
            self.controls.audit()
        self.steering.checked(now, audited=audit)
        return changed

    def _note_outside_change(self, now: float) -> None:
        self.steering.checked(now, changed_outside=True)
        if not self._rival_logged:
            self._rival_logged = True
            log.warning(
                "%s: another program turned power save %s; status counts further outside changes, "
                "and `wifiadaptctl doctor` lists who may make them",
                self.name,
                "on" if self.controls.reported.power_save else "off",
            )

    def _announce(self) -> None:
        verdict, earlier = self.steering.verdict, self._announced
        self._announced = verdict
        if verdict.reason == earlier.reason:
            return
        # Any user can hold, and so must not be able to fill the journal.
        quiet = modes.HELD in (verdict.reason, earlier.reason) or verdict is modes.SETTLING
        hint = f" (to adapt: {verdict.hint or verdict.override})" if verdict.override else ""
        log.log(
            logging.DEBUG if quiet else logging.INFO, "%s: %s%s", self.name, verdict.reason, hint
        )
