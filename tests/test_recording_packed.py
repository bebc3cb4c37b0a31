"""Compressed recordings."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile

import pytest

from tests.recording_files import pcap, read
from tests.test_recording_capture import FORMS, START, WIRED
from tests.test_recording_counters import RECORDED, counters
from tests.test_recording_csv import TRACE
from wifiadapt.replay.recording import RecordingError, open_recording

PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "lzma": lambda content: lzma.compress(content, lzma.FORMAT_ALONE),
}
CONTENTS = {
    "counters": RECORDED.encode(),
    "trace": TRACE.encode(),
    "pcap": FORMS["pcap"][0],
    "pcapng": FORMS["pcapng"][0],
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
GROWING = counters(*((row**2, row) for row in range(30_000))).encode()


@each_packer
@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
def test_a_packed_file_reads_the_same(tmp_path, pack, content):
    (plain, expected), (packed, packets) = read(tmp_path, content), read(tmp_path, pack(content))
    assert (packets, packed.notes, packed.dtim) == (expected, plain.notes, plain.dtim)


def test_a_packed_file_that_is_cut_off_keeps_its_start(tmp_path):
    content = gzip.compress(GROWING)
    recording, packets = read(tmp_path, content[: len(content) // 2])
    assert 1000 < recording.end_s < 2000
    assert packets.size == read(tmp_path, GROWING)[1].size[: len(packets.size)]
    assert "compressed data is cut off" in recording.notes[0]


@each_packer
def test_damage_to_packed_data_is_named(tmp_path, pack):
    content = bytearray(pack(GROWING[:9000]))
    content[20:60] = b"\xff" * 40
    with pytest.raises(RecordingError, match="compressed data is damaged"):
        read(tmp_path, bytes(content))


def test_progress_follows_the_packed_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(GROWING))
    recording = open_recording(str(tmp_path / "a.gz"))
    assert 0 < next(recording.progress for _ in recording.chunks()) < 0.9


def tarred(content):
    member = tarfile.TarInfo("a.csv")
    member.size = len(content)
    return member.tobuf() + content


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    return buffer.getvalue()


REFUSED = {
    "longer than 4096": gzip.compress(TRACE.encode() + b"9" * 5000 + b"\n"),
    "over 16 MiB": gzip.compress(pcap(WIRED) + struct.pack("<4I", START, 0, 2**30, 60)),
    "over 1000 to 1; unpack it": bz2.compress(TRACE.encode() + bytes(2_000_000)),
    "an archive": zipped(TRACE),
    "unpack it": gzip.compress(tarred(TRACE.encode())),
    "other than gzip": b"\x28\xb5\x2f\xfd" + bytes(20),
}


@pytest.mark.parametrize(("cause", "content"), REFUSED.items(), ids=REFUSED)
def test_packing_is_no_way_round_the_limits(tmp_path, cause, content):
    with pytest.raises(RecordingError, match=cause):
        read(tmp_path, content)
