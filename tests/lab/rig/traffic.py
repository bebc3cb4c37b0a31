"""Pings and chatter from the LAN."""

import os
import re
import socket
import statistics
import time
from pathlib import Path

from tests.lab.rig.access_point import BRIDGE, IN_LAN, LAN
from tests.lab.rig.shell import background, run, wait_until

CHATTER_ADDRESSES = (("255.255.255.255", 137), ("224.0.0.251", 5353))


def ping_times_ms(station, count, interval_s=1.0):
    output = run(f"{IN_LAN} ping -n -c {count} -i {interval_s} {station.address}")
    times = [float(found) for found in re.findall(r"time=([\d.]+) ms", output)]
    assert len(times) == count, output
    return times


def median_ping_ms(station, count=15):
    return statistics.median(ping_times_ms(station, count))


def pinging(station, interval_s=0.5):
    return background(f"{IN_LAN} ping -i {interval_s} {station.address}")


def streaming(station):
    """Sustained traffic, at little cost to the emulator."""
    return background(f"{IN_LAN} ping -q -s 1400 -i 0.04 {station.address}")


def download(station, seconds, rate):
    """A TCP transfer to the station. A rate of 0 saturates the link."""
    run(f"{IN_LAN} iperf3 --server --one-off --daemon")
    wait_until(lambda: ":5201" in run(f"{IN_LAN} ss -ltn"), "iperf3 listens")
    run(f"iperf3 --client {station.gateway} --reverse --time {seconds} --bitrate {rate}")


def lan_socket():
    """A UDP socket on the far side of the access points."""
    with Path("/proc/self/ns/net").open() as home, Path("/run/netns", LAN).open() as lan:
        os.setns(lan)
        udp = socket.socket(type=socket.SOCK_DGRAM)
        os.setns(home)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, BRIDGE.encode())
    return udp


def chatter(seconds, per_second=8):
    """Broadcast and multicast that nobody answers."""
    with lan_socket() as udp:
        for count in range(seconds * per_second):
            udp.sendto(bytes(200), CHATTER_ADDRESSES[count % 2])
            time.sleep(1 / per_second)
