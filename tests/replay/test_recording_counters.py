"""Counter recordings."""

import numpy as np
import pytest

from tests.recording_files import read
from wifiadapt.radio.chatter import is_traffic
from wifiadapt.replay.recording import RecordingError, table

RECORDED = """\
time_s,rx_bytes,tx_bytes,rx_packets,tx_packets,rx_unicast,tx_unicast,first,hardware,dtim
0.0,1000,500,10,5,0,0,,brcmfmac,3
0.1,1100,560,11,6,1,1,tx,,
0.2,1300,630,12,7,2,2,rx,,
0.3,91300,630,99,7,2,2,,,
0.4,91340,630,100,7,3,2,rx,,
0.5,91340,710,100,8,3,2,,,
0.6,91340,710,100,8,3,2,,,
"""


def counters(*rows, step=0.1):
    lines = (f"{index * step:.3f},{rx},{tx}\n" for index, (rx, tx) in enumerate(rows))
    return "time_s,rx_bytes,tx_bytes\n" + "".join(lines)


@pytest.fixture(params=[7, table.BLOCK_CHARACTERS], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", request.param)


def test_what_record_writes(tmp_path):
    recording, packets = read(tmp_path, RECORDED)
    assert list(zip(*packets[:4], strict=True)) == [
        (0.1, False, 60, True),
        (0.1, True, 100, True),
        (0.2, True, 200, True),
        (0.2, False, 70, True),
        (0.3, True, 90_000, False),
        (0.4, True, 40, True),
        (0.5, False, 80, False),
    ]
    assert not any(packets.flow) and not any(packets.order_unknown)
    assert (recording.kind, recording.hardware, recording.dtim) == ("counters", "brcmfmac", 3)
    assert (recording.end_s, recording.rx_bytes, recording.tx_bytes) == (0.6, 90_340, 210)
    assert recording.notes == []


@pytest.mark.parametrize("empty_columns", [False, True])
def test_bytes_alone_are_judged_by_the_chatter_rule(tmp_path, empty_columns):
    text = counters((0, 0), (300, 0), (400, 50), (9400, 50))
    if empty_columns:
        text = text.replace("\n", ",,,\n").replace(",,,", ",rx_unicast,tx_unicast,first", 1)
    recording, packets = read(tmp_path, text)
    assert packets.inbound == [True, True, False, True]
    assert packets.unicast == [False, True, True, True]
    assert packets.order_unknown == [False, True, False, False]
    assert "broadcast from unicast" in recording.notes[0]
    assert "who spoke first" in recording.notes[1]


@pytest.mark.parametrize(
    "header",
    [
        "timestamp,rx_bytes,tx_bytes",
        "time,bytes_recv,bytes_sent",
        "Time (s),RX-Bytes,TX [bytes]",
        "uptime,ifHCInOctets,ifHCOutOctets",
        "Time,14:26\nts,rx_bytes,tx_bytes",
    ],
)
def test_a_loggers_header_is_read(tmp_path, header):
    text = counters((0, 0), (300, 0), (400, 50))
    ours, expected = read(tmp_path, text)
    theirs, packets = read(tmp_path, text.replace("time_s,rx_bytes,tx_bytes", header))
    assert (packets, theirs.notes) == (expected, ours.notes)


def test_our_name_for_a_column_is_preferred_to_a_loggers(tmp_path):
    _, packets = read(tmp_path, "timestamp,time_s,rx_bytes,tx_bytes\n7,0,0,0\n9,0.1,5,0\n")
    assert packets.time_s == [0.1]


def test_the_chatter_rule_is_the_same_for_numbers_and_arrays():
    samples = [(6400, 0, 0.1), (6401, 0, 0.1), (6400, 0, 0.0), (6401, 0, 1.0), (0, 1, 1.0)]
    expected = [False, True, False, False, True]
    assert [is_traffic(*sample) for sample in samples] == expected
    assert is_traffic(*map(np.array, zip(*samples, strict=True))).tolist() == expected


def test_a_unicast_packet_counted_before_its_bytes_is_kept(tmp_path):
    _, packets = read(tmp_path, RECORDED + "0.7,91340,710,100,8,4,2,rx,,\n")
    assert (packets.time_s[-1], packets.size[-1], packets.unicast[-1]) == (0.7, 0, True)


def test_a_silent_recording_has_a_length_and_no_packets(tmp_path):
    recording, packets = read(tmp_path, counters(*[(5, 5)] * 4))
    assert (recording.end_s, packets.size) == (0.3, [])


@pytest.mark.parametrize("top", [2**32, 2**64])
def test_a_wrap_is_counted_exactly(tmp_path, top):
    recording, packets = read(tmp_path, counters((top - 101, top - 9), (top - 1, top - 9), (49, 1)))
    assert packets.size == [100, 50, 10]
    assert not any("reset" in note for note in recording.notes)


@pytest.mark.parametrize("before", [5000, 4_000_000_000, 2**32 + 5, 2**63])
def test_a_reset_is_no_traffic(tmp_path, before):
    recording, packets = read(tmp_path, counters((before, 7), (900, 80), (950, 80)))
    assert (packets.time_s, packets.size) == ([0.2], [50])
    assert "reset once, first at line 3" in recording.notes[0]


def test_a_reboot_in_a_long_pause_is_not_taken_for_a_wrap(tmp_path):
    recording, _ = read(tmp_path, counters((3 * 10**9, 0), (3 * 10**9, 0)) + "600,10,0\n")
    assert recording.rx_bytes == 0
    assert "over 2.5 s apart once" in recording.notes[1]


def test_an_impossible_leap_is_no_traffic(tmp_path):
    recording, _ = read(tmp_path, counters((0, 0), (10**15, 0), (10**15 + 60, 0)))
    assert recording.rx_bytes == 60


def test_a_recording_killed_at_any_byte_stays_usable(tmp_path):
    whole = list(zip(*read(tmp_path, RECORDED)[1], strict=True))
    for length in range(RECORDED.index("0.2,"), len(RECORDED)):
        recording, packets = read(tmp_path, RECORDED[:length])
        assert list(zip(*packets, strict=True)) == whole[: len(packets.size)]
        at_row_end = "\n" in RECORDED[length - 1 : length + 1]
        assert any("cut off" in note for note in recording.notes) != at_row_end


def test_a_last_number_cut_short_is_no_reset(tmp_path):
    recording, packets = read(tmp_path, counters((0, 1000), (0, 1100), (0, 1200))[:-2])
    assert packets.size == [100]
    assert recording.notes[0] == "Line 4 is cut off and was dropped."


def test_one_sample_a_second_is_accepted_with_a_note(tmp_path):
    recording, _ = read(tmp_path, counters((0, 0), (9, 9), (99, 99), step=1))
    assert "about 1 s apart" in recording.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (counters((0, 0), (9, 9), (99, 99), step=10), "about 10 s apart, too coarse"),
        (counters((0, 0)), "two different times"),
        (counters(*[(900, 80), (60, 0)] * 10), "line 3: .* must be cumulative"),
        (counters((0, 0), (2**64, 0)), f"line 3: rx_bytes .* to {2**64 - 1}"),
        (RECORDED.replace("brcmfmac", "pi"), "line 2: hardware is 'pi'"),
        (RECORDED.replace("brcmfmac,3", "brcmfmac,0"), "line 2: dtim is '0'"),
        (RECORDED.replace("tx,,", "me,,"), "line 3: first is 'me', but must be rx, tx or empty"),
        (RECORDED.replace("630,99,7,2,2,,,", "6"), "line 5: there are 3 cells"),
    ],
    ids=range(8),
)
def test_counters_that_cannot_be_judged_are_refused(tmp_path, text, cause):
    with pytest.raises(RecordingError, match=cause):
        read(tmp_path, text)
