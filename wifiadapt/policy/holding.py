"""Turn "stay awake this long after the last packet" into a setting and a wake time."""

from wifiadapt.policy.hardware import Radio
from wifiadapt.policy.types import Decision, Setting


def keep_hold(
    radio: Radio, hold_s: float, beacons: int, last_packet: float, now: float
) -> Decision:
    """Carry out a hold with the fewest toggles that the radio allows."""
    dozing = Setting(True, radio.timer_ms_for(hold_s), beacons) if radio.tunable else Setting(True)
    # Turning power save on restarts the driver's timer, which covers the end of the hold.
    switch_on_at = last_packet + hold_s - radio.timer_s
    if hold_s > radio.timer_s and now < switch_on_at:
        reason = f"staying awake for {hold_s:g} s after the last packet"
        return Decision(dozing._replace(power_save=False), reason, switch_on_at)
    if now < last_packet + hold_s and hold_s <= radio.timer_s:
        reason = f"the radio's own timer covers the hold of {hold_s:g} s"
        return Decision(dozing, reason, now + 1)
    return Decision(dozing, "dozing: the link is silent", wake_on_traffic=True)
