"""Gives a simulated station another timer, behind the service's back."""

import fcntl
import socket
import struct

SIOCSIWPOWER = 0x8B2C
IW_POWER_TIMEOUT = 0x2000


def set_timer(station, milliseconds):
    """This turns power save on too. The timer lasts through later toggles."""
    request = struct.pack(
        "16siBBH8x", station.name.encode(), milliseconds * 1000, 0, 0, IW_POWER_TIMEOUT
    )
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        fcntl.ioctl(sock, SIOCSIWPOWER, request)
