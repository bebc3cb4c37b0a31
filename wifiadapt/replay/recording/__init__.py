"""Read counter recordings, packet traces and captures as one stream of packets."""

from importlib.util import find_spec
from pathlib import Path

from wifiadapt.replay.recording.counters import CounterRecording
from wifiadapt.replay.recording.source import RecordingError, opened
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import Table
from wifiadapt.replay.recording.trace import PacketTrace

__all__ = ["Packets", "Recording", "RecordingError", "open_recording"]

# pcapng, then pcap with microseconds, with nanoseconds and with longer record headers.
_CAPTURE_MAGICS = {0x0A0D0D0A, 0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34}


def open_recording(path: Path | str, host: str | None = None) -> Recording:
    """Open a recording of any kind. `host` is the IP or MAC address to follow in a capture."""
    with opened(path := Path(path), []) as (file, _):
        magic = file.peek(4)[:4]
        if _CAPTURE_MAGICS.isdisjoint({int.from_bytes(magic), int.from_bytes(magic, "little")}):
            with Table(file) as table:
                is_trace = "direction" in table.names or "bytes" in table.names
                return PacketTrace(path) if is_trace else CounterRecording(path, table)
        if find_spec("dpkt") is None:
            raise RecordingError(
                "reading a capture needs dpkt; install python3-dpkt, "
                "or `pip install dpkt` where wifiadapt is installed"
            )
        from wifiadapt.replay.recording.capture import Capture

        return Capture(path, file, host)
