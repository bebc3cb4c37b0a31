"""Captures in pcap and pcapng."""

import struct
import subprocess
import sys

import pytest

from tests.recording_files import (
    EVERYONE,
    HOST,
    HOST_MAC,
    PEER,
    PEER_MAC,
    ROUTER_MAC,
    SERVER,
    block,
    ethernet,
    pcap,
    pcapng,
    read,
    sll,
    sll2,
    udp,
)
from wifiadapt.replay.recording import RecordingError, capture

START = 1_790_000_000
REQUEST = udp(HOST, SERVER)
REPLY = udp(SERVER, HOST, (53, 5000), ttl=55, payload=900)
OTHER_REQUEST = udp(HOST, SERVER, (5001, 53))
MDNS = udp(PEER, "224.0.0.251", (5353, 5353), ttl=255)
SENT = ethernet(HOST_MAC, ROUTER_MAC, REQUEST)
RECEIVED = ethernet(ROUTER_MAC, HOST_MAC, REPLY)
CHATTER = ethernet(PEER_MAC, EVERYONE, MDNS)
FROM_PEER = ethernet(PEER_MAC, ROUTER_MAC, udp(PEER, SERVER))
LOOPED = udp("127.0.0.1", "127.0.0.1")


def timed(*packets):
    return [(START + index / 4, packet) for index, packet in enumerate(packets)]


def cooked(wrap):
    return timed(
        wrap(4, HOST_MAC, REQUEST),
        wrap(0, ROUTER_MAC, REPLY),
        wrap(2, PEER_MAC, MDNS),
        wrap(4, HOST_MAC, OTHER_REQUEST),
    )


WIRED = timed(SENT, RECEIVED, CHATTER, ethernet(HOST_MAC, ROUTER_MAC, OTHER_REQUEST))
FORMS = {
    "pcap": (pcap(WIRED), 14),
    "big-endian nanoseconds": (pcap(WIRED, order=">", nano=True), 14),
    "nanoseconds": (pcap(WIRED, nano=True), 14),
    "headers only": (pcap(WIRED, snap=54), 14),
    "vlan": (pcap([(at, raw[:12] + b"\x81\0\0\5" + raw[12:]) for at, raw in WIRED]), 18),
    "pcapng": (pcapng(WIRED), 14),
    "pcapng headers only": (pcapng(WIRED, snap=54), 14),
    "pcapng big-endian nanoseconds": (pcapng(WIRED, [("wlan0", 1, 9)], ">"), 14),
    "pcapng binary ticks": (pcapng(WIRED, [("wlan0", 1, 128 + 10)]), 14),
    "pcapng sections": (pcapng(WIRED[:2]) + pcapng(WIRED[2:], [("wlan0", 1, 9)], ">"), 14),
    "pcapng statistics": (pcapng(WIRED) + block(5, bytes(12)), 14),
    "cooked": (pcap(cooked(sll), 113), 16),
    "cooked v2": (pcap(cooked(sll2), 276), 20),
    "raw": (pcap(timed(REQUEST, REPLY, MDNS, OTHER_REQUEST), 101), 0),
}


@pytest.mark.parametrize("host", [None, HOST])
@pytest.mark.parametrize(("content", "link_bytes"), FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_packets(tmp_path, content, link_bytes, host):
    recording, packets = read(tmp_path, content, host)
    assert packets.time_s == [0, 0.25, 0.5, 0.75]
    assert packets.inbound == [False, True, True, False]
    assert packets.size == [size + link_bytes for size in (40, 928, 40, 40)]
    assert packets.unicast == [True, True, False, True]
    assert packets.flow[0] == packets.flow[1] and len(set(packets.flow)) == 3
    assert (recording.kind, recording.end_s) == ("packets", 0.75)
    assert len(recording.notes) == 1 and HOST in recording.notes[0]


def test_two_neighbours_are_listed_and_either_can_be_named(tmp_path):
    content = pcap(
        timed(
            ethernet(HOST_MAC, PEER_MAC, udp(HOST, PEER)),
            ethernet(PEER_MAC, HOST_MAC, udp(PEER, HOST)),
        )
    )
    with pytest.raises(RecordingError, match=f"--host.*{HOST} at 02:00:00:00:00:20.*{PEER}"):
        read(tmp_path, content)
    assert read(tmp_path, content, HOST)[1].inbound == [False, True]
    assert read(tmp_path, content, "02-00-00-00-00-30")[1].inbound == [True, False]


def test_a_capture_of_a_whole_network_needs_a_host(tmp_path):
    content = pcap(timed(SENT, RECEIVED, RECEIVED, FROM_PEER, FROM_PEER))
    with pytest.raises(RecordingError, match="not clear which host"):
        read(tmp_path, content)
    recording, packets = read(tmp_path, content, HOST)
    assert packets.inbound == [False, True, True]
    assert "left out, as other hosts' or interfaces': 2" in recording.notes[1]


def test_a_named_host_brings_its_other_addresses(tmp_path):
    version_6 = ethernet(HOST_MAC, ROUTER_MAC, udp("2001:db8::20", "2001:db8:1::1"))
    arp = ethernet(HOST_MAC, EVERYONE, bytes(28), kind=b"\x08\x06")
    _, packets = read(tmp_path, pcap(timed(SENT, version_6, arp)), HOST)
    assert (packets.inbound, packets.unicast) == ([False] * 3, [True, True, False])


def test_a_named_server_does_not_bring_all_of_its_routers_traffic(tmp_path):
    elsewhere = ethernet(HOST_MAC, ROUTER_MAC, udp(HOST, "198.51.100.1"))
    _, packets = read(tmp_path, pcap(timed(SENT, RECEIVED, elsewhere)), SERVER)
    assert packets.inbound == [True, False]


@pytest.mark.parametrize("host", [None, f"{HOST}, 2001:db8::20"])
def test_raw_ip_has_the_host_in_both_versions(tmp_path, host):
    out, back = udp("2001:db8::20", "2001:db8:1::1"), udp("2001:db8:1::1", "2001:db8::20", ttl=50)
    _, packets = read(tmp_path, pcap(timed(REQUEST, out, back, REPLY), 101), host)
    assert packets.inbound == [False, False, True, True]


def test_a_named_host_may_first_appear_late(tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "SURVEY_PACKETS", 1)
    assert read(tmp_path, pcap(timed(FROM_PEER, SENT)), HOST)[1].inbound == [False]


SEVERAL_INTERFACES = {
    "pcapng": pcapng(
        [(START, SENT, 1), (START - 5, udp("10.8.0.2", SERVER), 0), (START + 1, RECEIVED, 1)],
        [("tun0", 101, 6), ("wlan0", 1, 9)],
    ),
    "cooked v2": pcap(
        [*cooked(sll2)[:2], (START, sll2(4, PEER_MAC, udp("10.8.0.2", SERVER), index=9))], 276
    ),
    "cooked": pcap([*cooked(sll)[:2], (START, sll(4, PEER_MAC, udp("10.8.0.2", SERVER)))], 113),
}


@pytest.mark.parametrize("content", SEVERAL_INTERFACES.values(), ids=SEVERAL_INTERFACES)
def test_one_of_several_interfaces_is_chosen_by_its_address(tmp_path, content):
    with pytest.raises(RecordingError, match=rf"several interfaces.*--host.*{HOST}.*10\.8\.0\.2"):
        read(tmp_path, content)
    for host in (HOST, HOST_MAC.hex(":")):
        assert read(tmp_path, content, host)[1].inbound == [False, True]


def test_loopback_is_left_out_unless_there_is_nothing_else(tmp_path):
    looped = (START, sll2(0, bytes(6), LOOPED, device=772, index=1))
    assert len(read(tmp_path, pcap([looped, *cooked(sll2)], 276))[1].size) == 4
    recording, _ = read(tmp_path, pcap(timed(ethernet(bytes(6), bytes(6), LOOPED))))
    assert "loopback" in recording.notes[1]


OTHER_LINKS = {
    "BSD loopback": (0, b"\2\0\0\0" + udp(HOST, HOST)),
    "OpenBSD loopback": (108, b"\0\0\0\2" + LOOPED),
    "Linux loopback": (1, ethernet(bytes(6), bytes(6), LOOPED)),
    "raw loopback": (101, LOOPED),
    "raw IPv6 loopback": (101, udp("::1", "::1")),
    "Bluetooth": (201, bytes(12)),
}


@pytest.mark.parametrize("host", [None, HOST])
@pytest.mark.parametrize(("link_type", "packet"), OTHER_LINKS.values(), ids=OTHER_LINKS)
def test_a_link_that_is_no_network_is_left_out(tmp_path, monkeypatch, link_type, packet, host):
    monkeypatch.setattr(capture, "SURVEY_PACKETS", 4)
    content = pcapng([(START, packet, 1)] * 5 + WIRED, [("en0", 1, 6), ("other", link_type, 6)])
    recording, packets = read(tmp_path, content, host)
    assert packets == read(tmp_path, pcap(WIRED))[1]
    assert recording.notes[1:] == ["Packets left out, as other hosts' or interfaces': 5."]


def test_a_host_whose_container_talks_to_a_neighbour_is_in_doubt(tmp_path):
    from_container = ethernet(HOST_MAC, PEER_MAC, udp(HOST, PEER, ttl=63))
    content = pcap(timed(from_container, ethernet(PEER_MAC, HOST_MAC, udp(PEER, HOST))))
    with pytest.raises(RecordingError, match=f"not clear which host.*--host.*{HOST}"):
        read(tmp_path, content)
    assert read(tmp_path, content, HOST)[1].inbound == [False, True]


def test_a_host_whose_container_talks_to_a_server_is_found(tmp_path):
    from_container = ethernet(HOST_MAC, ROUTER_MAC, udp(HOST, SERVER, ttl=63))
    assert read(tmp_path, pcap(timed(from_container, RECEIVED)))[1].inbound == [False, True]


@pytest.mark.parametrize("host", [None, HOST])
@pytest.mark.parametrize("packet", [CHATTER, ethernet(PEER_MAC, HOST_MAC, MDNS)])
def test_chatter_alone_is_read_with_a_note(tmp_path, packet, host):
    if host and packet != CHATTER:
        host = HOST_MAC.hex(":")
    recording, packets = read(tmp_path, pcap(timed(packet, packet)), host)
    assert (packets.inbound, packets.unicast) == ([True] * 2, [False] * 2)
    assert "group packets are not scored" in recording.notes[1]


def test_an_address_that_is_first_used_late_is_no_broadcast(tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "SURVEY_PACKETS", 2)
    moved = "192.168.1.31"  # the last of the host's /27
    out = ethernet(HOST_MAC, ROUTER_MAC, udp(moved, SERVER))
    back = ethernet(ROUTER_MAC, HOST_MAC, udp(SERVER, moved, ttl=55))
    assert read(tmp_path, pcap(timed(SENT, RECEIVED, out, back)))[1].unicast == [True] * 4


def test_our_own_frames_do_not_hide_the_host(tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "SURVEY_PACKETS", 10)
    send_frame = ethernet(HOST_MAC, PEER_MAC, bytes(46), kind=b"\x88\xb5")
    content = pcap([(START - 1, send_frame)] * 50 + WIRED + [(START + 9, send_frame)])
    recording, packets = read(tmp_path, content)
    clean, expected = read(tmp_path, pcap(WIRED))
    assert (packets, recording.notes, recording.end_s) == (expected, clean.notes, clean.end_s)


@pytest.mark.parametrize("make", [pcap, pcapng])
def test_a_capture_cut_at_any_byte_keeps_its_whole_packets(tmp_path, make):
    whole = make(WIRED)
    for length in range(len(make(WIRED[:3])) + 1, len(whole)):
        recording, packets = read(tmp_path, whole[:length])
        assert len(packets.size) == 3
        assert "cut off after packet 3" in recording.notes[1]


def test_slight_disorder_is_sorted(tmp_path):
    _, packets = read(tmp_path, pcap([(START + 0.001, SENT), (START, RECEIVED)]))
    assert (packets.time_s, packets.inbound) == ([0, 0.001], [True, False])


def test_a_clock_set_during_the_capture_is_bridged(tmp_path):
    recording, packets = read(tmp_path, pcap([(20, SENT), (21, RECEIVED), *WIRED[:2]]))
    assert packets.time_s == [0, 1, 1, 1.25]
    assert "clock leaps by over 366 days at packet 3" in recording.notes[1]


def test_a_malformed_packet_still_counts(tmp_path):
    junk = [SENT[:20], ethernet(HOST_MAC, ROUTER_MAC, b"\0\0\1\0", kind=b"\x88\x47")]
    assert read(tmp_path, pcap(timed(SENT, RECEIVED, *junk)))[1].size[2:] == [20, 18]


REFUSED = {
    r"unsupported link type 127 \(802.11, from monitor mode\)": pcap(WIRED, 127),
    "unsupported link type 9;": pcap(WIRED, 9),
    "has no packets": pcap([]),
    "cut off before its first packet": pcap([])[:10],
    "packet 5: time runs backwards by 9.75 s": pcap([*WIRED, (START - 9, SENT)]),
    "packet 4: time runs backwards": pcap([*WIRED[:2], (2**32 - 1, SENT), *WIRED[2:]]),
    "packet 5: time 4294967295 is not within 366 days": pcap([*WIRED, (2**32 - 1, SENT)]),
    "packet 2: time 1790000000 is not within": pcap([(0, SENT), *WIRED]),
    "packet 5: .*damaged.*16 MiB": pcap(WIRED) + struct.pack("<4I", START, 0, 2**32 - 1, 60),
    "packet 5: .*damaged.*length is 0": pcap(WIRED) + bytes(64),
    "packet 5: .*damaged.*impossible": pcapng(WIRED) + bytes(64),
    "packet 4: .*damaged.*do not fit": pcapng(WIRED)[:-4] + bytes(4),
    "interface 7 is not described": pcapng([]) + block(6, struct.pack("<5I", 7, 0, 0, 0, 9)),
    "no timestamps": pcapng([]) + block(3, struct.pack("<I", len(SENT)) + SENT),
    "too short for its link header": pcap(cooked(sll), 113, snap=8),
}


@pytest.mark.parametrize(("cause", "content"), REFUSED.items(), ids=REFUSED)
def test_an_unusable_capture_is_refused(tmp_path, cause, content):
    with pytest.raises(RecordingError, match=f"recording: .*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("pi.local", "'pi.local' is not an IP or MAC address"),
        ("10.0.0.9", f"no packet is from or to 10.0.0.9.*{HOST}"),
    ],
)
def test_a_wrong_host_is_refused(tmp_path, host, cause):
    with pytest.raises(RecordingError, match=cause):
        read(tmp_path, pcap(WIRED), host)


def test_only_captures_need_dpkt(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,direction,bytes\n0,tx,90\n")
    (tmp_path / "a.pcap").write_bytes(pcap(WIRED))
    script = (
        "import pathlib, sys; sys.modules['dpkt'] = None\n"
        "from wifiadapt.replay.recording import open_recording\n"
        "for name in sys.argv[1:]: print(open_recording(pathlib.Path(name)).kind)"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.csv", tmp_path / "a.pcap"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stdout == "packets\n"
    assert "a.pcap: reading a capture needs dpkt; install python3-dpkt" in result.stderr
