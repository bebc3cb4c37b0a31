"""Read counter recordings, packet traces and captures as one stream of packets."""

import stat
from importlib.util import find_spec
from pathlib import Path

from wifiadapt.replay.recording.counters import CounterRecording
from wifiadapt.replay.recording.errors import RecordingError, naming
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import Table
from wifiadapt.replay.recording.trace import PacketTrace

__all__ = ["Packets", "Recording", "RecordingError", "open_recording"]

# pcapng, then pcap with microseconds, with nanoseconds and with longer record headers.
_CAPTURE_MAGICS = {0x0A0D0D0A, 0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34}


def open_recording(path: Path, host: str | None = None) -> Recording:
    """Open a recording of any kind, told by its content.

    `host` is the IP or MAC address whose traffic is taken from a capture. A CSV file needs none.
    """
    with naming(path):
        if not stat.S_ISREG(path.stat().st_mode):
            raise RecordingError("this is not a regular file; name a CSV, pcap or pcapng file")
        with path.open("rb") as file:
            magic = file.read(4)
        if _CAPTURE_MAGICS & {int.from_bytes(magic, "big"), int.from_bytes(magic, "little")}:
            return _open_capture(path, host)
        table = Table(path)
        if "direction" in table.names or "bytes" in table.names:
            return PacketTrace(table)
        return CounterRecording(table)


def _open_capture(path: Path, host: str | None) -> Recording:
    if find_spec("dpkt") is None:
        raise RecordingError(
            "reading a capture needs dpkt; install python3-dpkt, "
            "or `pip install dpkt` where wifiadapt is installed"
        )
    from wifiadapt.replay.recording.capture import Capture

    return Capture(path, host)
