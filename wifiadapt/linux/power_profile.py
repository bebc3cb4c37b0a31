"""The desktop's power profile, from power-profiles-daemon or a tool that speaks for it."""

import socket
from contextlib import suppress

from jeepney import (
    DBusAddress,
    HeaderFields,
    MatchRule,
    Message,
    MessageFlag,
    MessageType,
    Parser,
    Properties,
    message_bus,
)
from jeepney.bus import get_bus
from jeepney.io.blocking import prep_socket

# The bus name of power-profiles-daemon from its release 0.20 on, and the one before.
_NAMES = ("org.freedesktop.UPower.PowerProfiles", "net.hadess.PowerProfiles")
_CONNECT_S = 0.5


class PowerProfile:
    """Follows the profile over D-Bus. Call `read` when `socket` is readable.

    It never blocks for an answer. Raises OSError when there is no bus, or it has gone.
    """

    def __init__(self) -> None:
        try:
            self.socket: socket.socket = prep_socket(get_bus("SYSTEM"), timeout=_CONNECT_S)
        except (ValueError, RuntimeError) as error:  # jeepney's refusals
            raise OSError(str(error)) from error
        self.socket.setblocking(False)
        self._parser, self._serial = Parser(), 0
        self._asked: dict[int, str] = {}
        self._answers: dict[str, str | None] = {}
        self._send(message_bus.Hello())
        for name in _NAMES:
            comes_or_goes = MatchRule(sender=message_bus.bus_name, member="NameOwnerChanged")
            comes_or_goes.add_arg_condition(0, name)
            for rule in (comes_or_goes, MatchRule(sender=name, member="PropertiesChanged")):
                self._send(message_bus.AddMatch(rule))
        self._ask()

    def read(self) -> str | None:
        """Take in what has come, and return the profile as last heard."""
        with suppress(BlockingIOError):
            if not (data := self.socket.recv(65_536)):
                raise ConnectionResetError
            messages = self._parser.feed(data)
            for message in messages:
                if name := self._asked.pop(
                    message.header.fields.get(HeaderFields.reply_serial), ""
                ):
                    answered = message.header.message_type is MessageType.method_return
                    self._answers[name] = str(message.body[0][1]) if answered else None
            # Anyone can send a signal, so it is only a cue to ask.
            if any(each.header.message_type is MessageType.signal for each in messages):
                self._ask()
        return next(filter(None, map(self._answers.get, _NAMES)), None)

    def _ask(self) -> None:
        self._asked.clear()
        for name in _NAMES:
            address = DBusAddress("/" + name.replace(".", "/"), name, name)
            question = Properties(address).get("ActiveProfile")
            # Starting that daemon would stop TLP, which it conflicts with.
            question.header.flags |= MessageFlag.no_auto_start
            self._asked[self._send(question)] = name

    def _send(self, message: Message) -> int:
        self._serial += 1
        self.socket.sendall(message.serialise(serial=self._serial))
        return self._serial
