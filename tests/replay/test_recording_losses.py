"""What a file's times have lost, and what is not scored, is said alike in every format."""

from datetime import UTC, datetime, timedelta, timezone
from itertools import accumulate
from random import Random

import pytest

from tests.recording_files import pcap, read
from tests.replay.test_recording_capture import CHATTER, RECEIVED, SENT, START
from wifiadapt.replay.recording import RecordingError, capture, open_recording, table


def trace(times, spell=repr):
    rows = (f"{spell(at)},{'rx' if row % 2 else 'tx'},90\n" for row, at in enumerate(times))
    return "time_s,direction,bytes\n" + "".join(rows)


def counters(times, spell=repr):
    rows = (f"{spell(at)},{90 * row},{60 * row},{row},{row},tx\n" for row, at in enumerate(times))
    return "time_s,rx_bytes,tx_bytes,rx_unicast,tx_unicast,first\n" + "".join(rows)


def captured(times):
    return pcap([(at, RECEIVED if row % 2 else SENT) for row, at in enumerate(times)])


def uneven(count, start=START, longest_s=0.1):
    dice = Random(1)
    return [
        round(start + at, 6) for at in accumulate(dice.uniform(0, longest_s) for _ in range(count))
    ]


def notes_on(tmp_path, content):
    """Less those that every capture, and every pause in counters, gets."""
    notes = read(tmp_path, content)[0].notes
    return [note for note in notes if not note.startswith(("The host is", "Rows are over"))]


each_format = pytest.mark.parametrize("make", [trace, counters, captured])
each_csv = pytest.mark.parametrize("make", [trace, counters])


@pytest.fixture(params=[False, True], ids=["whole", "in small pieces"], autouse=True)
def pieces(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(table, "BLOCK_CHARACTERS", 100)
        monkeypatch.setattr(capture, "CHUNK_PACKETS", 3)


@each_format
@pytest.mark.parametrize("decimals", [3, 6])
def test_fine_times_need_no_note(tmp_path, make, decimals):
    times = [round(at, decimals) for at in uneven(200, longest_s=0.002)]
    assert notes_on(tmp_path, make(times)) == []


@each_format
def test_whole_seconds_are_refused(tmp_path, make):
    with pytest.raises(RecordingError, match=r"times are too coarse.*three decimals"):
        read(tmp_path, make([round(at) for at in uneven(200)]))


@each_format
@pytest.mark.parametrize("decimals", [1, 2])
def test_rounded_times_get_a_note(tmp_path, make, decimals):
    times = [round(at, decimals) for at in uneven(200, longest_s=10**-decimals)]
    (note,) = notes_on(tmp_path, make(times))
    assert f"rounded to {10**-decimals} s" in note


@pytest.mark.parametrize(("make", "noted"), [(trace, True), (captured, True), (counters, False)])
def test_sparse_whole_seconds_may_be_rounded(tmp_path, make, noted):
    notes = notes_on(tmp_path, make(range(START, START + 40, 2)))
    assert any("rounded to 1 s" in note for note in notes) == noted


@each_csv
@pytest.mark.parametrize("count", [5, 200])
def test_times_that_a_spreadsheet_shortened_are_refused(tmp_path, make, count):
    with pytest.raises(RecordingError, match="have lost digits"):
        read(tmp_path, make(uneven(count), "{:.2E}".format))


@each_csv
def test_digits_lost_part_of_the_way_through_are_noticed(tmp_path, monkeypatch, make):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 4096)
    with pytest.raises(RecordingError, match="too coarse"):
        read(tmp_path, make(uneven(2500, start=99_950), "{:g}".format))


def test_a_long_file_with_lost_times_is_refused_before_much_is_played(tmp_path):
    (tmp_path / "a.csv").write_text(trace([START] * 30_000))
    played = []
    with pytest.raises(RecordingError, match="have lost digits"):
        played.extend(len(each.size) for each in open_recording(tmp_path / "a.csv").chunks())
    assert sum(played) <= 1000


def moment(at, hours=0):
    return datetime.fromtimestamp(at, timezone(timedelta(hours=hours)) if hours else UTC)


ISO = {
    "no zone": lambda at: moment(at).replace(tzinfo=None).isoformat(),
    "a space": lambda at: str(moment(at).replace(tzinfo=None)),
    "Z": lambda at: moment(at).strftime("%FT%T.%fZ"),
    "UTC": lambda at: moment(at).strftime("%F %T.%f UTC"),
    "a zone that changes": lambda at: moment(at, 2 if at < START + 1 else 1).isoformat(),
    "date -Ins": lambda at: moment(at, -5).strftime('"%FT%T,%f000-05:00"'),
}


@each_csv
@pytest.mark.parametrize("spell", ISO.values(), ids=ISO)
def test_dates_give_the_same_packets_as_seconds(tmp_path, make, spell):
    times = [START, *uneven(50)]
    assert read(tmp_path, make(times, spell))[1] == read(tmp_path, make(times))[1]


@pytest.mark.parametrize("text", ["03/01/2026 14:26:40", "14:26:40.25", "26:40.2"])
def test_other_dates_are_refused_with_an_example(tmp_path, text):
    with pytest.raises(RecordingError, match=f"line 2: time_s is '{text}'.*like 2026-01-03T"):
        read(tmp_path, trace([text], str))


def serial(spelling):
    return lambda at: format(25_569 + at / 86_400, spelling)


@each_csv
@pytest.mark.parametrize("spelling", [".10f", ".5f", ".2f", ".0f"])
@pytest.mark.parametrize(("count", "longest_s"), [(5, 0.2), (1200, 0.2), (200, 60)])
def test_serial_dates_are_named(tmp_path, make, spelling, count, longest_s):
    with pytest.raises(RecordingError, match="serial date"):
        read(tmp_path, make(uneven(count, longest_s=longest_s), serial(spelling)))


def test_days_of_serial_dates_are_named(tmp_path):
    times = range(START, START + 2 * 86_400, 60)
    with pytest.raises(RecordingError, match=r"serial dates.*multiply by 86400"):
        read(tmp_path, counters(times, serial(".10f")))
    (note,) = notes_on(tmp_path, trace(times, serial(".10f")))
    assert "serial dates" in note


@each_format
@pytest.mark.parametrize("start", [25_569, 46_000, 73_050])
def test_uptime_is_not_taken_for_serial_dates(tmp_path, make, start):
    assert notes_on(tmp_path, make(uneven(200, start))) == []


@pytest.mark.parametrize(
    ("make", "start", "longest_s"),
    [(counters, 46_000, 0.1), (captured, 46_000, 1e-4), (trace, 25_000, 1e-4), (trace, 74e3, 1e-4)],
)
def test_a_moment_of_uptime_is_not_taken_for_serial_dates(tmp_path, make, start, longest_s):
    assert notes_on(tmp_path, make(uneven(10, start, longest_s))) == []


def test_a_trace_that_may_be_serial_dates_or_uptime_is_read_with_a_note(tmp_path):
    (note,) = notes_on(tmp_path, trace(uneven(10, 46_000)))
    assert "serial dates" in note


@each_csv
def test_milliseconds_since_1970_are_refused(tmp_path, make):
    with pytest.raises(RecordingError, match=r"line 2: .*not milliseconds"):
        read(tmp_path, make([at * 1000 for at in uneven(20)]))


@pytest.mark.parametrize(("start", "noted"), [(0, True), (START, False)])
def test_a_trace_that_does_not_say_its_unit_gets_a_note(tmp_path, start, noted):
    notes = notes_on(tmp_path, trace(uneven(20, start)).replace("time_s", "timestamp"))
    assert ["taken to be seconds" in note for note in notes] == [True] * noted


def stepped(seconds, start=START):
    return [at + seconds * (row >= 20) for row, at in enumerate(uneven(40, start))]


@each_format
@pytest.mark.parametrize(("seconds", "said"), [(3 * 86_400, "3 days"), (900, "0:15:00")])
def test_a_clock_set_forward_gets_a_note(tmp_path, make, seconds, said):
    (note,) = notes_on(tmp_path, make(stepped(seconds)))
    assert f"gap of {said}" in note and "100% of the recording" in note
    assert f"before {'packet 21' if make is captured else 'line 22'}," in note


@pytest.mark.parametrize(("gap_s", "noted"), [(900, False), (3700, True)])
def test_a_sleepy_device_gets_a_note_only_for_a_gap_of_an_hour(tmp_path, gap_s, noted):
    times = list(accumulate([900.001] * 60 + [gap_s]))
    assert bool(notes_on(tmp_path, trace(times))) == noted


@each_format
def test_a_clock_set_back_is_refused(tmp_path, make):
    with pytest.raises(RecordingError, match=r"backwards by 3600 s.*clock was set back"):
        read(tmp_path, make(stepped(-3600)))


@each_format
def test_a_clock_that_learns_the_date_is_joined(tmp_path, make):
    recording, _ = read(tmp_path, make(stepped(START, start=20)))
    times = uneven(40, 0)
    assert recording.end_s == pytest.approx(times[19] - times[0] + times[39] - times[20], abs=3e-6)
    assert any("leaps by over 366 days" in note for note in recording.notes)


def stream_as_trace(times):
    rows = (f"{at},rx,680,multicast\n" for at in times)
    return "time_s,direction,bytes,cast\n0,tx,9,\n0,rx,9,\n" + "".join(rows)


def stream_as_capture(times):
    return pcap([(0, SENT), (0, RECEIVED), *((at, CHATTER) for at in times)])


def stream_as_counters(times):
    rows = (
        f"{tick / 10},{680 * sum(at < tick / 10 for at in times)},0,1,0\n" for tick in range(1, 300)
    )
    return "time_s,rx_bytes,tx_bytes,rx_unicast,tx_unicast\n0,0,0,0,0\n" + "".join(rows)


@pytest.mark.parametrize("make", [stream_as_trace, stream_as_capture, stream_as_counters])
@pytest.mark.parametrize(
    ("per_s", "count", "noted"), [(44, 880, True), (44, 200, False), (2, 50, False)]
)
def test_a_multicast_stream_gets_a_note_and_chatter_does_not(tmp_path, make, per_s, count, noted):
    notes = notes_on(tmp_path, make([1 + index / per_s for index in range(count)]))
    assert ["group packets are not scored" in note for note in notes] == [True] * noted
