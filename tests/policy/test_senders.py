"""One sender must not be taken for several, or lost for a late packet."""

import pytest

from tests.patterns import LAPTOP
from wifiadapt.config import Config
from wifiadapt.policy.forecast.costs import Costs
from wifiadapt.policy.forecast.fitted import Fitted
from wifiadapt.policy.forecast.senders import Senders
from wifiadapt.policy.forecast.slots import Slots

COSTS = Costs(Slots([0.1, 8], 0.1, Fitted().blur), LAPTOP, Config(), 2, Fitted())


def booked_after(times):
    senders = Senders()
    for time in sorted(times):
        senders.heard_after_silence(time, 98, doubt_s=0)
    return senders.bookings(COSTS).appointments


def periods_after(times):
    return sorted(round(each.lag_s, 1) for each in booked_after(times))


def test_a_sender_is_found_at_its_own_period_though_a_multiple_is_more_even():
    assert periods_after([0, 10, 15.2, 20.1, 25, 30, 35]) == [5]


@pytest.mark.parametrize("parts", [2, 3, 4])
def test_a_sender_that_quickens_has_each_of_its_packets_expected(parts):
    times = [*range(0, 25 * parts, 5 * parts), *range(25 * parts, 25 * parts + 100, 5)]
    assert any(each.start < times[-1] + 5 < each.end for each in booked_after(times))


def test_a_timer_that_begins_to_run_late_stays_one_sender():
    assert periods_after([*range(0, 50, 5), *(45 + 5.12 * n for n in range(1, 40))]) == [5.1]


def test_senders_of_one_size_that_are_out_of_step_stay_apart():
    assert periods_after([*range(0, 300, 10), *(1 + 6.5 * n for n in range(46))]) == [6.5, 10]


def test_a_punctual_sender_is_followed_through_one_late_packet():
    (appointment,) = booked_after([*range(0, 100, 5), 100.25])
    assert appointment.start < 105.25 < appointment.end
