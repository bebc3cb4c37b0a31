"""Generic netlink requests: pyroute2's messages on a plain socket.

pyroute2's own sockets run an asyncio loop for each request, which costs more than the rest of a
wake. None of that is needed here, since the kernel has queued its answer when send() returns.
"""

import os
import socket
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pyroute2.netlink import (
    CTRL_CMD_GETFAMILY,
    GENL_ID_CTRL,
    NETLINK_GENERIC,
    NLM_F_DUMP,
    NLM_F_REQUEST,
    NLMSG_DONE,
    ctrlmsg,
)
from pyroute2.netlink.nlsocket import Marshal

# The kernel never makes a datagram of a dump larger than this.
_LARGEST_DATAGRAM = 32_768
_HEADER_BYTES = 16

Attributes = tuple[tuple[str, int | str | bytes], ...]


def open_socket(protocol: int = NETLINK_GENERIC, groups: int = 0) -> socket.socket:
    sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, protocol)
    sock.bind((0, groups))
    return sock


def drain(sock: socket.socket) -> Iterator[bytes]:
    """Every datagram that is queued. Raises ENOBUFS once if the kernel had to drop some."""
    try:
        while True:
            yield sock.recv(_LARGEST_DATAGRAM)
    except BlockingIOError:
        return


def request(
    sock: socket.socket,
    family: int,
    command: int,
    attributes: Attributes,
    form: type,
    reply_form: type | None = None,
    dump: bool = False,
) -> list[Any]:
    """Send one request and return its replies. A refusal raises OSError."""
    sock.send(_encode(family, command, attributes, form, dump))
    datagrams = list(drain(sock))
    return [reply for each in datagrams for reply in decode(each, family, reply_form or form)]


def find_family(sock: socket.socket, name: str) -> tuple[int, dict[str, int]]:
    """A family's number and its event groups. Raises FileNotFoundError if the kernel lacks it."""
    attributes = (("CTRL_ATTR_FAMILY_NAME", name),)
    (reply,) = request(sock, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, attributes, ctrlmsg)
    groups = {
        group.get_attr("CTRL_ATTR_MCAST_GRP_NAME"): group.get_attr("CTRL_ATTR_MCAST_GRP_ID")
        for group in reply.get_attr("CTRL_ATTR_MCAST_GROUPS", [])
    }
    return reply.get_attr("CTRL_ATTR_FAMILY_ID"), groups


# The same few messages pass back and forth all day, so both directions are cached.
@lru_cache(maxsize=32)
def decode(datagram: bytes, family: int, form: type) -> list[Any]:
    marshal = Marshal()
    marshal.msg_map = {family: form}
    messages = list(marshal.parse(datagram))
    for message in messages:
        if error := message["header"].get("error"):
            code = getattr(error, "code", 0)
            raise OSError(code, os.strerror(code) if code else f"undecodable message: {error}")
        # A dump that fails says so only in its last message, whose body pyroute2 does not read.
        if message["header"]["type"] == NLMSG_DONE:
            (code,) = struct.unpack("i", datagram[message.offset + _HEADER_BYTES :][:4])
            if code < 0:
                raise OSError(-code, os.strerror(-code))
    return [message for message in messages if message["header"]["type"] == family]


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
