"""Integer variables of Broadcom firmware, through brcmfmac's nl80211 vendor command.

The layout follows struct brcmf_vndr_dcmd_hdr and its handler in the driver's vendor.h and vendor.c.
"""

import errno
import signal
import struct
import time

from wifiadapt.linux import nl80211_messages as nl
from wifiadapt.linux.nl80211 import Nl80211

VENDOR_COMMAND = (0x001018, 1)  # Broadcom's OUI, and BRCMF_VNDR_CMDS_DCMD
MODE = "PM"  # the power-save mode, which is no variable but has commands of its own
_GET_PM, _SET_PM, _GET_VAR, _SET_VAR = 85, 86, 262, 263
_HEADER = struct.Struct("=IiIII")  # command, length, offset of the payload, whether a write, magic
_VALUE = struct.Struct("<I")
_NO_VALUE = b"\xff" * _VALUE.size  # sent with a read, for the answer to overwrite
# A sound chip answers in milliseconds. The SDIO driver gives up on a stuck one after 2.5 s.
STALL_S = 2.0
_HANDLED_SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


class Firmware:
    """Raises OSError when the firmware refuses, stalls or answers nonsense."""

    def __init__(self, nl80211: Nl80211, ifindex: int) -> None:
        self._nl80211 = nl80211
        self._ifindex = ifindex

    def read(self, name: str) -> int:
        answer = self._command(name, _NO_VALUE, is_write=False)
        # The driver returns the whole buffer, whatever the firmware has put in it. So an empty
        # answer begins as the request did.
        if len(answer) < _VALUE.size or answer[: _VALUE.size] in (name.encode()[:4], _NO_VALUE):
            raise OSError(errno.EBADMSG, f"{name}: the answer has no value")
        value: int = _VALUE.unpack_from(answer)[0]
        return value

    def write(self, name: str, value: int) -> None:
        """Write a value and read it back."""
        self._command(name, _VALUE.pack(value), is_write=True)
        if (kept := self.read(name)) != value:
            raise OSError(errno.EBADE, f"{name}: wrote {value} and read back {kept}")

    def _command(self, name: str, value: bytes, is_write: bool) -> bytes:
        command, payload = _SET_PM if is_write else _GET_PM, value
        if name != MODE:
            command, payload = _SET_VAR if is_write else _GET_VAR, name.encode() + b"\0" + payload
        # The driver hands the firmware `length` bytes, for a write as well as for a read.
        header = _HEADER.pack(command, len(payload), _HEADER.size, is_write, 0)
        started = time.monotonic()
        # A signal, such as that of a reload, would make the SDIO driver give up on the command.
        blocked_before = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED_SIGNALS)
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
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked_before)
            if time.monotonic() - started > STALL_S:
                raise OSError(errno.ETIME, f"{name}: stalled")
        pieces = (reply.get_nested("VENDOR_DATA", "DATA") for reply in replies)
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))
