"""nl80211 at the level of bytes, with no code in common with the product.

It checks requests as net/wireless/nl80211.c and brcmfmac's vendor.c do, and has their side effects.
"""

import errno
import os
import socket
import struct
from collections import deque

FAMILY = 31
IFINDEX = 7
BSSID = bytes.fromhex("020000000100")
WDEV = 1 << 32 | 1
NESTED = 0x8000


def attribute(kind, payload):
    return struct.pack("HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def u32(kind, value):
    return attribute(kind, struct.pack("I", value))


def u16(kind, value):
    return attribute(kind, struct.pack("H", value))


def message(kind, body):
    return struct.pack("IHHII", 16 + len(body), kind, 0, 0, 0) + body


def generic(command, *attributes, family=FAMILY):
    return message(family, struct.pack("BBH", command, 1, 0) + b"".join(attributes))


def split_attributes(data):
    found = {}
    while data:
        length, kind = struct.unpack_from("HH", data)
        found[kind] = data[4:length]
        data = data[length + -length % 4 :]
    return found


def refuse(code):
    raise OSError(code, "refused by the stand-in")


class Mailbox:
    """The receiving side of a socket, which is readable in a real epoll while something waits."""

    def __init__(self):
        self.queue = deque()
        self._bell, self._button = socket.socketpair()

    def post(self, item):
        if not self.queue:
            self._button.send(b".")
        self.queue.append(item)

    def fileno(self):
        return self._bell.fileno()

    def setsockopt(self, *arguments):
        pass

    def recv(self, size=None):
        if not self.queue:
            raise BlockingIOError
        if len(self.queue) == 1:
            self._bell.recv(1)
        if isinstance(item := self.queue.popleft(), OSError):
            raise item
        return item

    def close(self):
        self._bell.close()
        self._button.close()

    __del__ = close


class Kernel:
    """Takes the place of a generic netlink socket, with one mac80211 station behind it."""

    driver = "iwlwifi"

    def __init__(self, ifindex=IFINDEX, name="wlan0", **habits):
        self.ifindex, self.name = ifindex, name
        self.power_save = True
        self.connected = True
        self.ssid, self.bssid = b"home", BSSID
        self.dtim = 2
        self.iftype = 2  # or None, while the radio is in another namespace
        self.set_error = None
        self.toggles = 0
        self.vendor_commands = []
        self.queue = deque()
        self.events = Mailbox()
        self.on_request = lambda command: None  # may raise, take time or change the state
        self.on_change = lambda: None  # called just before the radio's behaviour changes
        # What real drivers do, and the simulated one does not.
        self.peers = "listed"  # or "tdls", "also tdls", "none", "refused"
        self.reports_dtim = True
        self.restarts_timer = True
        self.obeys_switch = True
        self.parameters = {}  # of modules
        self.call_s = 0
        self.failing_every = 0
        assert habits.keys() <= vars(self).keys() | {"driver"}
        vars(self).update(habits)

    @property
    def dozes(self):
        return self.power_save or not self.obeys_switch

    @property
    def timer_s(self):
        return 0.1

    def listen_beacons(self):
        return self.dtim

    def announce(self, command, *attributes):
        self.events.post(generic(command, u32(3, self.ifindex), *attributes))

    def recv(self, size):
        if not self.queue:
            raise BlockingIOError
        if isinstance(item := self.queue.popleft(), OSError):
            raise item
        return item[:size]

    def send(self, data):
        length, family, flags = struct.unpack_from("IHH", data)
        assert length == len(data)
        assert flags & 1, "the kernel ignores what is not a request"
        try:
            self.on_request(data[16])
            self.queue += self._answer(family, data[16], split_attributes(data[20:]))
        except OSError as error:
            code = struct.pack("i", -error.errno)
            self.queue.append(message(3, code) if flags & 0x300 else message(2, code + data))
        else:
            if flags & 0x300:
                self.queue.append(message(3, bytes(4)))

    def switch(self, on):
        """What `iw set power_save` does."""
        if on != self.power_save:
            self.on_change()
            self.power_save = on
            self.toggles += 1
            self._driver_switched()

    def _driver_switched(self):
        pass

    def _answer(self, family, command, attributes):
        if family == 0x10:
            groups = b"".join(
                attribute(number, u32(2, number) + attribute(1, name))
                for number, name in enumerate((b"config\0", b"mlme\0"), start=1)
            )
            return [generic(1, u16(1, FAMILY), attribute(7, groups), family=0x10)]
        assert family == FAMILY
        if command == 1:
            return self._wiphy(split=174 in attributes)
        if command == 5:
            ssid = attribute(52, self.ssid) if self.connected else b""
            facts = (
                attribute(4, os.fsencode(self.name) + b"\0"),
                attribute(153, struct.pack("Q", WDEV)),
            )
            reply = generic(
                7, u32(3, self.ifindex), u32(1, 0), u32(5, self.iftype or 0), *facts, ssid
            )
            return [reply] if self.iftype else [] if 3 not in attributes else refuse(errno.ENODEV)
        if attributes.get(3) != struct.pack("I", self.ifindex) or not self.iftype:
            refuse(errno.ENODEV)
        if command == 17:
            if self.peers == "refused":
                refuse(errno.EOPNOTSUPP)
            dtim = attribute(4, bytes([self.dtim * self.reports_dtim]))
            flags = attribute(17, struct.pack("II", 0x7E, 0x40 * (self.peers == "tdls") | 2))
            facts = attribute(21, attribute(15, dtim + u16(5, 100)) + flags)
            peer = generic(19, attribute(6, self.bssid), facts)
            direct = attribute(21, attribute(17, struct.pack("II", 0x7E, 0x42)))
            others = [generic(19, attribute(6, bytes(6)), direct)] * (self.peers == "also tdls")
            return [*others, peer] if self.connected and self.peers != "none" else []
        if command == 32:
            joined = attribute(1, self.bssid) + u16(4, 100) + u32(9, 1) * self.connected
            heard = attribute(1, bytes(6)) + u16(4, 300)
            return [generic(34, attribute(47, each)) for each in (heard, joined)]
        if command == 61:
            if attributes.get(93) not in (struct.pack("I", 0), struct.pack("I", 1)):
                refuse(errno.EINVAL)
            on = any(attributes[93])
            if (self.set_error or self.iftype != 2) and on != self.power_save:
                refuse(self.set_error or errno.EOPNOTSUPP)
            self.switch(on)
            return []
        if command == 62:
            return [generic(62, u32(93, self.power_save))]
        return self._vendor(attributes) if command == 103 else refuse(errno.EOPNOTSUPP)

    def _wiphy(self, split):
        parts = [generic(3, u32(1, 0))]
        if split and self.vendor_commands:
            listing = b"".join(
                attribute(number, struct.pack("II", *pair))
                for number, pair in enumerate(self.vendor_commands, start=1)
            )
            parts.append(generic(3, u32(1, 0), attribute(197, listing)))
        return parts

    def _vendor(self, attributes):
        refuse(errno.EOPNOTSUPP)


class PiKernel(Kernel):
    """The same with brcmfmac, and firmware behind it."""

    driver = "brcmfmac"

    def __init__(self, default_timer_ms=2000, **options):
        super().__init__(**options)
        self.default_timer_ms = default_timer_ms
        self.vendor_commands = [(0x001018, 1)]
        self.writes = []
        self.fault = lambda name, is_write: None  # may raise, or return True to ignore a write
        self.restart_firmware()

    def restart_firmware(self):
        self.variables = {"bcn_li_bcn": 0, "bcn_li_dtim": 0, "assoc_listen": 10}
        self._driver_switched()

    @property
    def dozes(self):
        return self.variables["PM"] != 0

    @property
    def timer_s(self):
        return self.variables["pm2_sleep_ret"] / 1000

    def listen_beacons(self):
        dtims, beacons = self.variables["bcn_li_dtim"], self.variables["bcn_li_bcn"]
        return dtims * self.dtim or beacons or self.dtim

    def _driver_switched(self):
        self.variables |= {"PM": 2 * self.power_save, "pm2_sleep_ret": self.default_timer_ms}

    def _vendor(self, attributes):
        if (
            197 | NESTED in attributes
            or len(attributes.get(195, b"") + attributes.get(196, b"")) != 8
        ):
            refuse(errno.EINVAL)
        if struct.unpack("II", attributes[195] + attributes[196]) not in self.vendor_commands:
            refuse(errno.EOPNOTSUPP)
        data = attributes.get(197, b"")
        if len(data) < 20:
            refuse(errno.EINVAL)
        command, length, offset, is_write, _ = struct.unpack_from("IiIII", data)
        if offset > len(data):
            refuse(errno.EINVAL)
        # The firmware sees `length` bytes, however many were sent.
        length = min(length % 2**32, 8192)
        buffer = self._firmware(command, is_write, data[offset:].ljust(length, b"\0")[:length])
        return [generic(103, u32(1, 0), attribute(197, attribute(2, buffer) + u16(1, length)))]

    def _firmware(self, command, is_write, buffer):
        raw_name, terminated, rest = buffer.partition(b"\0")
        if command == (86 if is_write else 85):
            name, rest = "PM", buffer
        elif command == (263 if is_write else 262) and terminated and raw_name != b"PM":
            name = raw_name.decode()
        else:
            refuse(errno.EBADE)
        if name not in self.variables:
            refuse(errno.EBADE)
        ignored = self.fault(name, bool(is_write))
        if not is_write:
            return self.variables[name].to_bytes(4, "little") + buffer[4:]
        value = int.from_bytes(rest[:4], "little")
        allowed = {"pm2_sleep_ret": range(10, 2001, 10), "PM": range(3)}.get(name, range(256))
        if len(rest) < 4 or value not in allowed:
            refuse(errno.EBADE)
        self.writes.append((name, value))
        if not ignored:
            self.on_change()
            self.variables[name] = value
        return buffer
