"""A damaged recording is either read into sound packets or refused with a clean message."""

import bz2
import gzip
import lzma
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recording_files import HOST, read
from tests.replay.test_recording_capture import FORMS, SEVERAL_INTERFACES
from tests.replay.test_recording_counters import RECORDED, counters
from tests.replay.test_recording_csv import SAVED_AS, TRACE
from wifiadapt.replay.recording import RecordingError

TEXTS = [RECORDED, counters((0, 0), (2**32 - 9, 5), (7, 60)), TRACE, SAVED_AS["decimal comma"]]
TEXTS.append(
    "time_s,direction,bytes\n2026-01-03T00:26:40Z,tx,9\n2026-01-03 01:26:41.5+01:00,rx,9\n"
)
SEEDS = {
    "csv": [text.encode() for text in TEXTS],
    "capture": [content for content, _ in FORMS.values()] + list(SEVERAL_INTERFACES.values()),
    "packed": [gzip.compress(FORMS["pcap"][0], mtime=0)]
    + [pack(RECORDED.encode()) for pack in (bz2.compress, lzma.compress)],
}
TOKENS = [b",", b'"', b"\n", b"\r", b"\0", b"-", b".", b"e300", b"nan", b"9" * 20, b"\xff" * 4]
edits = st.lists(
    st.tuples(
        st.integers(0, 1500),
        st.booleans(),
        st.one_of(st.binary(min_size=1, max_size=4), st.sampled_from(TOKENS)),
    ),
    min_size=1,
    max_size=4,
)


def check_read_or_refused(folder, content, host=None):
    try:
        recording, packets = read(folder, content, host)
    except RecordingError as error:
        assert str(error).startswith(str(folder)) and str(error).isprintable()
        return
    times = [0, *packets.time_s, recording.end_s]
    assert times == sorted(times) and math.isfinite(sum(times))
    assert min(packets.size, default=0) >= 0
    assert sum(packets.size) == recording.rx_bytes + recording.tx_bytes
    assert all(note.isprintable() for note in recording.notes)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("kind", SEEDS)
@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(data=st.data(), edits=edits, host=st.sampled_from([None, HOST]))
def test_damage_never_crashes_a_reader(tmp_path_factory, kind, data, edits, host):
    content = bytearray(data.draw(st.sampled_from(SEEDS[kind])))
    for position, overwrite, new in edits:
        at = position % len(content)
        content[at : at + overwrite * len(new)] = new
    check_read_or_refused(tmp_path_factory.getbasetemp(), bytes(content), host)
