"""Carry out a plan: by the radio's timer, by frames, by its firmware or by the switch."""

from wifiadapt.policy.awake import ROUNDING_S, Wakefulness
from wifiadapt.policy.flow import Flow
from wifiadapt.policy.hardware import LONGEST_TIMER_S, USUAL_TIMER_S, Radio
from wifiadapt.policy.limits import FRAMES_PER_SECOND, TOGGLES_PER_MINUTE, TUNINGS_PER_MINUTE, Cap
from wifiadapt.policy.prices import FRAME_MARGIN_S, cheapest_means
from wifiadapt.policy.types import NEVER, Decision, Means, Observation, Plan, Setting

# Adapting sends no frames on a link that has been silent for longer than the longest hold.
SILENT_AFTER_S = 60.0
_OUTRIGHT = (Means.SWITCH, Means.FIRMWARE)


class Keeper:
    """Deciding changes nothing here. What was really done comes back through the `note` methods."""

    def __init__(self, radio: Radio, setting: Setting, now: float) -> None:
        self.awake = Wakefulness(radio, setting, now)
        self.flow = Flow()
        self.tunings = Cap(TUNINGS_PER_MINUTE, 60)
        self._toggles = Cap(TOGGLES_PER_MINUTE, 60)
        self._frames = Cap(FRAMES_PER_SECOND, 1)
        self._heard = False  # the latest observation had packets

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
        self.awake.apply(radio, setting, now)

    def note_frame(self, now: float) -> None:
        self._frames.spend(now)
        self.awake.stir(now)

    def follow(self, plan: Plan, now: float, may_switch: bool) -> Decision:
        """Carry out a policy's plan, within the caps."""
        radio, flow = self.awake.radio, self.flow
        # Under a long timer the service can sleep through traffic anyway.
        if flow.sustained and radio.frames and radio.longest_timer_s < LONGEST_TIMER_S:
            means = cheapest_means(radio, NEVER, may_switch)
            if means in _OUTRIGHT:
                return self.outright(means, "traffic is sustained", now + flow.look_s(now))

        length_s = plan.hold_s
        ends = flow.last_packet + length_s if length_s < NEVER else NEVER
        for start, end in plan.windows:
            if start <= now < end and ends <= now:
                # A window starts with no packet, so the timer alone cannot keep it.
                length_s, ends = radio.longest_timer_s + round(end - start + 0.005, 2), end
        means = cheapest_means(radio, length_s, may_switch) if now < ends else None
        if means in _OUTRIGHT:
            return self.outright(means, plan.reason, min(ends, plan.ask_at), plan.look_s < NEVER)

        before = self.awake.setting
        # Dozing needs a second toggle to wake with. Waking is never refused.
        if not before.dozes and (free_at := self._toggles.free_at(2)) > now:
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
        awake = self.awake
        setting, wake_at = self._tuned(plan, now, in_window=means is not None and now >= hold_ends)
        timer_s = awake.radio.timer_s_at(setting.timer_ms)
        # Only mac80211 is known to start its timer again at a toggle, so that is not counted on.
        stirred_at = awake.stirred_at if awake.setting.dozes else self.flow.last_packet
        dozes_at = awake.dozes_at if awake.dozing(now) else stirred_at + timer_s

        frame_at = self._frame_at(plan, now, hold_ends, dozes_at, timer_s)
        frame = frame_at <= now and awake.radio.frames
        if frame:
            dozes_at = now + timer_s
            frame_at = self._frame_at(plan, now, hold_ends, dozes_at, timer_s, framed=True)
            frame_at = max(frame_at, self._frames.free_at(2))
        elif not awake.radio.frames:
            # The next window takes the switch.
            frame_at = next((start for start, _ in plan.windows if start > now), NEVER)
        wake_at = min(wake_at, frame_at, plan.ask_at)

        watch = plan.look_s < NEVER or plan.hold_s > timer_s
        if frame or (frame_at < dozes_at and awake.radio.frames):
            means = Means.FRAMES
        if frame_at <= dozes_at:
            watch = False  # the wake for that frame is soon enough
        elif self._heard and now < dozes_at - FRAME_MARGIN_S:
            # More is likely to follow, and a wake for each packet would cost too much.
            watch = False
            wake_at = min(wake_at, max(now + plan.look_s, dozes_at - FRAME_MARGIN_S))
        return Decision(setting, plan.reason, wake_at, watch, frame, means)

    def _frame_at(
        self,
        plan: Plan,
        now: float,
        hold_ends: float,
        dozes_at: float,
        timer_s: float,
        framed: bool = False,
    ) -> float:
        """When the plan next needs a frame."""
        covered_to = max(dozes_at, now) + ROUNDING_S
        for start, end in ((now, hold_ends), *plan.windows):
            if end > covered_to:
                due = dozes_at - FRAME_MARGIN_S
                # The last of several frames is timed to end with the interval.
                if framed or self.awake.stirred_at > self.flow.last_packet:
                    due = min(due, end - timer_s)
                return max(start, due, self._frames.free_at())
        return NEVER

    def _tuned(self, plan: Plan, now: float, in_window: bool) -> tuple[Setting, float]:
        """The setting under which to doze, and when to try again if the cap holds it back."""
        radio, before = self.awake.radio, self.awake.setting
        untuned = before if before.dozes else Setting(True, before.timer_ms, before.listen_beacons)
        if not radio.tunable:
            return untuned, NEVER
        # Frames could not keep up with a shorter timer.
        timer_s = max(plan.hold_s or radio.timer_s, USUAL_TIMER_S if in_window else 0)
        wanted = Setting(True, radio.timer_ms_for(timer_s), plan.listen_beacons or radio.dtim)
        if wanted == untuned:
            return wanted, NEVER
        # A longer timer needs a second write to shorten it with. Frames stand in until then.
        longer = timer_s > radio.timer_s_at(before.timer_ms)
        free_at = self.tunings.free_at(1 + longer)
        return (wanted, NEVER) if free_at <= now else (untuned, NEVER if longer else free_at)
