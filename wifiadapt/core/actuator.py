"""Carry out a plan: by the radio's timer, by frames, by its firmware or by the switch."""

from collections.abc import Callable
from functools import lru_cache, partial

from wifiadapt.core.flow import Flow
from wifiadapt.policy.types import Plan
from wifiadapt.radio.awake import Wakefulness
from wifiadapt.radio.hardware import LONGEST_TIMER_S, USUAL_TIMER_S, Radio
from wifiadapt.radio.limits import (
    FRAMES_PER_SECOND,
    SILENT_AFTER_S,
    TOGGLES_PER_MINUTE,
    TUNINGS_PER_MINUTE,
    Cap,
)
from wifiadapt.radio.prices import FRAME_MARGIN_S, cheapest_means
from wifiadapt.radio.types import NEVER, Decision, Means, Observation, Setting

# An interval may end this much early, rather than take another frame or write.
_SLACK_S = 0.035
# A frame may go this much early, rather than take a wake of its own.
_EARLY_FRAME_S = 0.035
# Within a long burst the service looks this often, so a hold may start with a gap of one timer.
_LATEST_FRAME_S = 0.2
# Packets need no watching before a wake that is this near, if the radio is awake until then.
_SOON_S = 0.35
# The look at a burst may be this late, to share the wake for a window or a glance.
_LATE_LOOK_S = 0.12
# Under a long timer, a burst may call for a shorter one. It is looked at this often.
_LOOK_S = 0.7
# A shorter hold takes two frames at most, which cost no more than writing the timer and back.
_SHORTEST_TUNED_HOLD_S = 0.25
_OUTRIGHT = (Means.SWITCH, Means.FIRMWARE)


class Actuator:
    """Deciding changes nothing here. What was really done comes back through the `note` methods."""

    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        self.awake = Wakefulness(radio, setting, now)
        self.flow = Flow()
        self.tunings = Cap(TUNINGS_PER_MINUTE, 60)
        self._toggles = Cap(TOGGLES_PER_MINUTE, 60)
        self._frames = Cap(FRAMES_PER_SECOND, 1)
        self._heard = False  # the latest observation had packets
        self._cheapest_means = _means_for(radio)

    def observe(self, observation: Observation) -> None:
        stir = self.awake.stir
        for time, _, _ in observation.packets:
            stir(time)
        self._heard = bool(observation.packets)
        self.flow.observe(observation)

    def note_setting(self, radio: Radio, setting: Setting, now: float, ours: bool) -> None:
        before = self.awake.setting
        if ours and setting.dozes != before.dozes:
            self._toggles.spend(now)
        elif ours and setting != before:
            self.tunings.spend(now)
        if radio is not self.awake.radio:
            self._cheapest_means = _means_for(radio)
        self.awake.apply(radio, setting, now)

    def note_frame(self, now: float) -> None:
        self._frames.spend(now)
        self.awake.stir(now)

    def follow(self, plan: Plan, now: float, may_switch: bool) -> Decision:
        """Carry out a policy's plan, within the caps."""
        radio, flow = self.awake.radio, self.flow
        # Under a long timer the service can sleep through traffic anyway.
        if flow.sustained and radio.frames and radio.longest_timer_s < LONGEST_TIMER_S:
            lasting = self._cheapest_means(NEVER, may_switch)
            if lasting in _OUTRIGHT:
                wake_at = now + flow.sustained_look_s(now)
                return self.outright(lasting, "traffic is sustained", wake_at)

        length_s = plan.hold_s
        ends = flow.last_packet + length_s if length_s < NEVER else NEVER
        for start, end in plan.windows:
            if start > now or ends > now:
                break
            if end > max(now, flow.last_packet + radio.timer_s_at(self.awake.setting.timer_ms)):
                # A window starts with no packet, so the timer alone cannot keep it.
                length_s, ends = radio.longest_timer_s + round(end - start + 0.005, 2), end
        means = self._cheapest_means(length_s, may_switch) if now < ends else None
        if means in _OUTRIGHT:
            wake_at = min(max(ends, now + self._heard * flow.burst_look_s), plan.ask_at)
            return self.outright(means, plan.reason, wake_at, plan.heeds_packets)

        before = self.awake.setting
        # Dozing needs a second toggle to wake with. Waking is never refused.
        owed = not (before.power_save or may_switch)  # the switch, to its owner
        if not (before.dozes or owed) and (free_at := self._toggles.free_at(2)) > now:
            reason = f"no change for now: the cap is {TOGGLES_PER_MINUTE} toggles a minute"
            return self.outright(_OUTRIGHT[before.power_save], reason, free_at)
        hold_ends = flow.last_packet + min(plan.hold_s, SILENT_AFTER_S)
        return self._by_timer_and_frames(plan, now, hold_ends, means)

    def stay_awake(self, reason: str, now: float, means: Means) -> Decision:
        """Carry out a command or a guard."""
        if means in _OUTRIGHT:
            return self.outright(means, reason, NEVER)
        return self._by_timer_and_frames(Plan(reason, NEVER), now, NEVER, means)

    def outright(self, means: Means, reason: str, wake_at: float, watch: bool = False) -> Decision:
        before, by_firmware = self.awake.setting, means is Means.FIRMWARE
        setting = Setting(by_firmware, before.timer_ms, before.listen_beacons, by_firmware)
        # Turning power save off sends nothing, so the access point would go on buffering.
        return Decision(setting, reason, wake_at, watch and not self._heard, before.dozes, means)

    def _by_timer_and_frames(
        self, plan: Plan, now: float, hold_ends: float, means: Means | None
    ) -> Decision:
        awake, flow, radio = self.awake, self.flow, self.awake.radio
        setting, wake_at = self._tuned(plan, now, hold_ends)
        timer_s = radio.timer_s_at(setting.timer_ms)
        # Only mac80211 is known to start its timer again at a toggle, so that is not counted on.
        stirred_at = awake.stirred_at if awake.setting.dozes else flow.last_packet
        dozes_at = awake.dozes_at if awake.dozing(now) else stirred_at + timer_s
        flowing = self._heard and flow.goes_on(now, timer_s)

        frame = False
        if radio.frames:
            frame_at = _frame_at(plan, now, hold_ends, dozes_at, timer_s)
            due = frame_at <= now + _EARLY_FRAME_S * (frame_at < dozes_at)
            frame = due and self._frames.free_at() <= now
            if frame:
                dozes_at = now + timer_s
                frame_at = _frame_at(plan, now, hold_ends, dozes_at, timer_s)
            if frame or frame_at < dozes_at:
                means = Means.FRAMES
            if flowing:
                frame_at = max(frame_at, now + min(flow.burst_look_s, _LATEST_FRAME_S))
            wake_at = min(wake_at, plan.ask_at, max(frame_at, self._frames.free_at(1 + frame)))
        else:
            # The next window takes the switch.
            starts = [start for start, _ in plan.windows if start > now]
            wake_at = min(wake_at, plan.ask_at, *starts)

        watch = plan.heeds_packets or plan.hold_s > timer_s
        if wake_at <= min(dozes_at + self._heard * _LATE_LOOK_S, now + _SOON_S):
            watch = False
        elif flowing and watch:
            # More is likely to follow, and a wake for each packet would cost too much.
            look_at = max(dozes_at, flow.last_packet + USUAL_TIMER_S) - FRAME_MARGIN_S
            if radio.tunable and plan.heeds_packets:
                look_at = min(look_at, now + _LOOK_S)
            watch, wake_at = False, min(wake_at, max(look_at, now + flow.burst_look_s))
        return Decision(setting, plan.reason, wake_at, watch, frame, means)

    def _tuned(self, plan: Plan, now: float, hold_ends: float) -> tuple[Setting, float]:
        """The setting under which to doze, and when to think again."""
        radio, before = self.awake.radio, self.awake.setting
        untuned = before if before.dozes else Setting(True, before.timer_ms, before.listen_beacons)
        if not radio.tunable:
            return untuned, NEVER
        timer_s = radio.timer_s_at(before.timer_ms)
        wanted_s, again_at = plan.hold_s or radio.timer_s, NEVER
        if plan.heeds_packets and radio.frames:
            wanted_s, again_at = self._timer_for(plan, timer_s, now, hold_ends)
        wanted = Setting(True, radio.timer_ms_for(wanted_s), plan.listen_beacons or radio.dtim)
        if wanted == untuned:
            return untuned, again_at
        # The last write under the cap is kept for a short timer, which frames can stretch.
        # Without frames it is kept for a long one.
        shorter = wanted_s < timer_s
        free_at = self.tunings.free_at(1 if shorter == radio.frames else 2)
        return (wanted, again_at) if free_at <= now else (untuned, free_at if shorter else again_at)

    def _timer_for(
        self, plan: Plan, timer_s: float, now: float, hold_ends: float
    ) -> tuple[float, float]:
        """For a hold that the next packet may change, so a write is put off while it can be."""
        if now >= hold_ends - FRAME_MARGIN_S:
            # This ends the hold. Frames for what follows could not keep up with a shorter timer.
            framed = plan.windows or plan.glances
            return USUAL_TIMER_S if framed else min(plan.hold_s, USUAL_TIMER_S), NEVER
        needed_s = hold_ends - self.awake.stirred_at
        if timer_s > needed_s + _SLACK_S:
            return timer_s, hold_ends
        # A burst's first packet says little, and the next look comes before the timer ends.
        early = not self.flow.burst_s and now - self.flow.last_packet < timer_s / 2
        brief = plan.hold_s < _SHORTEST_TUNED_HOLD_S and self.flow.burst_s < _LOOK_S
        if timer_s > needed_s - _SLACK_S or (timer_s >= USUAL_TIMER_S and (early or brief)):
            return timer_s, NEVER
        return needed_s, NEVER


def _means_for(radio: Radio) -> Callable[[float, bool], Means]:
    """One cache for each radio, since most wakes ask and a radio is slow to hash."""
    return lru_cache(maxsize=256)(partial(cheapest_means, radio))


def _frame_at(plan: Plan, now: float, hold_ends: float, dozes_at: float, timer_s: float) -> float:
    """When the plan next needs a frame."""
    covered_to = max(dozes_at, now) + _SLACK_S
    if hold_ends > covered_to:
        return dozes_at - FRAME_MARGIN_S
    frame_at = NEVER
    for start, end in plan.windows:
        if end > covered_to:
            frame_at = max(start, dozes_at - FRAME_MARGIN_S)
            break
    for start, end in plan.glances:
        # A glance fetches what came before it, so the dozing half comes first.
        due = max(start, dozes_at) + timer_s
        if due < end and now < end:
            return min(frame_at, due)
    return frame_at
