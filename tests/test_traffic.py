"""The traffic socket and its filter on a real kernel, over a private veth pair. Needs root."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from wifiadapt.linux.sensor import Sensor
from wifiadapt.linux.traffic import RING_PACKETS

OURS, THEIRS = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
SET_UP = (
    f"mount -t sysfs sysfs /sys && ip link add near address {OURS.hex(':')} type veth peer name far"
    " && for end in near far; do ip link set $end addrgenmode none; ip link set $end up; done"
)


def ipv4(address):
    return b"\x08\x00" + bytes(16) + socket.inet_aton(address)


def check():
    sensor = Sensor("near")
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:

        def send(end, destination, rest):
            wire.sendto((destination + THEIRS + rest).ljust(100, b"\0"), (end, 0))

        send("far", OURS, ipv4("192.0.2.1"))
        send("near", THEIRS, ipv4("192.0.2.2"))
        assert [packet[1:] for packet in sensor.observe().packets] == [(True, 100), (False, 100)]

        for end in ("near", "far"):
            send(end, b"\xff" * 6, ipv4("192.0.2.1"))
        for chatter in (ipv4("224.0.0.251"), ipv4("192.0.2.255"), b"\x08\x06"):
            send("far", OURS, chatter)
        send("far", OURS, b"\x86\xdd" + bytes(24) + b"\xff\x02")
        sensor.traffic.nudge(THEIRS)
        seen = sensor.observe()
        assert (seen.packets, seen.frames) == ([], 7)

        for count in (RING_PACKETS - 1, 3 * RING_PACKETS + 5, 3):
            for _ in range(count):
                send("near", THEIRS, b"\x88\xb6")
            seen = sensor.observe()
            assert seen.overflowed == (count > RING_PACKETS)
            assert len(seen.packets) == (1 if seen.overflowed else count)
    sensor.close()


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="needs root and iproute2")
def test_only_unicast_is_seen_and_a_flood_is_survived():
    in_namespace = ["unshare", "--net", "--mount", "sh", "-c"]
    if subprocess.run([*in_namespace, SET_UP], check=False).returncode:
        pytest.skip("cannot make a network namespace here")
    command = f'{SET_UP} && "$0" -m tests.test_traffic'
    assert subprocess.run([*in_namespace, command, sys.executable], check=False).returncode == 0


if __name__ == "__main__":
    check()
