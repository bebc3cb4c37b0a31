"""What is no traffic, live and in replay: our own frames, and chatter in byte counters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Our keep-awake frames have an ethertype that IEEE 802 sets aside for local experiments.
FRAME_ETHERTYPE = 0x88B5
# Reception with nothing sent counts as chatter up to this rate. A flurry of mDNS and SSDP stays
# under it, and traffic that gets no reply, such as streamed audio, runs at about three times as
# much.
CHATTER_BYTES_PER_S = 64_000
# Counters are judged over at least this long, so that one packet in a short sample is no flood.
SHORTEST_SAMPLE_S = 0.1


@overload
def is_traffic(rx_bytes: int, tx_bytes: int, seconds: float) -> bool: ...
@overload
def is_traffic(
    rx_bytes: NDArray[np.int64], tx_bytes: NDArray[np.int64], seconds: NDArray[np.float64]
) -> NDArray[np.bool_]: ...
def is_traffic(rx_bytes: Any, tx_bytes: Any, seconds: Any) -> Any:
    """Whether a counter sample, or each of an array of them, shows more than broadcasts."""
    chatter_s = rx_bytes / CHATTER_BYTES_PER_S
    return (tx_bytes > 0) | ((chatter_s > seconds) & (chatter_s > SHORTEST_SAMPLE_S))
