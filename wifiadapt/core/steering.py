"""The logic of one station. The service, the live dry run, replay and the tests all drive this.

Tell it what has happened and call `step`. Make the setting that it decides on, and call `done`.
Then follow the decision's frames with an `Agenda`, and tell it of each through `frames_sent`.
"""

from collections.abc import Callable
from dataclasses import replace

from wifiadapt.config import Config
from wifiadapt.core.actuator import Actuator
from wifiadapt.core.association import Association
from wifiadapt.core.breaker import Breaker
from wifiadapt.core.evidence import Evidence
from wifiadapt.core.gateway import GatewayWatch
from wifiadapt.core.logbook import Logbook
from wifiadapt.core.precedence import SETTLING, Facts, State, Wishes, choose, judge
from wifiadapt.core.slow_switch import SlowSwitch
from wifiadapt.core.snapshot import Snapshot
from wifiadapt.core.tally import Tally
from wifiadapt.measure.broadcasts import BroadcastCheck
from wifiadapt.measure.findings import Findings
from wifiadapt.policy.base import Policy
from wifiadapt.policy.forecast.radio_loss import RadioPolicy
from wifiadapt.policy.paper_loss import PaperPolicy
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.prices import lasting_means
from wifiadapt.radio.types import (
    NEVER,
    Decision,
    Ending,
    Link,
    Means,
    Observation,
    Reports,
    Setting,
    Train,
)

# The kernel does not announce a change of power save, so the switch is polled. Any step that comes
# CHECK_AFTER_S after the last look polls it. A step is made for the purpose after CHECK_DUE_S while
# traffic flows, or after IDLE_S in silence.
CHECK_AFTER_S = 2.0
CHECK_DUE_S = 4.5
IDLE_S = 25.0
# A program that has turned power save on against us may do so again. So for _RIVAL_FOR_S the switch
# is polled every _CHECK_FOR_RIVAL_S, which is too soon for the usual timer to run out.
_RIVAL_FOR_S, _CHECK_FOR_RIVAL_S = 600.0, 0.09
# How long to stand back after the kernel has refused something.
# A network manager's hooks may turn it on too, for this long after a connection.
_JOINING_S = 15.0
RETRY_S = 10.0
# The same after a refusal that is unlikely to pass, such as "not supported".
LASTING_RETRY_S = 600.0
# A lost link is blamed on dozing if the radio dozed this recently. The loss takes seconds to
# notice, and the retries wake the radio meanwhile.
BLAME_DOZING_S = 10.0
_LETTING_IT_DOZE = (State.ADAPTING, State.LEFT_ALONE, State.GRACE)


def learning_policy(config: Config, radio: Radio) -> Policy:
    return (PaperPolicy if config.loss == "paper" else RadioPolicy)(config, radio)


class Steering:
    """Joins the parts of the core, for one station.

    Whoever steps it reads `verdict`, `decision` and `association`. All others take a `snapshot`.
    `measuring` turns on the checks in `measure`, which need a real radio and the times of its
    packets.
    """

    def __init__(
        self,
        reports: Reports,
        wishes: Wishes,
        now: float,
        breakers: dict[str, Breaker] | None = None,
        make_policy: Callable[[Config, Radio], Policy] = learning_policy,
        measuring: bool = False,
    ) -> None:
        self._reports, self._make_policy, self._measuring = reports, make_policy, measuring
        self.association = Association({} if breakers is None else breakers, now)
        self._assumed = reports.radio  # as the kernel last reported it
        self._book = Logbook(reports.radio, reports.reported, now)
        self._actuator, self._evidence = Actuator(self._book), Evidence(now)
        self._slow_switch = SlowSwitch() if reports.radio.fragile else None
        self._wishes, self._chosen, self._may_switch = wishes, choose(wishes, None, now), False
        self._planning_for = self._chosen.config, self._planned_radio()
        self.policy = make_policy(*self._planning_for)
        self.verdict, self.decision = SETTLING, Decision(reports.reported, SETTLING.reason)
        self._tally = Tally()
        self._tallied_to, self._tallied_dozed_s = now, 0.0
        self._ruling_lapses_at = self._checked_at = self._stepped_at = now
        self._rival_until = -NEVER
        self._refusal = "", -NEVER  # the kernel's cause, and until when we stand back
        # Set when the verdict changes, until what was found on the radio has been put back.
        self._restore_owed = False
        # The network on which someone else's last choice of the switch was first seen. An "off"
        # that dates from another network is inherited.
        self._turned_off_on: str | None = None

    def check_due(self, now: float) -> bool:
        """Whether to ask the kernel for the switch before the next step."""
        return now - self._checked_at >= CHECK_AFTER_S or now < self._rival_until

    def hides_scripts(self, now: float) -> bool:
        """Whether we have the switch off at a time when its owner's scripts may ask for that."""
        taken = self.verdict.means is Means.SWITCH and not self._wishes.trial
        return taken and now < self.association.grace_ends(self._book.radio)

    def take_wishes(self, wishes: Wishes, findings: Findings, now: float) -> None:
        if wishes.on_mains != self._wishes.on_mains:
            self.association.grace_from = now
        self._wishes, self._evidence.findings = wishes, findings
        self._reconsider(retry=True)

    def link_began(self, link: Link | None, now: float) -> bool:
        """Returns whether a network's record of drops has changed, and so should be saved."""
        self._tally_to(now)
        ending = self.association.begin(link, now)
        self._tally.drops += ending is Ending.UNEXPLAINED
        self._evidence.new_link(link, now)
        self._checked_at = -NEVER  # a network manager sets the switch as it connects
        if choose(self._wishes, link and link.ssid, now).mode == "awake":
            self._rival_until = max(self._rival_until, now + _JOINING_S)
        self._reconsider(retry=True)
        return ending is not None

    def link_read(self, link: Link | None, now: float) -> None:
        """Take in the link as read at `association.read_at`, or one that is known to be settled."""
        self._tally_to(now)
        self.association.settle(link, now)
        self._evidence.new_link(link, now)
        self._checked_at = -NEVER
        self._reconsider()

    def link_ended(self, ending: Ending, now: float) -> bool:
        """Returns whether that was a drop."""
        book, guard_ends = self._book, self.association.breaker.awake_until
        dozed = book.dozed_within(BLAME_DOZING_S, now)
        if now < guard_ends and ending is not Ending.LEFT and self.decision.means is Means.FRAMES:
            # The link dropped in spite of frames, so the rest of the back-off takes the switch.
            frames = self._evidence.frames
            frames.useless_until = max(frames.useless_until, guard_ends)
        self._tally_to(now)
        dropped = self.association.end(ending, dozed and self._lets_it_doze(), now)
        self._tally.drops += dropped
        self._reconsider()
        return dropped

    def gateway_heard(self, address: bytes, answers: bool, now: float) -> bool:
        """The kernel's word on a gateway. Returns whether it shows that the link had dropped."""
        gateway, link = self.association.gateway, self.association.link
        if not answers:
            framed = self.verdict.means is Means.FRAMES
            gateway.failed(address, self._book, self._lets_it_doze(), framed, now)
        if dropped := bool(answers and gateway.answered(address, now) and link):
            assert link
            self._tally.drops += 1
            self.association.record_of(link).note_drop(now)
            self.association.record_of(link).note_rejoin(now)
        self._reconsider()
        return dropped

    def resumed(self, now: float) -> None:
        """The machine was suspended: that time was no silence, and a link lost in it no drop."""
        self._tally_to(max(self._stepped_at, self._tallied_to, self._book.stirred_at))
        self._tallied_to, self._tallied_dozed_s = now, self._book.dozed_s(now)
        self.association.resume(now)

    def checked(self, now: float, changed_outside: bool = False) -> None:
        """The switch has just been read. `changed_outside`: another program had changed it."""
        self._checked_at = now
        if changed_outside:
            self._tally.outside_changes += 1
            self._turned_off_on = None
            if self.verdict.means is Means.SWITCH and self._reports.found:
                self._rival_until = now + _RIVAL_FOR_S
        if changed_outside or self._reports.reported != self._book.setting:
            self._book.apply(self._book.radio, self._reports.reported, now)
            self._reconsider()

    def failed(self, cause: str, lasting: bool, now: float) -> None:
        """The kernel refused something. Stand back, and try again later or at the next command."""
        self._refusal = cause, now + (LASTING_RETRY_S if lasting else RETRY_S)
        self._judge(now)
        self.decision = Decision(self._reports.reported, self.verdict.reason, self._refusal[1])

    def step(self, observation: Observation) -> Decision:
        """Take in what has happened, and decide what to do until the next step."""
        now = self._stepped_at = observation.now
        book, earlier = self._book, self.verdict.state
        if observation.packets:
            book.hear(observation.packets, observation.waits)
        if self._measuring:
            self._measure(observation)
        book.met_by_frames.clear()
        if now >= self._ruling_lapses_at:
            self._judge(now)
        verdict = self.verdict
        if verdict.state is State.ADAPTING:
            decision = self._adapt(observation, begins=earlier is not State.ADAPTING)
        elif verdict.means:
            decision = self._actuator.stay_awake(verdict.reason, now, verdict.means)
        else:
            decision = Decision(verdict.setting or self._hands_off(), verdict.reason)
        self._schedule_checks(decision, observation)
        self.decision = decision
        return decision

    def done(self, now: float) -> bool:
        """The decided setting has been made, as far as the kernel would have it.

        Returns whether the radio has turned out to lack a control that the decision relied on. The
        core must then be stepped again.
        """
        book, reported = self._book, self._reports.reported
        self._restore_owed &= self.decision.setting is not None
        if reported != book.setting:
            self._tally.toggles += reported.dozes != book.setting.dozes
            self._actuator.note_setting(reported, now)
            book.apply(book.radio, reported, now)
        if surprised := self._reports.radio is not self._assumed:
            self._reconsider()
        return surprised

    def frames_sent(self, train: Train, worked: bool = True) -> bool:
        """Returns whether sending has failed so often that the core must be stepped again."""
        first, gap_s, count = train
        last = self._actuator.last_frame = first + (count - 1) * gap_s if count > 1 else first
        if worked:
            self._book.stir(first, last)
            self._tally.frames += count
        if given_up := self._evidence.note_send(worked):
            self._reconsider()
        return given_up

    def snapshot(self, now: float) -> Snapshot:
        book, association, verdict = self._book, self.association, self.verdict
        reason, means = self.decision.reason, self.decision.means
        if verdict.state is State.ADAPTING and book.dozing(now):
            reason = "dozing until the next packet, or the next that is expected"
            means = Means.FRAMES if book.radio.frames else lasting_means(book.radio, True)
        measured = self._evidence.measured(self._assumed, book, now)
        if verdict.guard == "broadcasts":
            measured = measured._replace(hears_broadcasts=False)
        return Snapshot(
            now=now,
            link=association.link,
            wishes=self._wishes,
            chosen=self._chosen,
            verdict=verdict,
            reason=reason,
            radio=book.radio,
            reported=self._reports.reported,
            found_on=self._reports.found,
            wanted=self.decision.setting if verdict.means or means else None,
            means=means,
            grace_ends=NEVER if self._may_switch else association.grace_ends(book.radio),
            guard_ends=association.breaker.awake_until,
            listen_changes=self._actuator.listen_changes.used(now),
            measured=measured,
            belief=self.policy.belief(),
            tally=self._tally_at(now),
        )

    def _adapt(self, observation: Observation, begins: bool) -> Decision:
        if begins:
            link = self.association.link
            self.policy.interrupt(link.ssid if link else "")
        plan = self.policy.step(observation)
        if self._slow_switch:
            plan = self._slow_switch.slowed(plan, observation, self._book)
        if self._evidence.broadcasts.due < observation.now + 2 * IDLE_S:
            plan = self._evidence.with_sample(plan)
        return self._actuator.follow(plan, observation.now)

    def _hands_off(self) -> Setting | None:
        """The setting while the radio is not ours. None puts back what was found."""
        state, reported = self.verdict.state, self._reports.reported
        if state is State.SETTLING:
            # Only the switch is given back while a link settles. The owner's scripts run now, and
            # an "off" of theirs would go unseen behind ours.
            hidden = self._reports.found and not self._may_switch
            return reported._replace(power_save=True) if hidden else reported
        return None if self._restore_owed and state is not State.UNSUPPORTED else reported

    def _measure(self, observation: Observation) -> None:
        """Give the step's packets to the two checks of the radio, and to the gateway's watch."""
        book, evidence, now = self._book, self._evidence, observation.now
        link, gateway = self.association.link, self.association.gateway
        if gateway.is_not_to_blame(book):
            self.association.gateway = GatewayWatch()
            self._reconsider()
        # The checks need an adapting radio and all its frames, and `verify` sends frames of its own
        # during a trial, which the core does not see.
        if not link or self.verdict.state is not State.ADAPTING or self._wishes.trial:
            evidence.broadcasts.interrupt()
            return
        if book.met_by_frames and evidence.frames.observe(book.met_by_frames, book.radio):
            self._reconsider()
        # Whoever sets skip_dtim has chosen to lose broadcasts. On a fragile card, each sample would
        # take two of its few toggles.
        if self._wishes.config.skip_dtim or book.radio.fragile:
            evidence.broadcasts.interrupt()
        elif observation.broadcasts or now >= evidence.broadcasts.due:
            evidence.broadcasts.observe(observation, self._assumed.dtim * book.radio.beacon_s)
        if evidence.broadcasts.hears is False:
            evidence.broadcasts = BroadcastCheck(seed=now)  # the next try needs its own proof
            self.association.record_of(link).note_deafness(now)
            self._reconsider()

    def _reconsider(self, retry: bool = False) -> None:
        """Have the next step judge anew. With `retry`, it also tries what the kernel refused."""
        self._ruling_lapses_at = -NEVER
        if retry:
            self._refusal = "", -NEVER

    def _judge(self, now: float) -> None:
        """Find whose setting wins, and fit the policy and the actuator to that."""
        association, wishes, earlier = self.association, self._wishes, self.verdict
        link, (cause, retry_at) = association.link, self._refusal
        self._assumed = self._reports.radio
        frames_wanted = not wishes.frameless and (not link or bool(link.bssid))
        radio = self._evidence.applied_to(self._assumed, frames_wanted, now)
        if (radio, self._reports.reported) != (self._book.radio, self._book.setting):
            self._book.apply(radio, self._reports.reported, now)
        settled = association.read_at == NEVER
        if link and settled and self._turned_off_on is None:
            self._turned_off_on = link.ssid
        facts = Facts(
            radio=radio,
            link=link,
            settling=not settled,
            refusal=cause if now < retry_at else None,
            found_on=self._reports.found,
            off_is_inherited=bool(link and self._turned_off_on != link.ssid),
            breaker=association.breaker,
            gateway_silent=association.gateway.silent_since < NEVER,
            grace_ends=association.grace_ends(radio),
        )
        self._chosen, self.verdict, self._may_switch, lapses_at = judge(wishes, facts, now)
        self._restore_owed |= self.verdict[:3] != earlier[:3]
        others = (at for at in (retry_at, self._evidence.frames.useless_until) if at > now)
        self._ruling_lapses_at = min(lapses_at, association.read_at, *others)

        config, radio = planning_for = self._chosen.config, self._planned_radio()
        self._actuator.prepare(radio, self._may_switch)
        if config.loss != self._planning_for[0].loss:
            self.policy = self._make_policy(config, radio)
        elif planning_for != self._planning_for:
            self.policy.retune(config, radio)
        self._planning_for = planning_for

    def _planned_radio(self) -> Radio:
        """The radio with the timer that the profile gives it."""
        radio, shortest_hold_ms = self._book.radio, min(self._chosen.config.hold_times_ms)
        return radio.with_short_timer(shortest_hold_ms / 1000) if self._chosen.saves else radio

    def _schedule_checks(self, decision: Decision, observation: Observation) -> None:
        """Bring the next step forward to poll the switch, judge anew or count broadcasts."""
        now = observation.now
        if decision.step_after_packet_s == NEVER and not (observation.packets or decision.trains):
            # A quiet link is checked seldom, so its first packet must be the cue to check it again.
            decision.step_after_packet_s = 0 if decision.step_at > now + CHECK_DUE_S else NEVER
        check_at = self._checked_at + (
            IDLE_S if decision.step_after_packet_s < NEVER else CHECK_DUE_S
        )
        if now < self._rival_until and self.verdict.means is Means.SWITCH:
            check_at = now + _CHECK_FOR_RIVAL_S
        decision.step_at = min(
            decision.step_at, check_at, self._ruling_lapses_at, self._evidence.broadcasts.due
        )

    def _lets_it_doze(self) -> bool:
        return self.verdict.state in _LETTING_IT_DOZE

    def _tally_to(self, now: float) -> None:
        """Bring the tally up to now.

        Call before the link comes or goes, since only time connected counts.
        """
        self._tally = self._tally_at(now)
        self._tallied_to, self._tallied_dozed_s = now, self._book.dozed_s(now)

    def _tally_at(self, now: float) -> Tally:
        seconds = now - self._tallied_to if self.association.link else 0
        dozed_s = min(self._book.dozed_s(now) - self._tallied_dozed_s, seconds)
        tally = self._tally + Tally(seconds, seconds - max(dozed_s, 0))
        return replace(tally, waiting_s=self._book.waiting_s)
