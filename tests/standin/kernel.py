"""nl80211 at the level of bytes, with no code in common with the product.

It checks requests as net/wireless/nl80211.c and brcmfmac's vendor.c do, and has their side effects.
"""

import errno
import struct
from collections import deque

FAMILY = 31
IFINDEX = 7
BSSID = bytes.fromhex("020000000100")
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


class Kernel:
    """Takes the place of a generic netlink socket, with one mac80211 station behind it."""

    def __init__(self, ifindex=IFINDEX, name="wlan0"):
        self.ifindex, self.name = ifindex, name
        self.power_save = True
        self.connected = True
        self.lists_peers = True
        self.ssid = b"home"
        self.dtim = 2
        self.set_error = None
        self.toggles = 0
        self.vendor_commands = []
        self.queue = deque()

    def setsockopt(self, *arguments):
        pass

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
            name, ssid = attribute(4, self.name.encode() + b"\0"), attribute(52, self.ssid)
            return [generic(7, u32(3, self.ifindex), name, u32(1, 0), u32(5, 2), ssid)]
        if attributes.get(3) != struct.pack("I", self.ifindex):
            refuse(errno.ENODEV)
        if command == 17:
            if not self.lists_peers:
                refuse(errno.EOPNOTSUPP)
            timing = attribute(15, attribute(4, bytes([self.dtim])) + u16(5, 100))
            peer = generic(19, attribute(6, BSSID), attribute(21, timing))
            return [peer] if self.connected else []
        if command == 61:
            if attributes.get(93) not in (struct.pack("I", 0), struct.pack("I", 1)):
                refuse(errno.EINVAL)
            on = any(attributes[93])
            if self.set_error and on != self.power_save:
                refuse(self.set_error)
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

    def __init__(self, **options):
        super().__init__(**options)
        self.vendor_commands = [(0x001018, 1)]
        self.writes = []
        self.fault = lambda name, is_write: None  # may raise, or return True to ignore a write
        self.restart_firmware()

    def restart_firmware(self):
        self.variables = {"pm2_sleep_ret": 2000, "bcn_li_bcn": 0, "bcn_li_dtim": 0}
        self.variables["assoc_listen"] = 10

    def listen_beacons(self):
        dtims, beacons = self.variables["bcn_li_dtim"], self.variables["bcn_li_bcn"]
        return dtims * self.dtim or beacons or self.dtim

    def _driver_switched(self):
        self.variables["pm2_sleep_ret"] = 2000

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
        name = raw_name.decode()
        if command != (263 if is_write else 262) or not terminated or name not in self.variables:
            refuse(errno.EBADE)
        ignored = self.fault(name, bool(is_write))
        if not is_write:
            return self.variables[name].to_bytes(4, "little") + buffer[4:]
        value = int.from_bytes(rest[:4], "little")
        allowed = range(10, 2001, 10) if name == "pm2_sleep_ret" else range(256)
        if len(rest) < 4 or value not in allowed:
            refuse(errno.EBADE)
        self.writes.append((name, value))
        if not ignored:
            self.variables[name] = value
        return buffer
