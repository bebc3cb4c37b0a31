"""What it costs to keep a radio awake, in seconds of awake radio, and so which means to use."""

from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.limits import FRAMES_PER_SECOND
from wifiadapt.radio.types import Means

# The score's prices: each wake of the service, and each frame, toggle or firmware write on top.
WAKE_S = 0.005
ACTION_S = 0.005
# Where only the switch works, turning it off and on again is priced at this. That keeps its use
# well under the cap on toggles.
TOGGLE_PAIR_S = 0.3
# A frame goes this long before the timer ends: a kernel tick at 250 Hz, and a late wake.
FRAME_MARGIN_S = 0.01
# A little longer than the cap on frames needs, so that the cap is also kept in a second that
# includes both its ends.
SHORTEST_FRAME_GAP_S = 1.002 / FRAMES_PER_SECOND
# Under a shorter timer, the frames that the cap allows would leave gaps.
SHORTEST_FRAMED_TIMER_S = SHORTEST_FRAME_GAP_S + FRAME_MARGIN_S
# While we have the switch off, the kernel drops the owner's own "off" unseen. So frames are
# preferred for up to this many in a row, which is 13.5 s on a timer of 100 ms.
LONGEST_TRAIN = 150


def frames_share(timer_s: float) -> float:
    """What frames add to the price of each second awake."""
    return (WAKE_S + ACTION_S) / (max(timer_s, SHORTEST_FRAMED_TIMER_S) - FRAME_MARGIN_S)


def lasting_means(radio: Radio, may_switch: bool) -> Means:
    """The means for a long time awake, through which the service should sleep.

    It is TIMER if nothing else can keep this radio awake.
    """
    if radio.firmware_switch:
        return Means.FIRMWARE
    if may_switch:
        return Means.SWITCH
    return Means.FRAMES if radio.frames else Means.TIMER
