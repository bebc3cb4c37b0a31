"""Compressed recordings."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
from random import Random

import pytest

from tests.recording_files import pcap, read
from tests.replay.test_recording_capture import FORMS, START, WIRED
from tests.replay.test_recording_counters import RECORDED, counters
from tests.replay.test_recording_csv import TRACE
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
    assert sum("compressed" in note for note in recording.notes) == 1


@each_packer
def test_damage_to_packed_data_is_named(tmp_path, pack):
    content = bytearray(pack(GROWING[:9000]))
    content[20:60] = b"\xff" * 40
    with pytest.raises(RecordingError, match="compressed data is damaged"):
        read(tmp_path, bytes(content))


@each_packer
@pytest.mark.parametrize("content", [GROWING, CONTENTS["pcapng"]], ids=["counters", "pcapng"])
def test_several_streams_read_as_one(tmp_path, pack, content):
    packed = pack(content[:100]) + pack(b"") + pack(content[100:])
    (plain, expected), (joined, packets) = read(tmp_path, content), read(tmp_path, packed)
    assert (packets, joined.notes) == (expected, plain.notes)


@each_packer
@pytest.mark.parametrize("tail", [b"\n", b"garbage" * 9, bytes(4), bytes(20_000)], ids=len)
def test_what_follows_the_last_stream_may_be_a_lost_stream(tmp_path, pack, tail):
    with pytest.raises(RecordingError, match="compressed data is damaged"):
        read(tmp_path, pack(CONTENTS["trace"]) + tail)


def test_damage_is_blamed_and_not_the_bad_row_that_it_makes(tmp_path):
    content = gzip.compress(GROWING, compresslevel=0).replace(b"\n0.500,", b"\n0.5x0,")
    with pytest.raises(RecordingError, match="compressed data is damaged"):
        read(tmp_path, content)


def test_a_cut_that_leaves_nothing_to_read_is_named(tmp_path):
    with pytest.raises(RecordingError, match=r"cut off .*none can be unpacked"):
        read(tmp_path, bz2.compress(CONTENTS["trace"])[:-20])
    with pytest.raises(RecordingError, match=r"no complete row.*compressed data is cut off"):
        read(tmp_path, gzip.compress(CONTENTS["trace"], compresslevel=0)[:50])


def said_of(tmp_path, content):
    """The packets, or None if the file is refused; and the notes or the refusal."""
    try:
        recording, packets = read(tmp_path, content)
    except RecordingError as error:
        return None, str(error).removeprefix(str(tmp_path))
    return packets, " ".join(recording.notes)


@pytest.mark.parametrize("packer", ["gzip", "bzip2", "xz"])
@pytest.mark.parametrize("streams", [1, 3])
@pytest.mark.parametrize("content", [GROWING[:1500], pcap(WIRED)], ids=["counters", "pcap"])
def test_no_flipped_bit_or_cut_passes_for_a_shorter_recording(tmp_path, packer, streams, content):
    step = len(content) // streams + 1
    parts = [PACKERS[packer](content[at : at + step]) for at in range(0, len(content), step)]
    packed, dice, whole = b"".join(parts), Random(1), said_of(tmp_path, content)
    joins = [len(b"".join(parts[:count])) for count in range(1, streams + 1)]
    near_joins = {join + by for join in joins for by in range(-12, 13)}
    places = sorted({*dice.sample(range(len(packed)), 80), *near_joins} & {*range(3, len(packed))})
    taken_for_cuts = 0
    for at in places:
        flipped = bytearray(packed)
        flipped[at] ^= 1 << dice.randrange(8)
        packets, said = said_of(tmp_path, flipped)
        # Some bits, such as those of gzip's timestamp, have no bearing on the content.
        assert (packets, said) == whole or "damaged" in said, at
        taken_for_cuts += packets is not None and "damaged" in said
        if at not in joins:
            assert "compressed data is cut off" in said_of(tmp_path, packed[:at])[1], at
    assert taken_for_cuts <= len(places) / 20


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
