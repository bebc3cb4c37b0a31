"""Integer variables of Broadcom firmware, through brcmfmac's nl80211 vendor command.

The layout follows struct brcmf_vndr_dcmd_hdr and its handler in the driver's vendor.h and vendor.c.
"""

import errno
import struct
import time

from wifiadapt.linux import nl80211_messages as nl
from wifiadapt.linux.nl80211 import Nl80211

VENDOR_COMMAND = (0x001018, 1)  # Broadcom's OUI, and BRCMF_VNDR_CMDS_DCMD
MODE = "PM"  # no variable: it has commands of its own
_GET_PM, _SET_PM, _GET_VAR, _SET_VAR = 85, 86, 262, 263
_HEADER = struct.Struct("=IiIII")  # command, length, offset of the payload, whether a write, magic
_VALUE = struct.Struct("<I")
# A sound chip answers in milliseconds. The SDIO driver gives up on a stuck one after 2.5 s.
STALL_S = 2.0


class Firmware:
    """Raises OSError when the firmware refuses, stalls or answers nonsense."""

    def __init__(self, nl80211: Nl80211, ifindex: int) -> None:
        self._nl80211 = nl80211
        self._ifindex = ifindex

    def read(self, name: str) -> int:
        answer = self._command(name, 0, is_write=False)
        if len(answer) < _VALUE.size:
            raise OSError(errno.EBADMSG, f"{name}: the answer holds no value")
        value: int = _VALUE.unpack_from(answer)[0]
        return value

    def write(self, name: str, value: int) -> None:
        """Write a value and read it back."""
        self._command(name, value, is_write=True)
        if (kept := self.read(name)) != value:
            raise OSError(errno.EBADE, f"{name}: wrote {value} and read back {kept}")

    def _command(self, name: str, value: int, is_write: bool) -> bytes:
        command, payload = _SET_PM if is_write else _GET_PM, _VALUE.pack(value)
        if name != MODE:
            command, payload = _SET_VAR if is_write else _GET_VAR, name.encode() + b"\0" + payload
        # The driver hands the firmware `length` bytes, for a write as well as for a read.
        header = _HEADER.pack(command, len(payload), _HEADER.size, is_write, 0)
        started = time.monotonic()
        try:
            replies = self._nl80211.request(
                nl.VENDOR,
                ("IFINDEX", self._ifindex),
                ("VENDOR_ID", VENDOR_COMMAND[0]),
                ("VENDOR_SUBCMD", VENDOR_COMMAND[1]),
                ("VENDOR_DATA", header + payload),
                reply_form=nl.BrcmfmacReply,
            )
        except OSError as error:
            cause = "refused" if error.errno == errno.EBADE else error.strerror
            raise OSError(error.errno, f"{name}: {cause}") from error
        if time.monotonic() - started > STALL_S:
            raise OSError(errno.ETIMEDOUT, f"{name}: stalled")
        pieces = (reply.get_nested("VENDOR_DATA", "DATA") for reply in replies)
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))
