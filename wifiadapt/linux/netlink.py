"""Generic netlink requests: pyroute2's messages on a plain socket.

pyroute2's own sockets run an asyncio loop for each request, which costs more than the rest of a
wake. None of that is needed here, since the kernel has queued its answer when send() returns.
"""

import errno
import os
import socket
import struct
from functools import lru_cache
from typing import Any

from pyroute2.netlink import (
    CTRL_CMD_GETFAMILY,
    GENL_ID_CTRL,
    NETLINK_GENERIC,
    NLM_F_DUMP,
    NLM_F_REQUEST,
    NLMSG_DONE,
    NLMSG_ERROR,
    ctrlmsg,
)
from pyroute2.netlink.exceptions import NetlinkDecodeError

# The kernel never makes a datagram of a dump larger than this.
_LARGEST_DATAGRAM = 32_768
# A message's length and type, and after its header what may be an error code.
_START = struct.Struct("=IH10xi")

Attributes = tuple[tuple[str, int | str | bytes], ...]


def open_socket(protocol: int = NETLINK_GENERIC, groups: int = 0) -> socket.socket:
    sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, protocol)
    sock.bind((0, groups))
    return sock


def read_all(sock: socket.socket) -> tuple[list[bytes], bool]:
    """Every datagram that is queued, and whether the kernel had to drop some."""
    datagrams, lost = [], False
    while True:
        try:
            datagrams.append(sock.recv(_LARGEST_DATAGRAM))
        except BlockingIOError:
            return datagrams, lost
        except OSError as error:
            if error.errno != errno.ENOBUFS:
                raise
            lost = True


def exchange(
    sock: socket.socket, family: int, command: int, attributes: Attributes, form: type, dump: bool
) -> bytes:
    """Send one request and return its replies, to be decoded."""
    sock.send(_encode(family, command, attributes, form, dump))
    return b"".join(read_all(sock)[0])


def find_family(sock: socket.socket, name: str) -> tuple[int, dict[str, int]]:
    """A family's number and its event groups. Raises FileNotFoundError if the kernel lacks it."""
    attributes = (("CTRL_ATTR_FAMILY_NAME", name),)
    replies = exchange(sock, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, attributes, ctrlmsg, dump=False)
    (reply,) = decode(replies, GENL_ID_CTRL, ctrlmsg)
    groups = {
        group.get_attr("CTRL_ATTR_MCAST_GRP_NAME"): group.get_attr("CTRL_ATTR_MCAST_GRP_ID")
        for group in reply.get_attr("CTRL_ATTR_MCAST_GROUPS", [])
    }
    return reply.get_attr("CTRL_ATTR_FAMILY_ID"), groups


def decode(datagram: bytes, family: int, form: type) -> list[Any]:
    """The messages of one family. A refusal raises OSError.

    Callers must not keep the messages: each is a reference cycle, slow to be collected once old.
    """
    messages, offset = [], 0
    while offset < len(datagram):
        try:
            length, kind, code = _START.unpack_from(datagram, offset)
            if kind == family:
                messages.append(form(datagram, offset=offset))
                messages[-1].decode()
        except (struct.error, NetlinkDecodeError) as error:
            raise OSError(0, f"undecodable message: {error}") from error
        # A dump that fails says so only in its last message.
        if kind in (NLMSG_ERROR, NLMSG_DONE) and code < 0:
            raise OSError(-code, os.strerror(-code))
        offset += max(length + -length % 4, _START.size)
    return messages


# The same few requests are made all day.
@lru_cache(maxsize=64)
def _encode(family: int, command: int, attributes: Attributes, form: type, dump: bool) -> bytes:
    message = form()
    message["header"]["type"] = family
    message["header"]["flags"] = NLM_F_REQUEST | (NLM_F_DUMP if dump else 0)
    message["cmd"] = command
    message["version"] = 1
    message["attrs"] = [list(attribute) for attribute in attributes]
    message.encode()
    return bytes(message.data)
