"""One station: read the kernel, step the core, and do what it says."""

import errno
import logging
from contextlib import suppress

from wifiadapt.core.agenda import Agenda
from wifiadapt.core.precedence import INHIBITED, SETTLING, State
from wifiadapt.core.snapshot import Snapshot
from wifiadapt.core.steering import Steering
from wifiadapt.daemon.platform import Parts
from wifiadapt.daemon.shared import Shared
from wifiadapt.radio.types import NEVER, Decision, Ending, Link, Observation
from wifiadapt.report.ledger import Ledger

log = logging.getLogger(__name__)

# How often the counters are read where there is no traffic socket: just under the shortest silence
# that is learned from.
COUNTER_POLL_S = 0.09
# A firmware that restarts forgets what it was told, so it is read again this often.
AUDIT_EVERY_S = 60.0
# The report's figures are brought up to date at the first step after this long.
COUNT_EVERY_S = 60.0
_LASTING_ERRORS = {errno.EOPNOTSUPP, errno.EPERM}


class Interface:
    """Call `wake` at `agenda.due`, and `packet_came` for a packet while `agenda.watching`."""

    def __init__(self, name: str, parts: Parts, shared: Shared, now: float) -> None:
        self.name, self._shared = name, shared
        self.device, self.lasting_id, self.controls, self.sensor = parts[:4]
        self._read_link, self._send = parts.read_link, parts.send_frame
        self.hardware = self.device.known_as.hardware
        self.timer_settable = self.device.has_firmware_controls
        shared.saved.recognise(name, self.lasting_id, now)
        wishes = shared.wishes(self.lasting_id, name, self.timer_settable)
        self.steering = Steering(
            self.controls, wishes, now, shared.saved.breakers, measuring=parts.measurable
        )
        self.steering.association.read_soon(now)
        self.agenda = Agenda(self.steering.decision, now)
        self.ledger = Ledger(self.steering.snapshot(now))
        self._verdict = SETTLING  # as last counted and logged
        self._announced_link: Link | None = None
        self._rival_logged = False
        self._audited_at = self._counted_at = now
        self._must_restore = True  # a killed process may have left its settings behind

    def wake(self, now: float) -> None:
        """Do what is due: step the core, or, as at most wakes, only send the next frame.

        The core is stepped if its time has come, if a packet that the agenda heeds is in the ring,
        or if frames have failed so often that it must find other means.
        """
        agenda, traffic = self.agenda, self.sensor.traffic
        if now < agenda.due:
            return  # something else has stepped the core since this wake fell due
        packet_came = agenda.heeding and traffic and traffic.has_packets()
        if now >= agenda.step_at or packet_came or self._send_due_frame(now):
            self._step(now)

    # The traffic socket is readable. This only brings the next step forward, which reads the ring.
    def packet_came(self, now: float) -> None:
        if self.agenda.watching:  # a step may have ended that since the socket became readable
            self.agenda.packet_came(now)

    def take_wishes(self, now: float) -> None:
        """Step under the settings and commands that are now in force."""
        shared, steering = self._shared, self.steering
        wishes = shared.wishes(self.lasting_id, self.name, self.timer_settable)
        steering.take_wishes(wishes, shared.saved.findings_for(self.lasting_id), now)
        self._step(now)

    def look(self, now: float) -> None:
        """Read the switch, so that status is true. Only someone else's change leads to a step."""
        with suppress(OSError):  # the next step reports it
            if self.controls.changed_outside():
                self._note_outside_change(now)
                self._step(now)

    def count(self, now: float) -> Snapshot:
        """Bring the report's figures up to now. Returns the snapshot that they were read from."""
        snapshot, self._counted_at = self.steering.snapshot(now), now
        figures = self.ledger.count(snapshot)
        self._shared.saved.history.record(self.lasting_id, self.name, figures, now)
        return snapshot

    def link_began(self, now: float) -> None:
        link = None
        with suppress(OSError):  # the reading after it has settled reports it
            link = self._read_link()
        if self.steering.link_began(link, now):
            self._shared.saved.checkpoint(now)
        self.take_wishes(now)
        self.count(now)  # the verdict may be the same as on the last link

    def link_ended(self, ending: Ending, now: float) -> None:
        link, self._announced_link = self.steering.association.link, None
        if self.steering.link_ended(ending, now) and link:
            log.info("%s: the link to %s dropped", self.name, link.ssid)
            self._shared.saved.checkpoint(now)
        self.take_wishes(now)

    def gateway_heard(self, address: bytes, answers: bool, now: float) -> None:
        if not answers:
            self._step(now)  # so that the core knows whether other packets still come in
        if self.steering.gateway_heard(address, answers, now):
            log.info("%s: waking the radio brought the gateway back; that is a drop", self.name)
            self._shared.saved.checkpoint(now)
        if not answers or self._verdict.guard:
            self._step(now)

    def resumed(self, now: float) -> None:
        self.steering.resumed(now)
        self.link_began(now)

    def close(self) -> None:
        """Give the interface back. What cannot be put back now stays in the undo log."""
        try:
            self.controls.changed_outside()
            self._restore()
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.EOPNOTSUPP):
                log.warning("%s: cannot restore power save: %s", self.name, error.strerror)
        self.sensor.close()

    def _step(self, now: float) -> None:
        steering, count_due = self.steering, now >= self._counted_at + COUNT_EVERY_S
        try:
            if self._must_restore:
                self.controls.restore()
                self._must_restore = False
            if now >= steering.association.read_at:
                self._take_link(now)
            observation = self.sensor.observe()
            now = observation.now
            count_due |= self.ledger.observe(observation)
            self._steer(observation)
        except OSError as error:
            steering.failed(str(error.strerror), error.errno in _LASTING_ERRORS, now)
            self.agenda.follow(steering.decision, now)
            if error.errno == errno.ENODEV:  # a removal is announced by its own event
                self._verdict = steering.verdict
        if steering.verdict is not self._verdict or count_due:
            self.count(now)
            self._announce(now)

    def _steer(self, observation: Observation) -> None:
        """Step the core, and carry out its decision.

        It is stepped again if someone else has changed the switch, and again if the radio turns out
        to lack a control that the decision relied on.
        """
        steering, now = self.steering, observation.now
        if steering.check_due(now):
            self._check(now)
        decision = steering.step(observation)
        # Look before each write, or someone else's "off" could pass for our own and be undone.
        if decision.setting != self.controls.reported and self._check(now, before_write=True):
            decision = steering.step(Observation(now))
        if self._carry_out(decision, now):
            self._carry_out(steering.step(Observation(now)), now)

    def _carry_out(self, decision: Decision, now: float) -> bool:
        """Make the decision's setting, put its frames in the agenda, and send one that is due now.

        Returns whether a control or the frames have proved unusable, so that the core must be
        stepped again.
        """
        controls, steering = self.controls, self.steering
        if decision.setting != (before := controls.reported):
            if decision.setting:
                controls.apply(decision.setting)
            else:
                self._restore()
            if controls.reported.dozes != before.dozes:
                state = "off" if before.dozes else "on"
                log.debug("%s: power save %s: %s", self.name, state, decision.reason)
        if steering.hides_scripts(now):
            controls.note_scripts_hidden()
        if not self.sensor.traffic and steering.verdict.state is State.ADAPTING:
            decision.step_at = min(decision.step_at, now + COUNTER_POLL_S)
        surprised = steering.done(now)
        self.agenda.follow(decision, now)
        frame_due = self.agenda.due <= now < self.agenda.step_at
        return (frame_due and self._send_due_frame(now)) or surprised

    def _restore(self) -> None:
        dozed = self.controls.reported.dozes
        self.controls.restore()
        if dozed and not self.controls.reported.dozes:
            self._send_frame()  # or the access point would go on buffering

    def _send_due_frame(self, now: float) -> bool:
        """Send the frame that is due. Returns whether the core must be stepped again.

        After a stall, the overdue frames of its train are crossed off too, and only one is sent.
        """
        self.agenda.take_frames(until=now)
        return self.steering.frames_sent((now, NEVER, 1), self._send_frame())

    def _send_frame(self) -> bool:
        link = self.steering.association.link
        if not (self._send and link and link.bssid):
            return False
        try:
            self._send(link.bssid)
        except OSError:
            return False
        return True

    def _take_link(self, now: float) -> None:
        link = self._read_link()
        self.steering.link_read(link, now)
        if link and self.steering.association.read_at == NEVER:
            self.controls.take_link(link, self._shared.config.vendor_controls)
            if link != self._announced_link:
                log.info("%s: connected to %s, DTIM %s", self.name, link.ssid, link.dtim or "?")
            self._announced_link = link

    def _check(self, now: float, before_write: bool = False) -> bool:
        """Whether another program has switched power save since the last look."""
        if changed := self.controls.changed_outside(thorough=before_write):
            self._note_outside_change(now)
        association = self.steering.association
        settled = association.link and association.read_at == NEVER
        if settled and now >= self._audited_at + AUDIT_EVERY_S:
            self._audited_at = now
            self.controls.audit()
        self.steering.checked(now)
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

    def _announce(self, now: float) -> None:
        earlier = self._verdict
        verdict = self._verdict = self.steering.verdict
        if verdict.reason == earlier.reason:
            return
        if verdict.guard:
            self._shared.saved.checkpoint(now)
        # Any user can inhibit dozing, and so must not be able to fill the journal.
        quiet = INHIBITED in (verdict.reason, earlier.reason) or verdict is SETTLING
        aim = "to keep it awake" if verdict.state is State.ADAPTING else "to adapt"
        hint = f" ({aim}: {verdict.hint})" if verdict.hint else ""
        log.log(
            logging.DEBUG if quiet else logging.INFO, "%s: %s%s", self.name, verdict.reason, hint
        )
