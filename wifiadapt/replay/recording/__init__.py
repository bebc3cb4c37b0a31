"""Read counter recordings, packet traces and captures as one stream of packets."""

from pathlib import Path

from wifiadapt.replay.recording.counters import CounterRecording
from wifiadapt.replay.recording.errors import RecordingError, naming
from wifiadapt.replay.recording.stream import Packets, Recording
from wifiadapt.replay.recording.table import Table
from wifiadapt.replay.recording.trace import PacketTrace

__all__ = ["Packets", "Recording", "RecordingError", "open_recording"]


def open_recording(path: Path, host: str | None = None) -> Recording:
    """Open a recording of any kind, told by its content.

    `host` is the IP or MAC address whose traffic is taken from a capture. A CSV file needs none.
    """
    with naming(path):
        path.stat()
        if not path.is_file():
            raise RecordingError("this is not a regular file; name a CSV, pcap or pcapng file")
        table = Table(path)
        if "direction" in table.names or "bytes" in table.names:
            return PacketTrace(table)
        return CounterRecording(table)
