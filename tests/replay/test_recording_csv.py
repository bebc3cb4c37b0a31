"""Packet traces, and what both CSV forms share."""

import os
import tracemalloc

import pytest

from tests.recording_files import read
from wifiadapt.replay.recording import RecordingError, open_recording, table

HEADER = "time_s,direction,bytes,cast,flow\n"
TRACE = HEADER + "10.5,tx,90,unicast,0\n10.75,rx,1500,unicast,0\n1012.125,rx,60,group,7\n"


def test_a_packet_trace(tmp_path):
    recording, packets = read(tmp_path, TRACE)
    assert packets == (
        [0, 0.25, 1001.625],
        [False, True, True],
        [90, 1500, 60],
        [True, True, False],
        [0, 0, 7],
        [False] * 3,
    )
    assert (recording.kind, recording.hardware, recording.dtim) == ("packets", None, None)
    assert (recording.end_s, recording.rx_bytes, recording.tx_bytes) == (1001.625, 1560, 90)
    assert (recording.notes, recording.progress) == ([], 1)


def test_cast_and_flow_are_optional(tmp_path):
    _, packets = read(tmp_path, "bytes,time_s,direction\n90,0,tx\n70,1,rx\n")
    assert (packets.size, packets.unicast, packets.flow) == ([90, 70], [True, True], [0, 0])


def test_a_flow_may_be_any_label(tmp_path):
    _, packets = read(tmp_path, HEADER + "0,tx,9,,ssh\n1,rx,9,,dns\n2,rx,9,,ssh\n")
    assert packets.flow[0] == packets.flow[2] != packets.flow[1]
    _, packets = read(tmp_path, HEADER + f"0,tx,9,,7\n1,rx,9,,{'9' * 30}\n")
    assert packets.flow[0] == 7 != packets.flow[1]


def test_a_wall_clock_gives_the_same_times(tmp_path):
    _, packets = read(tmp_path, "time_s,direction,bytes\n1790000000.1,tx,9\n1790000000.3,rx,9\n")
    assert packets.time_s == [0, 0.2]


SAVED_AS = {
    "windows": "\ufeff" + TRACE.replace("\n", "\r\n"),
    "old mac": TRACE.replace("\n", "\r"),
    "decimal comma": TRACE.replace(",", ";").replace(".", ","),
    "quoted decimal comma": TRACE.replace("10.5", '"10,5"'),
    "tabs": TRACE.replace(",", "\t"),
    "spaces and capitals": TRACE.replace(",", " , ").upper(),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in TRACE.splitlines()),
    "title and empty rows": "My Pi,,,,\n\n" + TRACE.replace("0\n", "0\n,,,,\n\n# a remark\n"),
    "extra columns": TRACE.replace("\n", ",note,\n"),
    "thousands": TRACE.replace("1500", '"1,500"').replace("1012.125", '"1,012.125"'),
    "german thousands": TRACE.replace(",", ";").replace("1500", "1.500").replace("1012.", "1.012,"),
    "french thousands": TRACE.replace("1500", "1\u202f500"),
    "whole decimals": TRACE.replace("1500", "1500.00").replace("10.5", "1.05E+01"),
    "no last line end": TRACE.rstrip(),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_saved_another_way_reads_the_same(tmp_path, text):
    assert read(tmp_path, text)[1] == read(tmp_path, TRACE)[1]


@pytest.mark.parametrize(
    "tail", ["1013", "1013,rx,15", "1013,rx,1500,uni", "\0" * 300_000], ids=len
)
def test_a_cut_off_last_line_is_dropped_with_a_note(tmp_path, tail):
    recording, packets = read(tmp_path, TRACE + tail)
    assert packets.size == [90, 1500, 60]
    assert recording.notes == ["Line 5 is cut off and was dropped."]


def test_a_last_number_that_may_be_cut_gets_a_note(tmp_path):
    recording, _ = read(tmp_path, "time_s,direction,bytes\n0,tx,90\n1,rx,15")
    assert "Line 3 has no line end" in recording.notes[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5,rx,60,unicast,0", "time runs backwards by 1007.12 s"),
        ("1e9,rx,60,unicast,0", "time 1000000000 is not within 366 days"),
        ("1e308,rx,60,unicast,0", "not within 366 days"),
        ("nan,rx,60,unicast,0", "time_s is 'nan'"),
        ("1e999,rx,60,unicast,0", "time inf is not within 366 days"),
        ("#VALUE!,rx,60,unicast,0", "time_s is '#VALUE!'"),
        ("2000,in,60,unicast,0", "direction is 'in', but must be rx or tx"),
        ("2000,rx,-60,unicast,0", "bytes is '-60'"),
        ("2000,rx,6.5,unicast,0", "whole number"),
        ("2000,rx,,unicast,0", "bytes is empty"),
        ("2000,rx,9999999999,unicast,0", "from 0 to 4294967295"),
        ("2000,rx,60.000,unicast,0", "may mean 60 or 60000"),
        ("2000,rx,1.23457E+11,unicast,0", "lost its last digits"),
        ("2000,rx,60,unicast,0,5", "6 cells, but the header has 5"),
        ("2000,rx,6", "3 cells, but the header has 5"),
        ("2000,\x1b[2J,60,unicast,0", r"'\\x1b\[2J'"),
        (HEADER.strip(), "a second header"),
        ("9" * 5000, "longer than 4096"),
    ],
    ids=lambda text: text[:30],
)
@pytest.mark.parametrize("block", [16, table.BLOCK_CHARACTERS])
def test_a_bad_row_is_named(tmp_path, monkeypatch, row, cause, block):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", block)
    with pytest.raises(RecordingError, match=f"recording: line 6: .*{cause}"):
        read(tmp_path, f"{TRACE}\n{row}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        (HEADER, "no complete row"),
        ("time_s,bytes\n0,1\n", "lacks the column direction"),
        ("time_s,direction,bytes,bytes\n0,rx,1,1\n", "repeats the column bytes"),
        ("a,b\n1,2\n", "not pcap, pcapng or UTF-8 CSV"),
        (TRACE.encode("utf-16"), "UTF-16 text; save it as CSV UTF-8"),
        (TRACE.encode("utf-16-be"), "UTF-16 text"),
        (TRACE.encode("utf-16-le"), "UTF-16 text"),
        ("time_ms,rx_bytes,tx_bytes\n0,0,0\n", "lacks the column time_s.*Rename"),
        ("time_s,in,out\n0,0,0\n", "lacks .* one of bytes"),
        ("time,uptime,rx_bytes,tx_bytes\n0,0,0,0\n", "repeats the column time_s"),
        ("ts,rx_bytes,tx_bytes\n0,0,0\n" * 2, "line 3: a second header"),
        ("ts,iface,rx_bytes,tx_bytes\n0,lo,0,0\n0,wlan0,0,0\n", "several interfaces"),
        (TRACE.replace("time_s", "when"), "lacks the column time_s"),
        ('"No.","Time","Source","Length"\n"1","0.0","::1","74"\n', "Wireshark's .* pcapng"),
        (
            "time_s,direction,bytes,interface\n0,rx,1,wlan0\n1,rx,1,eth0\n",
            "line 3: interface is 'eth0', so there are several interfaces",
        ),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, content, cause):
    with pytest.raises(RecordingError, match=cause):
        read(tmp_path, content)


def test_a_missing_file_a_folder_and_a_pipe_are_refused(tmp_path):
    with pytest.raises(RecordingError, match=r"\\x1b\.csv': cannot be read: No such file"):
        open_recording(tmp_path / "\x1b.csv")
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(RecordingError, match="not a regular file"):
            open_recording(path)


def test_standard_input_is_refused_with_the_cure():
    with pytest.raises(RecordingError, match=r"^-: .*standard input.*save the recording"):
        open_recording("-")


def test_a_recording_can_be_read_again(tmp_path):
    recording, _ = read(tmp_path, TRACE + "10")
    assert sum(len(chunk.size) for chunk in recording.chunks()) == 3
    assert (recording.rx_bytes, len(recording.notes)) == (1560, 1)


def test_a_long_file_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 8192)
    path = tmp_path / "long.csv"
    path.write_text(HEADER + "".join(f"{second},rx,60,group,0\n" for second in range(50_000)))
    recording = open_recording(path)
    tracemalloc.start()
    progress = [recording.progress for _ in recording.chunks()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2
    assert progress == sorted(progress)
    assert progress[0] < 0.2 and progress[-1] == 1
