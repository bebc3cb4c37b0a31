"""Steer one station: decide whose setting wins, run the controller, apply what it says."""

import errno
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wifiadapt.config import Config
from wifiadapt.daemon.memory import Memory
from wifiadapt.daemon.platform import Parts
from wifiadapt.daemon.totals import Totals
from wifiadapt.linux.nl80211 import Link
from wifiadapt.policy import modes
from wifiadapt.policy.controller import Controller, learning_policy
from wifiadapt.policy.fragile import FRAGILE_BY_PCI_ID
from wifiadapt.policy.modes import State, Verdict
from wifiadapt.policy.types import NEVER, Decision, Observation, Setting

log = logging.getLogger(__name__)

# Some firmware fails when it is written to just after it has associated.
SETTLE_S = 3.0
# The kernel does not announce a change of power save, so it is polled: on any wake this long after
# the last look, and while traffic flows at the latest after CHECK_DUE_S.
CHECK_AFTER_S = 2.0
CHECK_DUE_S = 4.5
AUDIT_AFTER_S = 60.0
RETRY_S = 10.0
# Without the traffic socket: just under the shortest silence that is learned from.
COUNTER_POLL_S = 0.09
# Losing a link takes seconds to notice, and our own retries wake the radio meanwhile.
BLAME_DOZING_S = 10.0
# How long a script that turns power save off gets to do so: from boot, and from a new link.
RIVAL_AFTER_BOOT_S = 120.0
RIVAL_AFTER_LINK_S = 60.0
_RESTORED = (State.WAITING, State.LEFT_ALONE, State.PAUSED, State.DISCONNECTED)
_LASTING_ERRORS = {errno.EOPNOTSUPP, errno.EPERM}


@dataclass
class Circumstances:
    """What all interfaces share."""

    config: Config
    memory: Memory
    on_mains: bool = False
    held: bool = False
    late_rival: Path | None = None  # a file that may turn power save off at any time


class Interface:
    """After each wake(), `decision` says when to call it again."""

    def __init__(self, name: str, parts: Parts, shared: Circumstances, now: float) -> None:
        self.name = name
        self.device, self.controls, self.sensor, self._read_link = parts
        self._shared = shared
        self.link: Link | None = None
        self._settled_link: Link | None = None
        self.totals = Totals(now)
        self.verdict = Verdict(State.SETTLING, "starting")
        self.decision = Decision(self.controls.reported, self.verdict.reason)
        self.policy = learning_policy(shared.config, self.controls.radio)
        self.controller = Controller(self.policy)
        self._policy_made_for = (shared.config, self.controls.radio)
        self._link_due: float | None = now  # when to read the link and start steering it
        self._failure: Verdict | None = None
        self._retry_at = NEVER
        self._checked_at = self._audited_at = now
        self._dozed_at = self._resumed_at = -math.inf
        self._rival_awaited_until = RIVAL_AFTER_BOOT_S
        self._rival_logged = False
        self._must_restore = True  # a killed process may have left its settings behind

    def wake(self, now: float) -> None:
        try:
            if self._must_restore:
                self.controls.restore()
                self._must_restore = False
            if self._link_due is not None and now >= self._link_due:
                self._take_link()
            observation = self._observe()
            if now - self._checked_at >= CHECK_AFTER_S:
                self._check(now)
            if now >= self._retry_at:
                self._failure, self._retry_at = None, NEVER
            self._steer(observation)
        except OSError as error:
            self._fail(error, now)

    def refresh(self, now: float) -> None:
        """Wake with what the kernel reports right now, for status."""
        self._checked_at = -math.inf
        if now - self._audited_at >= CHECK_AFTER_S:
            self._audited_at = -math.inf
        self.wake(now)

    def link_changed(self, now: float, settle: bool = True) -> None:
        """Read the link anew, and again once it has settled: its DTIM period comes late."""
        with suppress(OSError):  # the second reading reports it
            self.link = self._read_link()
        self._link_due = now + SETTLE_S if settle else self._link_due or now
        if settle:
            self._rival_awaited_until = max(RIVAL_AFTER_BOOT_S, now + RIVAL_AFTER_LINK_S)
        self._failure, self._retry_at = None, NEVER
        self.wake(now)

    def link_lost(self, now: float, dropped: bool) -> None:
        if self.link and dropped and now - self._resumed_at > BLAME_DOZING_S:
            self.totals.at(now).drops += 1
            dozing = self.controls.reported.power_save or now - self._dozed_at < BLAME_DOZING_S
            log.info("%s: the link to %s dropped", self.name, self.link.ssid)
            if dozing and self.verdict.state in (State.ADAPTING, State.SETTLING):
                self._shared.memory.note_drop(self.link.ssid, now)
        self.link = self._settled_link = self._link_due = None
        self.wake(now)

    def resumed(self, now: float) -> None:
        """The machine was suspended: that time was no silence, and a link lost in it no drop."""
        self._resumed_at = now
        self.totals.skip_time(now)
        self.link_changed(now)

    def mode(self, now: float) -> tuple[str, float]:
        """The mode in force, and when it ends."""
        choice = self._shared.memory.choice_for(self.name, now)
        return (choice.mode, choice.ends) if choice else (self._shared.config.mode, NEVER)

    def close(self) -> None:
        """Give the interface back. What cannot be put back now stays in the undo log."""
        try:
            self.controls.changed_outside()
            self.controls.restore()
            if self.verdict.state is State.ADAPTING and not self.controls.reported.power_save:
                self._nudge()
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.EOPNOTSUPP):
                log.warning("%s: cannot restore power save: %s", self.name, error.strerror)
        self.sensor.close()

    def _take_link(self) -> None:
        link = self._read_link()
        if link:
            self.controls.take_link(link, self._shared.config.vendor_controls)
            if link != self._settled_link:
                log.info("%s: connected to %s, DTIM %s", self.name, link.ssid, link.dtim or "?")
        self.link = self._settled_link = link
        self._link_due = None
        self._checked_at = -math.inf

    def _observe(self) -> Observation:
        observation = self.sensor.observe()
        power_save, timer_ms, _ = self.controls.reported
        if self.link:
            timer_s = self.controls.radio.timer_s_at(timer_ms)
            self.totals.pass_time(observation, power_save, timer_s)
        else:
            self.totals.skip_time(observation.now)
        if power_save:
            self._dozed_at = observation.now
        return observation

    def _check(self, now: float) -> bool:
        """Whether another program has switched power save since the last look."""
        self._checked_at = now
        if self.verdict.state is State.ADAPTING and now - self._audited_at >= AUDIT_AFTER_S:
            self._audited_at = now
            self.controls.audit()
        if not self.controls.changed_outside():
            return False
        self.totals.at(now).outside_changes += 1
        self.controller.note_power_save(self.controls.reported.power_save)
        if not self._rival_logged:
            self._rival_logged = True
            log.warning(
                "%s: another program turned power save %s; status counts further outside changes, "
                "and `wifiadaptctl doctor` lists who may make them",
                self.name,
                "on" if self.controls.reported.power_save else "off",
            )
        return True

    def _steer(self, observation: Observation) -> None:
        now = observation.now
        verdict, lapses_at = self._judge(now)
        decision = self._decide(verdict, observation)
        # Look before each toggle, or someone else's "off" could pass for our own and be undone.
        toggling = decision.setting.power_save != self.controls.reported.power_save
        if toggling and self._check(now):
            verdict, lapses_at = self._judge(now)
            decision = self._decide(verdict, Observation(now))
        self._carry_out(verdict.state, decision, now)
        self._announce(verdict)

        wake_at = min(decision.wake_at, lapses_at)
        if not (decision.wake_on_traffic and self.sensor.traffic):
            wake_at = min(wake_at, self._checked_at + CHECK_DUE_S)
        if verdict.state is State.ADAPTING and not self.sensor.traffic:
            wake_at = min(wake_at, now + COUNTER_POLL_S)
        self.decision = decision._replace(wake_at=wake_at)

    def _judge(self, now: float) -> tuple[Verdict, float]:
        """The verdict, and when it may change with no event to tell us."""
        if self.link is None:
            return modes.DISCONNECTED, self._link_due or NEVER
        if self._link_due is not None:
            return modes.SETTLING, self._link_due
        if self._failure:
            return self._failure, self._retry_at
        shared = self._shared
        mode, mode_ends = self.mode(now)
        breaker = shared.memory.breaker_for(self.link.ssid)
        tripped = now < breaker.awake_until
        awaiting = shared.late_rival is not None and now < self._rival_awaited_until
        verdict = modes.judge(
            mode=mode,
            held=shared.held,
            found_on=self.controls.found,
            fragile=FRAGILE_BY_PCI_ID.get(self.device.pci_id or ""),
            backoff_s=breaker.backoff_s if tripped else 0,
            on_mains=shared.on_mains and shared.config.on_mains == "awake",
            awaited_rival=str(shared.late_rival) if awaiting else None,
        )
        return verdict, min(
            mode_ends,
            breaker.awake_until if tripped else NEVER,
            self._rival_awaited_until if awaiting else NEVER,
        )

    def _decide(self, verdict: Verdict, observation: Observation) -> Decision:
        controls = self.controls
        if self._policy_made_for != (self._shared.config, controls.radio):
            self._policy_made_for = (self._shared.config, controls.radio)
            self.controller.policy = self.policy = learning_policy(*self._policy_made_for)
        if verdict.state is State.ADAPTING:
            if self.verdict.state is not State.ADAPTING:
                self.policy.interrupt()
                self.controller.note_power_save(controls.reported.power_save)
            return self.controller.step(observation)
        if verdict.state is State.AWAKE:
            power_save = False
        elif verdict.state in _RESTORED:
            power_save = controls.found
        else:
            power_save = controls.reported.power_save
        # Traffic on a quiet link is the cue to look for outside changes more often.
        return Decision(
            Setting(power_save), verdict.reason, wake_on_traffic=not observation.packets
        )

    def _carry_out(self, state: State, decision: Decision, now: float) -> None:
        controls = self.controls
        was_on = controls.reported.power_save
        if state in (State.ADAPTING, State.AWAKE):
            controls.apply(decision.setting)
        elif state in _RESTORED and state is not self.verdict.state:
            controls.restore()
        if controls.reported.power_save == was_on:
            return
        if was_on:
            self._nudge()
        self.totals.at(now).toggles += 1
        if state is not State.ADAPTING:
            self.controller.note_exempt_toggle(now)
        log.debug("%s: power save %s: %s", self.name, "off" if was_on else "on", decision.reason)

    def _nudge(self) -> None:
        if self.link and self.link.bssid and self.sensor.traffic:
            self.sensor.traffic.nudge(self.link.bssid)

    def _announce(self, verdict: Verdict) -> None:
        if verdict == self.verdict:
            return
        # Any user can hold, and so must not be able to fill the journal.
        quiet = modes.HELD in (verdict, self.verdict) or verdict is modes.SETTLING
        hint = f" (to adapt: {verdict.override})" if verdict.override else ""
        level = logging.DEBUG if quiet else logging.INFO
        log.log(level, "%s: %s%s", self.name, verdict.reason, hint)
        self.verdict = verdict

    def _fail(self, error: OSError, now: float) -> None:
        """Stand back, and try again later unless the refusal will last."""
        failure = Verdict(State.UNSUPPORTED, f"cannot control power save: {error.strerror}")
        lasting = error.errno in _LASTING_ERRORS
        self._failure, self._retry_at = failure, NEVER if lasting else now + RETRY_S
        if error.errno != errno.ENODEV:  # a removal is announced by its own event
            self._announce(failure)
        self.decision = Decision(self.controls.reported, failure.reason, self._retry_at)
