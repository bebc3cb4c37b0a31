"""What it costs to keep a radio awake, in seconds of awake radio, and so which means to use."""

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.limits import FRAMES_PER_SECOND
from wifiadapt.radio.types import Means

# The score's prices: each wake of the service, and each frame, toggle or firmware write on top.
WAKE_S = 0.005
ACTION_S = 0.005
# A frame goes this long before the timer ends: a kernel tick at 250 Hz, and a late wake.
FRAME_MARGIN_S = 0.01
# Under a shorter timer, the frames that the cap allows would leave gaps.
SHORTEST_FRAMED_TIMER_S = 1 / FRAMES_PER_SECOND + FRAME_MARGIN_S
# While we have the switch off, the kernel drops the owner's own "off" unseen. At this price no hold
# of up to 13 s takes it where frames work.
BLINDNESS_S = 1.5
# Where only the switch works: this keeps its use well under the cap.
WEAR_S = 0.3


def frames_share(timer_s: float) -> float:
    """What frames add to the price of each second awake."""
    return (WAKE_S + ACTION_S) / (max(timer_s, SHORTEST_FRAMED_TIMER_S) - FRAME_MARGIN_S)


def upkeep_s(radio: Radio, means: Means, awake_s: float) -> float:
    """The price of one interval awake, beyond the time itself."""
    timer_s = radio.longest_timer_s
    if means is Means.TIMER or awake_s <= timer_s:
        return 0
    if means is Means.FRAMES:
        return frames_share(timer_s) * (awake_s - timer_s)
    # Off, a frame to tell the access point, and a wake to go on again.
    toggles_s = 3 * ACTION_S + WAKE_S
    if means is Means.FIRMWARE:
        return toggles_s + WEAR_S
    return toggles_s + (BLINDNESS_S if radio.frames else WEAR_S)


def cheapest_means(radio: Radio, awake_s: float, may_switch: bool = True) -> Means:
    """For one interval awake. The timer, if it is long enough or there is nothing else."""
    usable = {Means.FRAMES: radio.frames, Means.FIRMWARE: radio.firmware_hold}
    usable[Means.SWITCH] = may_switch
    return min(
        (means for means in usable if usable[means] and awake_s > radio.longest_timer_s),
        key=lambda means: upkeep_s(radio, means, awake_s),
        default=Means.TIMER,
    )
