"""What goes into the core and what comes out. Times are seconds on the caller's clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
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


@dataclass(slots=True)
class Observation:
    """What happened on the link since the previous step."""

    now: float
    packets: Sequence[Packet] = ()  # unicast only, oldest first
    rx_bytes: int = 0  # from the counters, so with broadcasts
    broadcasts: int = 0  # how many broadcast and multicast packets were received
    overflowed: bool = False  # packets were missed, so `packets` only stands in for them
    # The core fills this in. By its delivery time, the longest that a packet may have waited at
    # the access point. Packets that met an awake radio are not in it.
    waits: dict[float, float] = field(default_factory=dict)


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


# Frames that keep a radio awake without a gap: the time of the first, the time between two, and
# how many there are. A plain tuple, since most steps make one.
Train = tuple[float, float, int]


@dataclass(slots=True)
class Decision:
    """What to do until the core is next stepped. `core.agenda` carries it out."""

    setting: Setting | None  # None: put back all that was found
    reason: str
    step_at: float = NEVER
    # A packet ends the trains, and brings the next step forward to this long after it.
    # NEVER: packets are not watched for.
    step_after_packet_s: float = NEVER
    trains: Sequence[Train] = ()  # in order, after the setting is made
    means: Means | None = None  # None while the radio is left to doze, or is not ours
