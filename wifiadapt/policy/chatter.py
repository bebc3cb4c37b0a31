"""Tell traffic from broadcast chatter where only byte counters are known."""

# A burst of mDNS and SSDP stays under this. Traffic that gets no reply, such as streamed audio,
# runs at about three times as much.
CHATTER_BYTES_PER_S = 64_000
# Counters are judged over at least this long, so that one frame in a short sample is no flood.
SHORTEST_SAMPLE_S = 0.1


def is_traffic(rx_bytes: int, tx_bytes: int, seconds: float) -> bool:
    """Whether a counter sample shows more than other hosts' broadcasts."""
    return tx_bytes > 0 or rx_bytes > CHATTER_BYTES_PER_S * max(seconds, SHORTEST_SAMPLE_S)
