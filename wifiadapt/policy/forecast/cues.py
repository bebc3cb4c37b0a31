"""Inbound packets that follow a certain burst after a certain time, such as slow replies."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass

from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.lag import Appointment, Lag
from wifiadapt.policy.forecast.recent import Recent

# No longer lag is learned, so that a link that stays silent is left in peace.
LONGEST_LAG_S = 130.0
_CUES = 256
_LAGS_PER_CUE = 4
# Other bursts may come between a cue and its packet. Looking further back finds coincidences.
_BURSTS_BACK = 3
# The share of a lag's hits and tries that is kept each time that its cue comes, so that it is
# judged on about the last 30.
_KEPT = 1 - 1 / 30
# This many of a lag's hits do not count: the first only suggested it, and the next may be luck.
_LUCKY_HITS = 2
# A packet fits a lag within three mean deviations, but no less and no more than these.
_LEAST_LEEWAY_S = 0.03
_MOST_LEEWAY_S = 0.3


@dataclass(slots=True, eq=False)
class _Follower(Lag):
    hits: float = 1
    tries: float = 1


class Cues:
    """Learns the lags after which an inbound packet follows each cue, and books appointments.

    A cue is a burst's exact ending (see `contexts.context_of`). Its appointments stand even if
    other traffic intervenes.
    """

    def __init__(self) -> None:
        self._followers: Recent[Hashable, list[_Follower]] = Recent(_CUES)
        self._latest: deque[tuple[float, list[_Follower]]] = deque(maxlen=_BURSTS_BACK)
        self._booked: list[Appointment] = []

    def appointments(self, cue: Hashable, time: float, costs: Costs) -> list[Appointment]:
        """The appointments that stand, supposing that the burst ended with `cue` at `time`."""
        booked = [each for each in self._booked if each.end > time]
        for follower in self._followers.get(cue) or ():
            chance = (follower.hits - _LUCKY_HITS) / follower.tries
            if chance > 0 and (half_s := costs.half_window_s(follower, chance)):
                due = time + follower.mean_s
                booked.append(Appointment(due - half_s, due + half_s, chance, follower.mean_s))
        # Keep only the soonest, since a busy link could book without end.
        return sorted(booked)[: _BURSTS_BACK * _LAGS_PER_CUE]

    def burst_ended(self, cue: Hashable, time: float, booked: list[Appointment]) -> None:
        followers = self._followers.use(cue, list)
        for follower in followers:
            follower.hits *= _KEPT
            follower.tries = follower.tries * _KEPT + 1
        self._latest.append((time, followers))
        self._booked = booked

    def lose_track(self) -> None:
        self._latest.clear()
        self._booked = []

    # Credit an inbound packet to the lag that it fits. It may have waited for up to `doubt_s`. If
    # it was `unforeseen`, it suggests a new lag to each recent cue that has none to fit it.
    def heard_after_silence(self, time: float, doubt_s: float, unforeseen: bool) -> None:
        self._booked = [each for each in self._booked if each.start > time]
        fits = []
        for cued_at, followers in self._latest:
            lag_s = time - doubt_s / 2 - cued_at
            for follower in followers:
                error_s = lag_s - follower.mean_s
                leeway_s = _LEAST_LEEWAY_S + min(3 * follower.spread_s, _MOST_LEEWAY_S)
                if abs(error_s) <= leeway_s + doubt_s / 2:
                    fits.append((follower, error_s))
                    break
            else:
                if unforeseen and lag_s < LONGEST_LAG_S:
                    if len(followers) == _LAGS_PER_CUE:
                        followers.remove(min(followers, key=lambda each: each.hits))
                    followers.append(_Follower(lag_s, doubt_s / 4))
        if fits:
            # Only the surest gets the credit, or each cue would book its own window for one packet.
            follower, error_s = max(fits, key=lambda fit: fit[0].hits / (fit[0].tries + 2))
            follower.hits += 1
            follower.learn(error_s)
