"""The logic of one station. The service, the live dry run, replay and the tests all drive this.

Tell it what has happened, call `step`, do what that returns, and call `done`.
"""

from collections.abc import Callable
from dataclasses import replace

from wifiadapt.config import Config
from wifiadapt.core import modes
from wifiadapt.core.actuator import Actuator
from wifiadapt.core.association import Association
from wifiadapt.core.breaker import Breaker
from wifiadapt.core.briefing import Briefing
from wifiadapt.core.modes import Facts, Orders, State, Verdict
from wifiadapt.core.totals import Totals
from wifiadapt.measure.instruments import TRIAL_NOTICE_S, Instruments
from wifiadapt.policy.base import Policy
from wifiadapt.policy.forecast.radio_loss import RadioPolicy
from wifiadapt.policy.paper_loss import PaperPolicy
from wifiadapt.radio.fragile import FragileDevice
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import SHORTEST_FRAMED_TIMER_S
from wifiadapt.radio.types import (
    NEVER,
    Decision,
    Ending,
    Link,
    Means,
    Observation,
    Reports,
    Setting,
)

# The kernel does not announce a change of power save, so it is polled: on any wake this long after
# the last look, and at the latest after the second while traffic flows or the third in silence.
CHECK_AFTER_S = 2.0
CHECK_DUE_S = 4.5
IDLE_S = 25.0
# A firmware that restarts forgets what it was told.
AUDIT_AFTER_S = 60.0
RETRY_S = 10.0
LASTING_RETRY_S = 600.0
# Losing a link takes seconds to notice, and the retries wake the radio meanwhile.
BLAME_DOZING_S = 10.0
# One or two fail when a link goes down or a queue is full.
FRAME_FAILURES = 3


def learning_policy(config: Config, radio: Radio) -> Policy:
    return (PaperPolicy if config.loss == "paper" else RadioPolicy)(config, radio)


class Steering:
    """`verdict` and `decision` are the latest, and the other public parts are there to be read."""

    def __init__(
        self,
        reports: Reports,
        orders: Orders,
        now: float,
        breakers: dict[str, Breaker] | None = None,
        fragile: FragileDevice | None = None,
        make_policy: Callable[[Config, Radio], Policy] = learning_policy,
        instruments: Instruments | None = None,
    ) -> None:
        self._reports, self._fragile, self._make_policy = reports, fragile, make_policy
        self.orders, self.instruments = orders, instruments
        self.association = Association({} if breakers is None else breakers, now)
        self.actuator = Actuator(reports.radio, reports.reported, now)
        self.totals = Totals(self.actuator.awake, now)
        self.policy = make_policy(orders.config, reports.radio)
        self._briefing = Briefing()
        self.verdict = modes.DISCONNECTED
        self.decision = Decision(reports.reported, self.verdict.reason)
        self._tuned_to = (orders.config, reports.radio)
        self._verdict_lapses_at = now
        self._checked_at = self._audited_at = now
        self._failure = (modes.DISCONNECTED, -NEVER)  # and until when we stand back
        self._restore_owed = False
        self._frames_failed = 0
        self._frames_useless = False  # for the breaker: the link dropped in spite of them
        self._turned_off_on: str | None = None  # a network's name

    @property
    def link(self) -> Link | None:
        return self.association.link

    def in_owners_window(self, now: float) -> bool:
        auto = self.orders.mode == "auto" and not self.orders.trial
        return auto and now < self.association.window_ends

    def check_due(self, now: float) -> bool:
        return now - self._checked_at >= CHECK_AFTER_S

    def audit_due(self, now: float) -> bool:
        settled = self.link is not None and self.association.read_at == NEVER
        return settled and now - self._audited_at >= AUDIT_AFTER_S

    def take_orders(self, orders: Orders, now: float) -> None:
        if orders.on_mains != self.orders.on_mains:
            self.association.open_window(now)
        self.orders = orders
        self._reconsider(retry=True)

    def link_began(self, link: Link | None, now: float) -> bool:
        """Returns whether this tells more of a drop."""
        self.totals.count_to(now, connected=self.link is not None)
        ending = self.association.begin(link, now)
        self.totals.tally.drops += ending is Ending.UNEXPLAINED
        self._frames_failed = 0
        if self.instruments:
            self.instruments.new_link(link)
        self._reconsider(retry=True)
        return ending is not None

    def link_read(self, link: Link | None, now: float) -> None:
        """The link at `association.read_at`, or one that is known to have settled."""
        self.totals.count_to(now, connected=self.link is not None)
        self.association.settle(link, now)
        self._checked_at = -NEVER
        self._reconsider()

    def link_ended(self, ending: Ending, now: float) -> bool:
        """Returns whether that was a drop."""
        awake, state = self.actuator.awake, self.verdict.state
        dozed = awake.dozing(now) or now - awake.woke_at < BLAME_DOZING_S
        tripped = now < self.association.breaker.awake_until
        self.totals.count_to(now, connected=self.link is not None)
        left_to_doze = state in (State.ADAPTING, State.LEFT_ALONE, State.WAITING)
        dropped = self.association.end(ending, dozed and left_to_doze, now)
        self.totals.tally.drops += dropped
        if tripped and ending is not Ending.LEFT and self.decision.means is Means.FRAMES:
            self._frames_useless = True
        self._reconsider()
        return dropped

    def resumed(self, now: float) -> None:
        """The machine was suspended: that time was no silence, and a link lost in it no drop."""
        self.totals.count_to(now, connected=False)
        self.association.resume(now)

    def checked(self, now: float, changed_outside: bool = False, audited: bool = False) -> None:
        """The reports are fresh."""
        self._checked_at = now
        if audited:
            self._audited_at = now
        if changed_outside:
            self.totals.tally.outside_changes += 1
            self._turned_off_on = None
        if changed_outside or audited:
            self._follow_reports(now, ours=False)

    def failed(self, cause: str, lasting: bool, now: float) -> None:
        """The kernel refused something. Stand back, and try again later or at the next command."""
        self.verdict = Verdict(State.UNSUPPORTED, f"cannot control power save: {cause}")
        retry_at = now + (LASTING_RETRY_S if lasting else RETRY_S)
        self._failure = self.verdict, retry_at
        self.decision = Decision(self._reports.reported, self.verdict.reason, retry_at)
        self._follow_reports(now, ours=True)
        self._reconsider()

    def step(self, observation: Observation) -> Decision:
        now, actuator = observation.now, self.actuator
        instruments = self.instruments
        # Most wakes are only to send a frame, and bring no news.
        news = observation.packets or observation.group_frames
        if instruments and (news or now >= instruments.broadcasts.due):
            self._measure(instruments, observation)
        actuator.observe(observation)
        if now >= self.totals.minute_ends:
            self.totals.count_to(now, connected=self.link is not None)
        earlier = self.verdict
        if now >= self._verdict_lapses_at:
            self._judge(now)
        state, reason, _, means = self.verdict[:4]
        if state is State.ADAPTING:
            if earlier.state is not state:
                self.policy.interrupt(self.link.ssid if self.link else "")
                self._briefing = Briefing()
            plan = self._briefing.plan(self.policy, observation, actuator)
            if instruments and now >= instruments.broadcasts.due - TRIAL_NOTICE_S:
                plan = instruments.amend(plan, now)
            decision = actuator.follow(plan, now, may_switch=not self.in_owners_window(now))
        elif means:
            decision = actuator.stay_awake(reason, now, means)
        else:
            decision = Decision(self.verdict.setting or self._hands_off(earlier, now), reason)
        self.decision = self._with_checks(decision, observation)
        return self.decision

    def done(self, now: float, frame_sent: bool) -> bool:
        """The last decision was carried out. Returns whether it rested on what proved untrue."""
        decision, awake, reported = self.decision, self.actuator.awake, self._reports.reported
        radio = awake.radio
        if decision.frame:
            self._frames_failed = 0 if frame_sent else self._frames_failed + 1
            self.totals.tally.frames += frame_sent
            self.actuator.note_frame(now)
        if reported != awake.setting or reported != decision.setting or self._frames_failed:
            self.totals.tally.toggles += reported.dozes != awake.setting.dozes
            self._follow_reports(now, ours=True)
        self._restore_owed &= decision.setting is not None
        if decision.means is Means.SWITCH and self.verdict.state is State.AWAKE:
            forced = self.orders.mode_from == "precaution" and now < self.association.scripts_end
            self.association.blinded |= forced or self.in_owners_window(now)
        return awake.radio is not radio and awake.radio != radio

    def _measure(self, instruments: Instruments, observation: Observation) -> None:
        if self.orders.trial or not self.link:  # a trial sends frames of its own, unseen
            instruments.new_link(self.link)
            return
        # Whoever sets skip_dtim has chosen to lose broadcasts.
        checking = self.verdict.state is State.ADAPTING and not self.orders.config.skip_dtim
        if instruments.observe(observation, self.actuator.awake, self._reports.radio, checking):
            self._reconsider()
        if instruments.proved_deaf():
            self.association.note_deafness(observation.now)
            self._reconsider()

    def _hands_off(self, earlier: Verdict, now: float) -> Setting | None:
        state, reported = self.verdict.state, self._reports.reported
        if state is State.SETTLING:
            # Only the switch is given back, since the owner's scripts run now.
            hidden = self.in_owners_window(now) and self._reports.found
            return reported._replace(power_save=True) if hidden else reported
        self._restore_owed |= state is not earlier.state
        return None if self._restore_owed and state is not State.UNSUPPORTED else reported

    def _reconsider(self, retry: bool = False) -> None:
        self._verdict_lapses_at = -NEVER
        if retry:
            self._failure = self._failure[0], -NEVER

    def _follow_reports(self, now: float, ours: bool) -> None:
        radio, reported, awake = self._reports.radio, self._reports.reported, self.actuator.awake
        if self.instruments:
            radio = self.instruments.measurement.applied_to(radio)
            if reported.dozes != awake.setting.dozes:
                self.instruments.measurement.restart_silence(now)
        distrusted = self._frames_useless and now < self.association.breaker.awake_until
        distrusted |= radio.longest_timer_s < SHORTEST_FRAMED_TIMER_S
        failing = distrusted or self._frames_failed >= FRAME_FAILURES
        if failing or self.orders.frameless or (self.link and not self.link.bssid):
            radio = replace(radio, frames=False)
        if radio != awake.radio or not ours:
            self._reconsider()
        if (radio, reported) != (awake.radio, awake.setting):
            self.actuator.note_setting(radio, reported, now, ours)

    def _judge(self, now: float) -> None:
        """Find the verdict, and when it may change with no event to tell us."""
        association, orders, link = self.association, self.orders, self.link
        self._follow_reports(now, ours=False)
        radio, breaker = self.actuator.awake.radio, association.breaker
        failure, retry_at = self._failure
        deadlines = (orders.ends, association.window_ends, breaker.awake_until, retry_at)
        self._verdict_lapses_at = min([association.read_at, *(at for at in deadlines if at > now)])
        if link is None:
            self.verdict = modes.DISCONNECTED
        elif association.read_at < NEVER:
            self.verdict = modes.SETTLING
        elif now < retry_at:
            self.verdict = failure
        else:
            if self._turned_off_on is None:
                self._turned_off_on = link.ssid
            facts = Facts(
                radio=radio,
                found_on=self._reports.found,
                off_is_inherited=self._turned_off_on != link.ssid,
                fragile=self._fragile,
                tripped=breaker if now < breaker.awake_until else None,
                owners_window=self.in_owners_window(now),
                blinded=association.blinded,
            )
            self.verdict = modes.judge(orders, facts)
        if orders.config.loss != self._tuned_to[0].loss:
            self.policy, self._briefing = self._make_policy(orders.config, radio), Briefing()
        elif (orders.config, radio) != self._tuned_to:
            self.policy.retune(orders.config, radio)
        self._tuned_to = orders.config, radio

    def _with_checks(self, decision: Decision, observation: Observation) -> Decision:
        """Bring the next wake forward for what the decision itself does not know of."""
        now, wake_at, watch = observation.now, decision.wake_at, decision.wake_on_traffic
        if not watch and wake_at > now + CHECK_DUE_S:
            # Traffic on a quiet link is the cue to look for outside changes more often.
            watch = not observation.packets
        due = min(self._verdict_lapses_at, self._checked_at + (IDLE_S if watch else CHECK_DUE_S))
        if self.instruments:
            due = min(due, self.instruments.broadcasts.due)
        if due < wake_at or watch != decision.wake_on_traffic:
            return decision._replace(wake_at=min(due, wake_at), wake_on_traffic=watch)
        return decision
