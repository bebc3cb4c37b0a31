"""What the core hands out to be read. Status and the report see nothing else of it."""

from typing import NamedTuple

from wifiadapt.core.precedence import Chosen, Verdict, Wishes
from wifiadapt.core.tally import Tally
from wifiadapt.measure.findings import Measured
from wifiadapt.policy.types import Belief
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import Link, Means, Setting


class Snapshot(NamedTuple):
    now: float
    link: Link | None
    wishes: Wishes
    chosen: Chosen
    verdict: Verdict
    reason: str  # for what it is doing at this moment
    radio: Radio  # with the driver's own timer
    reported: Setting
    found_on: bool  # the last state of the switch that someone else chose
    wanted: Setting | None  # None while the radio is not ours to set
    means: Means | None  # what keeps it awake, or would while it dozes
    grace_ends: float  # NEVER if the switch is ours to use
    guard_ends: float
    listen_changes: int  # in the last minute
    measured: Measured
    belief: Belief
    tally: Tally  # a copy, since the start
