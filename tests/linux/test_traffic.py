"""What counts as traffic, in captures and on a real kernel over a private veth pair (as root)."""

import fcntl
import os
import select
import shutil
import socket
import struct
import subprocess
import sys
from array import array
from contextlib import closing

import dpkt
import pytest

from tests.recording_files import HOST_MAC, ROUTER_MAC, SERVER, ethernet, pcap, read, udp
from tests.traffic_examples import BEHIND, STATIONS, examples
from wifiadapt.linux import sensor as sensor_module
from wifiadapt.linux.sensor import Sensor
from wifiadapt.linux.traffic import RING_PACKETS

SET_UP = (
    f"mount -t sysfs sysfs /sys && ip link add near address {HOST_MAC.hex(':')} type veth peer far"
    " && for end in near far; do ip link set $end addrgenmode none; ip link set $end up; done"
)
each_station = pytest.mark.parametrize("station", STATIONS)


def assert_agrees(table, counted):
    """`counted` has the direction and size of each packet that was taken for traffic."""
    verdicts = {each.name: (each.inbound, len(each.frame)) in counted for each in table}
    wrong = [each.name for each in table if verdicts[each.name] != each.counts]
    assert not wrong, wrong


def cooked(example):
    """The frame as `tcpdump -i any` has it, 6 bytes longer."""
    target, source, rest = example.frame[:6], example.frame[6:12], example.frame[12:]
    kind = socket.PACKET_HOST if target == HOST_MAC else socket.PACKET_OTHERHOST
    kind = socket.PACKET_MULTICAST if target[0] & 1 else kind
    kind = kind if example.inbound else socket.PACKET_OUTGOING
    return rest[:2] + struct.pack("!HiHBB8s", 0, 3, 1, kind, 6, source) + rest[2:]


@each_station
@pytest.mark.parametrize("form", ["Ethernet", "Ethernet with --host", "cooked"])
def test_a_capture_agrees_with_the_table(tmp_path, station, form):
    station = STATIONS[station]
    table, host = examples(station), None
    if form == "Ethernet with --host" or (form == "Ethernet" and station.bridged):
        host = station.address.split("/")[0] + f",{BEHIND}" * station.bridged
    frames = [cooked(each) if form == "cooked" else each.frame for each in table]
    if not host:  # the router is known by what it mostly sends
        frames += [frames[1]] * 20
    content = pcap(
        [(at / 1000, frame) for at, frame in enumerate(frames)], 276 if form == "cooked" else 1
    )
    _, packets = read(tmp_path, content, host)
    seen = zip(packets.inbound, packets.size, packets.unicast, strict=True)
    extra = len(frames[0]) - len(table[0].frame)
    assert_agrees(table, {(inbound, size - extra) for inbound, size, unicast in seen if unicast})


def in_namespace(check, *arguments):
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("needs root and iproute2")
    unshare = ["unshare", "--net", "--mount", "sh", "-c"]
    if subprocess.run([*unshare, SET_UP], check=False).returncode:
        pytest.skip("cannot make a network namespace here")
    command = [f'{SET_UP} && "$0" -m tests.linux.test_traffic "$@"', sys.executable, check.__name__]
    assert subprocess.run([*unshare, *command, *arguments], check=False).returncode == 0


def shell(command):
    subprocess.run(command, shell=True, check=True)


def send(end, frame, count=1):
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
        for _ in range(count):
            wire.sendto(frame, (end, 0))


def ping(address="192.0.2.20", count=1):
    send("far", ethernet(ROUTER_MAC, HOST_MAC, udp(SERVER, address)), count)


def heard(sensor):
    return [packet[1:] for packet in sensor.observe().packets]


def check_table(name):
    station = STATIONS[name]
    if station.bridged:
        shell("ip link add br0 type bridge && ip link set near master br0 && ip link set br0 up")
    shell(f"ip address add {station.address} dev {'br0' if station.bridged else 'near'}")
    with closing(Sensor("near")) as sensor:
        for example in examples(station):
            send("far" if example.inbound else "near", example.frame)
        counted = heard(sensor)
    # The kernel takes the VLAN tag off a frame before a socket sees it.
    table = [
        each._replace(frame=each.frame[4:]) if "VLAN" in each.name else each
        for each in examples(station)
    ]
    assert_agrees(table, counted)


@each_station
def test_the_packet_filter_agrees_with_the_table(station):
    in_namespace(check_table, station)


def check_change_of_subnet():
    sensor_module.ADDRESSES_EVERY_S = 0
    with closing(Sensor("near")) as sensor:
        for address, counts in [("192.0.2.20/24", False), ("192.0.2.255/23", True)]:
            shell(f"ip address flush near && ip address add {address} dev near")
            ping()
            sensor.observe()
            ping("192.0.2.255")
            assert bool(heard(sensor)) == counts, address


def test_the_filter_follows_a_change_of_subnet():
    in_namespace(check_change_of_subnet)


def check_addresses_that_only_look_like_broadcasts():
    shell("ip address add 192.0.2.255/23 dev near && ip address add 192.0.2.1/24 dev lo")
    shell("ip address add 198.51.100.2/31 dev near")
    with closing(Sensor("near")) as sensor:
        ping("192.0.2.255")
        send("near", ethernet(HOST_MAC, ROUTER_MAC, udp("198.51.100.2", "198.51.100.3")))
        assert heard(sensor) == [(True, 54), (False, 54)]


def test_an_overlapping_subnet_and_a_subnet_of_two_hide_no_traffic():
    in_namespace(check_addresses_that_only_look_like_broadcasts)


def check_flood():
    with closing(Sensor("near")) as sensor:
        for count in (RING_PACKETS - 1, 3 * RING_PACKETS + 5, 3):
            ping(count=count)
            seen = sensor.observe()
            assert seen.overflowed == (count > RING_PACKETS)
            assert seen.overflowed or len(seen.packets) == count
            assert (seen.broadcasts, seen.rx_bytes) == (0, 54 * count)


def test_a_flood_is_survived():
    in_namespace(check_flood)


def check_broadcasts():
    with closing(Sensor("near")) as sensor:
        packet = udp(SERVER, "224.0.0.251")
        send("far", ethernet(ROUTER_MAC, b"\xff" * 6, packet), 700)
        send("far", ethernet(ROUTER_MAC, bytes.fromhex("01005e0000fb"), packet), 300)
        # Unicast that the filter drops, and our own broadcasts.
        send("far", ethernet(ROUTER_MAC, HOST_MAC, packet), 50)
        send("near", ethernet(HOST_MAC, b"\xff" * 6, packet), 50)
        assert sensor.observe().broadcasts == 1000
        ping()
        assert sensor.observe().broadcasts == 0


def test_only_real_broadcasts_are_counted():
    in_namespace(check_broadcasts)


def check_merged_segments():
    """With GRO, the counters see each TCP segment and a packet socket only the merged ones."""
    set_gro = array("I", [0x2C, 1])  # ETHTOOL_SGRO
    set_tso = array("I", [0x1F, 0])  # veth merges only what its peer could not have
    with socket.socket() as control:
        for name, command in ((b"near", set_gro), (b"far", set_tso)):
            fcntl.ioctl(control, 0x8946, struct.pack("16sP16x", name, command.buffer_info()[0]))
    shell("echo 50000000 > /sys/class/net/near/gro_flush_timeout")
    with closing(Sensor("near")) as sensor:
        wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        for number in range(20):
            segment = dpkt.tcp.TCP(seq=100 * number, flags=dpkt.tcp.TH_ACK, data=bytes(100))
            packet = dpkt.ip.IP(
                src=b"\xc0\0\2\1", dst=b"\xc0\0\2\x14", p=6, id=number, data=segment
            )
            wire.sendto(HOST_MAC + ROUTER_MAC + b"\x08\0" + bytes(packet), ("far", 0))
        assert select.select([sensor.traffic.socket], [], [], 5)[0]
        seen = sensor.observe()
        assert 0 < len(seen.packets) < sensor.counts.rx_packets
        assert seen.broadcasts == 0


def test_segments_that_the_kernel_merges_are_no_broadcasts():
    in_namespace(check_merged_segments)


def check_return(how):
    def there_and_back(name, new_name):
        away = f"ip link set {name} name {new_name} netns {os.getpid()}"
        with subprocess.Popen(
            ["unshare", "--net", "sh", "-c", f"echo; read go; {away}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as elsewhere:
            elsewhere.stdout.readline()
            shell(f"ip link set {name} netns {elsewhere.pid}")
            if how == "seen while away":
                assert heard(sensor) == []
            elsewhere.communicate(b"\n")
        shell(f"ip link set {new_name} addrgenmode none && ip link set {new_name} up")

    with closing(Sensor("near")) as sensor:
        descriptor = sensor.traffic.socket.fileno()
        poller = select.epoll()
        poller.register(descriptor, select.EPOLLIN)
        there_and_back("near", "back")
        if how == "in silence":
            assert poller.poll(0) and heard(sensor) == []
        else:
            ping()
            assert sensor.observe().overflowed  # so the gap is not learned as a silence
        assert not poller.poll(0)
        ping()
        assert [each for each, _ in poller.poll(1)] == [descriptor]
        assert heard(sensor) == [(True, 54)]


@pytest.mark.parametrize("how", ["in silence", "with traffic", "seen while away"])
def test_an_interface_back_from_another_namespace_is_heard_again(how):
    in_namespace(check_return, how)


def check_frame():
    sensor = Sensor("near", counts_sent=True)
    with closing(sensor), socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as far:
        far.bind(("far", 0x88B5))
        far.settimeout(5)
        for address in (HOST_MAC, bytes.fromhex("020000000099")):
            shell(f"ip link set near down && ip link set near address {address.hex(':')} up")
            sensor.traffic.send_frame(ROUTER_MAC)
            assert far.recv(100) == ROUTER_MAC + address + b"\x88\xb5" + bytes(46)
        seen = sensor.observe()
        assert (seen.packets, sensor.counts.tx_packets, sensor.counts.tx_bytes) == ([], 2, 120)
        shell("ip link set near down")
        with pytest.raises(OSError, match="down"):
            sensor.traffic.send_frame(ROUTER_MAC)


def test_a_frame_has_the_present_address_and_a_failure_is_raised():
    in_namespace(check_frame)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
