"""Notice a link that stays associated while nothing comes back, by its gateway's silence."""

from wifiadapt.core.logbook import Logbook
from wifiadapt.radio.types import NEVER

# The kernel gives up on a neighbour after three probes, a second apart.
_PROBING_S = 3.0
# Those probes and a program's retries keep the radio awake, so its last doze can be this long ago.
_BLAME_DOZING_S = 60.0
# A gateway that answers within this long of our waking the radio was probably cured by that.
# It leaves room for a program to send again, since only that makes the kernel ask.
_CURE_S = 30.0


class GatewayWatch:
    """Follows the gateways of one link. `silent_since` is NEVER unless the radio must not doze."""

    def __init__(self) -> None:
        self.silent_since = NEVER
        self._answering: set[bytes] = set()  # a gateway that never answered shows nothing
        self._silent = b""

    def answered(self, address: bytes, now: float) -> bool:
        """Returns whether waking the radio has cured the link."""
        self._answering.add(address)
        if address != self._silent:
            return False
        cured = 0 <= now - self.silent_since <= _CURE_S
        self.silent_since, self._silent = NEVER, b""
        return cured

    def failed(self, address: bytes, book: Logbook, ours: bool, framed: bool, now: float) -> None:
        """The kernel has given up on a gateway.

        `ours`: we have been letting the radio doze. `framed`: only frames keep it awake, so it is
        still in power save, and a radio that has hung there is not cured.
        """
        dozed = book.dozed_within(_BLAME_DOZING_S, now)
        suspect = framed or (ours and dozed)
        if address in self._answering and suspect and now - book.last_inbound > _PROBING_S:
            self.silent_since, self._silent = now, address
            self._answering.discard(address)

    def is_not_to_blame(self, book: Logbook) -> bool:
        """Whether packets come in long after the radio woke, so that only the gateway is down."""
        return book.last_inbound > self.silent_since + _CURE_S
