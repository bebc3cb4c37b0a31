"""The default policy's fitted constants. `tests/bench/tuning.py` cross-validates them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fitted:
    # The relative doubt about a silence's length: a hold that just covered it may miss the next.
    blur: float = 0.25
    # Before any evidence, an inbound packet ends a silence of t seconds at this rate over t.
    # It depends on who began the burst: whoever has just called is likely to call again.
    hazard_after_outbound: float = 0.08
    hazard_after_inbound: float = 0.25
    # A context's own silences count for as much as its parent's once there are this many.
    shrink_rounds: float = 6
    # The forecasters' part of the prior weight. The holds share the rest.
    forecasters_share: float = 0.65
    # What one wait costs an expert in the learner, whatever γ is.
    nats_per_wait: float = 3.0
    # An appointment opens this many mean deviations early, and stays open as long after.
    window_spreads: float = 3.5
    # Of many appointments, some look good by luck. So each must promise this times its price.
    window_margin: float = 1.3
    # Under the profile steady a wait counts for this much more. Its owner asks for a quick link
    # rather than for watts, and beside a timer of 2 s the extra time awake is small.
    steady_wait_factor: float = 1.75
