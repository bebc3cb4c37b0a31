"""Kernel events, and the netlink under them."""

import errno
import subprocess
import sys

import pytest

from tests.standin.kernel import FAMILY, IFINDEX, Kernel, attribute, generic, u16, u32
from wifiadapt.linux import netlink
from wifiadapt.linux.events import Change, WifiEvents
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.linux.nl80211_messages import Message
from wifiadapt.radio.types import Ending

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


def test_the_service_loads_only_the_messages_of_pyroute2():
    code = (
        "import sys; from wifiadapt.cli.service import main\n"
        "sys.argv[1:] = ['--dry-run', '--interface', 'absent']; main()\n"
        "print('pyroute2.netlink' in sys.modules, 'pyroute2.iproute' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


@pytest.mark.parametrize("kept", [3, 17, 22])
def test_a_message_that_is_cut_short_is_an_error_like_a_refusal(kept):
    whole = generic(5, u32(3, 7))
    assert netlink.decode(whole, FAMILY, Message)[0].get_attr("IFINDEX") == 7
    with pytest.raises(OSError, match="undecodable"):
        netlink.decode(whole[:kept], FAMILY, Message)
