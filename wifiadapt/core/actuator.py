"""Carry out a plan: by the radio's timer, by frames, by its firmware or by the switch."""

import math

from wifiadapt.core.logbook import BURST_GAP_S, Logbook
from wifiadapt.policy.types import Plan
from wifiadapt.radio import limits
from wifiadapt.radio.hardware import USUAL_TIMER_S, Radio
from wifiadapt.radio.limits import Cap
from wifiadapt.radio.prices import (
    FRAME_MARGIN_S,
    LONGEST_TRAIN,
    SHORTEST_FRAME_GAP_S,
    lasting_means,
)
from wifiadapt.radio.types import NEVER, Decision, Means, Setting, Train

# A hold or a window may end this much early, rather than take another frame.
_SLACK_S = 0.035
# A frame may go this much early, rather than take a wake of its own.
_EARLY_FRAME_S = 0.035
# The core is stepped at least this often, so frames are planned no further ahead.
_HORIZON_S = 30.0
# A burst is taken to be still under way while its last packet is younger than this.
_FLOWING_S = 0.03
# A burst that has lasted this long is a stream, and is taken to go on until a gap ends it.
STREAM_S = 1.0
# A stream is unlikely to end within _STREAM_SHARE of its length so far, so the next step is put off
# for that long, but at most for _RAREST_STEP_S. Where a hold is to follow the stream the limit is
# shorter, since the hold's frames begin only at that step, and the radio may doze before it.
_STREAM_SHARE, _RAREST_STEP_S, _RAREST_STEP_BEFORE_HOLD_S = 0.1, 2.0, 0.2


class Actuator:
    """Turns a plan, or an order to stay awake, into a `Decision`.

    Deciding changes no state, since the kernel may refuse. A change counts against the caps only
    once it comes back through `note_setting`.
    """

    def __init__(self, book: Logbook) -> None:
        self._book = book
        self.last_frame = -NEVER
        self.listen_changes = Cap(limits.LISTEN_CHANGES_PER_MINUTE, 60)
        self._toggles = Cap(limits.TOGGLES_PER_MINUTE, 60)
        if book.radio.fragile:
            self._toggles = Cap(limits.FRAGILE_TOGGLES, limits.FRAGILE_PERIOD_S)
        self.prepare(book.radio, may_switch=False)

    def prepare(self, radio: Radio, may_switch: bool) -> None:
        """Take the radio with the timer that it is to have, and whether we may use its switch."""
        self._radio, self._may_switch = radio, may_switch
        self._timer_ms = round(radio.timer_s * 1000)
        self._frame_gap_s = radio.timer_s - FRAME_MARGIN_S
        self._lasting_means = lasting_means(radio, may_switch)
        # A hold or window up to this long is carried out by frames. A longer one takes the lasting
        # means, the firmware or the switch, if there is one.
        self._longest_framed_s = LONGEST_TRAIN * self._frame_gap_s * radio.frames
        if self._lasting_means in (Means.FRAMES, Means.TIMER):
            self._longest_framed_s = NEVER

    def note_setting(self, setting: Setting, now: float) -> None:
        """Count a change of ours against the caps. Call before the logbook hears of it."""
        before = self._book.setting
        if setting.dozes != before.dozes:
            self._toggles.spend(now)
        elif setting.listen_beacons != before.listen_beacons:
            self.listen_changes.spend(now)

    def follow(self, plan: Plan, now: float) -> Decision:
        """Carry out a policy's plan, within the caps."""
        book, timer_s = self._book, self._radio.timer_s
        last, dozes = book.last_packet, book.setting.dozes
        # Only mac80211 is known to start its timer again at a toggle, so that is not counted on.
        awake_until = (book.stirred_at if dozes else last) + timer_s
        step_at = plan.ask_at
        trains: list[Train] = []
        hold = (last, last + plan.hold_s) if plan.hold_s < NEVER else (now, NEVER)
        for start, end in (hold, *plan.windows):
            if end <= now or end <= awake_until + _SLACK_S:
                continue
            if end - start > self._longest_framed_s:
                if start <= now:
                    return self._outright(self._lasting_means, plan.reason, now, min(end, step_at))
                step_at = min(step_at, start)
                break
            if self._radio.frames and start < now + _HORIZON_S:
                first, gap_s, count = train = self._train(start, end, awake_until, now)
                trains.append(train)
                awake_until = first + (count - 1) * gap_s + timer_s

        # To let the radio doze takes one toggle now and another to wake it, so it is refused unless
        # the cap has room for two. But the switch always goes back on if its owner is due to have
        # it.
        owed = not (book.setting.power_save or self._may_switch)
        if not (dozes or owed) and (free_at := self._toggles.free_at(2)) > now:
            means = Means.FIRMWARE if book.setting.power_save else Means.SWITCH
            return self._outright(means, "no change for now: the cap on toggles", now, free_at)

        means_now = Means.FRAMES if trains else None if now > awake_until else Means.TIMER
        setting = self._dozing_setting(plan, now)
        decision = Decision(setting, plan.reason, step_at, NEVER, trains, means_now)
        if plan.heeds_packets or plan.hold_s > timer_s:
            self._watch_for_packets(decision, now)
        return decision

    def stay_awake(self, reason: str, now: float, means: Means) -> Decision:
        """Carry out a command or a guard."""
        if means is not Means.FRAMES:
            return self._outright(means, reason, now, NEVER)
        book, setting = self._book, self._dozing_setting(Plan(reason), now)
        # Go by real packets and frames, and not by the logbook's `stirred_at`: a new logbook only
        # supposes that the radio is awake.
        stirred_at = max(book.last_packet, self.last_frame)
        awake_until = stirred_at + book.timer_s if book.setting.dozes else now
        train = self._train(now, NEVER, awake_until, now)
        return Decision(setting, reason, trains=[train], means=means)

    def _outright(self, means: Means, reason: str, now: float, step_at: float) -> Decision:
        """Forbid dozing, by the switch or by the firmware."""
        before, by_firmware = self._book.setting, means is Means.FIRMWARE
        setting = Setting(by_firmware, before.timer_ms, before.listen_beacons, by_firmware)
        # Turning power save off sends nothing, so without a frame the access point would go on
        # buffering.
        trains = [(now, NEVER, 1)] if before.dozes else []
        return Decision(setting, reason, step_at, trains=trains, means=means)

    def _train(self, start: float, end: float, awake_until: float, now: float) -> Train:
        """The frames that keep the radio awake from `start` to `end`."""
        first = awake_until - FRAME_MARGIN_S
        if start > first or first < now + _EARLY_FRAME_S:
            first = max(start, now, self.last_frame + SHORTEST_FRAME_GAP_S)
        uncovered_s = min(end, now + _HORIZON_S) - _SLACK_S - first - self._radio.timer_s
        return first, self._frame_gap_s, max(math.ceil(uncovered_s / self._frame_gap_s), 0) + 1

    def _watch_for_packets(self, decision: Decision, now: float) -> None:
        """Have the core stepped after each burst, in time to keep the radio awake if need be."""
        last = self._book.last_packet
        # The step after a packet comes two margins before the timer ends, since the service wakes
        # twice and may be late each time: at the packet, and then for the step.
        after_packet_s = max(self._frame_gap_s - FRAME_MARGIN_S, FRAME_MARGIN_S)
        burst_s = last - self._book.burst_from
        if now - last > (BURST_GAP_S if burst_s >= STREAM_S else _FLOWING_S):
            decision.step_after_packet_s = after_packet_s
            return
        # More packets are likely, and will keep the radio awake. Waking for each would cost more
        # than sleeping until the timer is about to end.
        hold_follows = decision.trains and decision.trains[0][0] < last + self._radio.timer_s
        rarest_s = _RAREST_STEP_BEFORE_HOLD_S if hold_follows else _RAREST_STEP_S
        in_stream_at = now + min(burst_s * _STREAM_SHARE, rarest_s)
        step_at = max(last + max(self._frame_gap_s, USUAL_TIMER_S / 2), in_stream_at)
        if decision.trains and not hold_follows:
            step_at = min(step_at, max(decision.trains[0][0], now + FRAME_MARGIN_S))
        decision.step_at, decision.trains = min(decision.step_at, step_at), ()

    def _dozing_setting(self, plan: Plan, now: float) -> Setting:
        """The setting under which the radio may doze."""
        before, radio = self._book.setting, self._radio
        if not radio.tunable:
            return before if before.dozes else Setting(True, before.timer_ms, before.listen_beacons)
        beacons = plan.listen_beacons or radio.dtim
        if before.listen_beacons and self.listen_changes.free_at() > now:
            beacons = before.listen_beacons
        return Setting(True, self._timer_ms, beacons)
