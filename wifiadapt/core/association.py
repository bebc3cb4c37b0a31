"""The life of a station's link: settling, the owner's grace, and what its loss is blamed on."""

from wifiadapt.core.breaker import Breaker, LostLink
from wifiadapt.core.gateway import GatewayWatch
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.types import NEVER, Ending, Link

# A new link is left alone for this long. Some firmware fails when it is written to just after it
# has associated, and the DTIM period is reported late.
SETTLE_S = 3.0
# A link that still seems to be agreeing its keys after this long counts as settled, since a wrong
# key is refused within 10 s.
LONGEST_JOIN_S = 30.0
# Scripts that turn power save off run at boot, connection, resume or a change of power source.
# The switch is left to them for this long after each, or for the shorter time where the radio can
# be kept awake by nothing else.
GRACE_S, SHORT_GRACE_S = 300.0, 45.0
# A link that ends this soon after a resume is no drop: the kernel reports one that was lost in a
# suspend only afterwards.
_RESUME_S = 10.0


class Association:
    """One station's present link and its last.

    `breakers` is by network name, and is shared with whoever saves it.
    """

    def __init__(self, breakers: dict[str, Breaker], now: float) -> None:
        self._breakers = breakers
        self.link: Link | None = None
        self.gateway = GatewayWatch()
        self.read_at = NEVER  # when to read the link again; until then it is settling
        self.grace_from = self._began_at = now
        self._resumed_at = -NEVER
        self._lost: LostLink | None = None

    @property
    def breaker(self) -> Breaker:
        """The present network's record, to be read."""
        return (self._breakers.get(self.link.ssid) if self.link else None) or Breaker()

    def record_of(self, link: Link) -> Breaker:
        """A network's record, to be added to."""
        return self._breakers.setdefault(link.ssid, Breaker())

    def grace_ends(self, radio: Radio) -> float:
        has_other_means = radio.frames or radio.firmware_switch
        return self.grace_from + (GRACE_S if has_other_means else SHORT_GRACE_S)

    def read_soon(self, now: float) -> None:
        """Have the link read at once, unless it is still settling."""
        if self.read_at == NEVER:
            self.read_at = now

    def resume(self, now: float) -> None:
        self._resumed_at, self._lost = now, None

    def begin(self, link: Link | None, now: float) -> Ending | None:
        """A link is new, or may be. Returns how the last one ended, if this is its return."""
        self.link, self.read_at, self.gateway = link, now + SETTLE_S, GatewayWatch()
        self.grace_from = self._began_at = now
        lost, self._lost = self._lost, None
        if not (lost and link and lost.rejoined(link, now)):
            return None
        if lost.dozed:
            if lost.ending is Ending.UNEXPLAINED:
                self.record_of(link).note_drop(now)
            self.record_of(link).note_rejoin(now)
        return lost.ending

    def settle(self, link: Link | None, now: float) -> None:
        """Take the link as it was read at `read_at`."""
        unfinished = link and link.joining and now - self._began_at < LONGEST_JOIN_S
        self.link, self.read_at = link, now + SETTLE_S if unfinished else NEVER

    def end(self, ending: Ending, dozed: bool, now: float) -> bool:
        """Returns whether the link dropped. A join that fails was never a link."""
        link, settled = self.link, self.read_at == NEVER
        if self.gateway.silent_since < NEVER:
            # A watchdog has reconnected, or the user has, because the link had gone deaf.
            ending, dozed = Ending.DROPPED, True
        self.link, self.read_at, self.gateway = None, NEVER, GatewayWatch()
        if not (link and settled) or ending is Ending.LEFT or now - self._resumed_at < _RESUME_S:
            return False
        self._lost = LostLink(link, ending, now, dozed)
        if dozed and ending is Ending.DROPPED:
            self.record_of(link).note_drop(now)
        return ending is Ending.DROPPED
