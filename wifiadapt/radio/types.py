"""What goes into the core and what comes out. Times are seconds on the caller's clock."""

import math
from collections.abc import Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple, Protocol

from wifiadapt.radio.hardware import Radio

NEVER = math.inf

# Delivery time, whether it came in, and its size in bytes. A plain tuple, since there are millions.
Packet = tuple[float, bool, int]
Interval = tuple[float, float]


class Link(NamedTuple):
    """An association. What the kernel does not know is 0 or empty."""

    ssid: str
    bssid: bytes
    beacon_s: float
    dtim: int
    joining: bool = False  # the keys are not agreed yet


class Ending(Enum):
    """How a link ended."""

    LEFT = auto()  # on purpose
    DROPPED = auto()
    UNEXPLAINED = auto()  # a roam and a restart of the firmware give the same reason


class Observation(NamedTuple):
    """What happened on the link since the previous wake."""

    now: float
    packets: Sequence[Packet] = ()  # unicast only, oldest first
    rx_bytes: int = 0  # from the counters, so with broadcast
    frames: int = 0  # from the counters, with broadcast; the service counts no sent ones
    overflowed: bool = False  # packets were missed, so a gap among them may be no silence
    group_frames: int = 0  # received: the counters' frames less the traffic socket's


class Setting(NamedTuple):
    """A state of the radio. None is a value that is left to the driver, or not known."""

    power_save: bool  # the switch: the kernel's record
    timer_ms: int | None = None  # time awake after each packet
    listen_beacons: int | None = None  # while dozing, listen to one beacon in this many
    firmware_awake: bool = False  # the firmware was told not to doze, whatever the switch says

    @property
    def dozes(self) -> bool:
        return self.power_save and not self.firmware_awake


class Reports(Protocol):
    """What the kernel last said of a radio. The core reads these, and keeps no copy."""

    @property
    def radio(self) -> Radio: ...

    @property
    def reported(self) -> Setting: ...

    @property
    def found(self) -> bool:
        """The last state of the switch that someone else chose."""


class Means(StrEnum):
    """What keeps a radio awake."""

    TIMER = "timer"
    FRAMES = "frames"
    FIRMWARE = "firmware"
    SWITCH = "switch"


class Decision(NamedTuple):
    """What to do now, and when to ask again."""

    setting: Setting | None  # None: put back all that was found
    reason: str
    wake_at: float = NEVER
    wake_on_traffic: bool = False
    frame: bool = False  # send one, after the setting is made
    means: Means | None = None  # None while the radio is left to doze, or is not ours
