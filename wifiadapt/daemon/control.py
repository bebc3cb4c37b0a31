"""The control socket. No client can block the service or make it grow."""

import logging
import os
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wifiadapt.config import InterfaceName
from wifiadapt.core.precedence import Trial
from wifiadapt.daemon.poller import Poller
from wifiadapt.measure.findings import Findings
from wifiadapt.names import Mode, ProfileWish
from wifiadapt.protocol import MAX_DURATION_S, MAX_REQUEST_BYTES, ControlError, encode

log = logging.getLogger(__name__)

# A real client sends its request as it connects, so when there are more the oldest is dropped.
MAX_CLIENTS = 64
SILENT_CLIENT_S = 10


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    command: Literal["status", "hold", "mode", "profile", "report", "trial", "findings"]
    mode: Literal[Mode, "reset"] | None = None
    profile: ProfileWish | None = None
    trial: Trial | None = None
    interface: InterfaceName | None = None
    network: Annotated[str, Field(max_length=128)] | None = None  # empty: the present one
    findings: Findings | None = None
    end: bool = False
    frameless: bool = False
    seconds: Annotated[float, Field(gt=0, le=MAX_DURATION_S)] | None = None


class Peer(NamedTuple):
    pid: int
    uid: int


class _Client(NamedTuple):
    connection: socket.socket
    received: bytearray
    since: float


def parse_request(line: bytes) -> Request:
    if len(line) > MAX_REQUEST_BYTES:
        raise ControlError(f"bad request: longer than {MAX_REQUEST_BYTES} bytes")
    try:
        return Request.model_validate_json(line)
    except ValidationError as error:
        mistake = error.errors()[0]
        raise ControlError(
            ": ".join(["bad request", *map(str, mistake["loc"]), mistake["msg"]])
        ) from None


class ControlServer:
    """Answers one request on each connection, with what `serve` returns."""

    def __init__(
        self, path: Path, poller: Poller, serve: Callable[[Request, Peer, float], object]
    ) -> None:
        self._path = path
        self._poller = poller
        self._serve = serve
        self._clients: dict[int, _Client] = {}  # oldest first
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._listening = False
        if error := self._listen():
            log.error("no commands until %s can be made: %s", path, error.strerror)

    def tend(self, now: float) -> None:
        if not self._listening:
            self._listen()
        for client in list(self._clients.values()):
            if now - client.since > SILENT_CLIENT_S:
                self._drop(client)

    def close(self) -> None:
        for client in list(self._clients.values()):
            self._drop(client)
        self._poller.ignore(self._listener.fileno())
        self._listener.close()
        self._path.unlink(missing_ok=True)

    def _listen(self) -> OSError | None:
        try:
            self._path.unlink(missing_ok=True)
            self._listener.bind(os.fspath(self._path))
        except OSError as error:
            return error
        self._path.chmod(0o666)
        self._listener.listen(socket.SOMAXCONN)
        self._poller.watch(self._listener.fileno(), self._accept)
        self._listening = True
        return None

    def _accept(self, now: float) -> None:
        if len(self._clients) >= MAX_CLIENTS:
            self._drop(next(iter(self._clients.values())))
        try:
            connection, _ = self._listener.accept()
        except OSError:
            return
        connection.setblocking(False)
        client = self._clients[connection.fileno()] = _Client(connection, bytearray(), now)
        self._poller.watch(connection.fileno(), lambda now: self._receive(client, now))

    def _receive(self, client: _Client, now: float) -> None:
        try:
            data = client.connection.recv(MAX_REQUEST_BYTES + 1)
        except OSError:
            data = b""
        client.received.extend(data)
        line, complete, _ = bytes(client.received).partition(b"\n")
        if complete or len(line) > MAX_REQUEST_BYTES:
            self._answer(client.connection, line, now)
        elif data:
            return
        self._drop(client)

    def _answer(self, connection: socket.socket, line: bytes, now: float) -> None:
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        peer = Peer(*struct.unpack("iI4x", credentials))
        try:
            reply = {"result": self._serve(parse_request(line), peer, now)}
        except ControlError as error:
            reply = {"error": str(error)}
        with suppress(OSError):  # a reply fits the socket's buffer, whether or not it is read
            connection.send(encode(reply))

    def _drop(self, client: _Client) -> None:
        del self._clients[client.connection.fileno()]
        self._poller.ignore(client.connection.fileno())
        client.connection.close()
