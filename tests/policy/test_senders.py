"""One sender must not be taken for several, or lost for a late packet."""

import pytest

from tests.patterns import LAPTOP
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.senders import Senders
from wifiadapt.policy.forecast.slots import Slots

COSTS = Costs(Slots([0.1, 8], 0.1, Fitted()), LAPTOP, 30, 2, Fitted())


def booked_after(times):
    senders = Senders()
    for time in sorted(times):
        senders.heard_after_silence(time, 98, doubt_s=0)
    return senders.bookings(COSTS).appointments


def periods_after(times):
    return sorted(round(each.lag_s, 1) for each in booked_after(times))


@pytest.mark.parametrize("parts", [2, 3, 4])
def test_a_sender_first_seen_at_a_multiple_of_its_period_becomes_one_at_the_true_period(parts):
    sparse = range(0, 25 * parts, 5 * parts)
    assert periods_after(sparse) == [5 * parts]
    assert periods_after([*sparse, *range(25 * parts, 25 * parts + 60, 5)]) == [5]


def test_senders_of_one_size_that_are_out_of_step_stay_apart():
    assert periods_after([*range(0, 300, 10), *(1 + 6.5 * n for n in range(46))]) == [6.5, 10]


def test_a_punctual_sender_is_followed_through_one_late_packet():
    (appointment,) = booked_after([*range(0, 100, 5), 100.25])
    assert appointment.start < 105.25 < appointment.end
