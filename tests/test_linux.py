"""Kernel events."""

import errno

import pytest

from tests.standin.kernel import IFINDEX, Kernel, attribute, u16
from wifiadapt.linux.events import Change, WifiEvents
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.policy.breaker import Ending

BY_AP = attribute(71, b"")


@pytest.mark.parametrize(
    ("command", "attributes", "change"),
    [
        (46, [u16(72, 0)], Change.CONNECTED),
        (46, [u16(72, 17)], Ending.LEFT),
        (47, [], Change.CONNECTED),
        (48, [u16(54, 3)], Ending.LEFT),
        (48, [u16(54, 2)], Ending.LEFT),
        (48, [u16(54, 4)], Ending.DROPPED),
        (48, [], Ending.DROPPED),
        (48, [u16(54, 3), BY_AP], Ending.LEFT),
        (48, [u16(54, 2), BY_AP], Ending.DROPPED),
        (48, [u16(54, 1)], Ending.UNEXPLAINED),
        (39, [attribute(299, b"")], Ending.DROPPED),
        (8, [], Change.INTERFACES),
    ],
)
def test_events(command, attributes, change):
    kernel = Kernel()
    events = WifiEvents(kernel.events, Nl80211(kernel))
    kernel.announce(39)
    kernel.announce(command, *attributes)
    assert events.read() == [(change, IFINDEX)]


def test_lost_events_are_reported_after_those_that_came():
    kernel = Kernel()
    events = WifiEvents(kernel.events, Nl80211(kernel))
    kernel.events.post(OSError(errno.ENOBUFS, "lost"))
    kernel.announce(47)
    assert [event.change for event in events.read()] == [Change.CONNECTED, Change.UNKNOWN]
