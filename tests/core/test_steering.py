"""The whole service adapting, on each kind of driver: its means, its wakes and its totals."""

import errno
import gc
import random
import weakref
from statistics import median

import pytest
from pyroute2.netlink import nlmsg_base

from tests.conftest import DRIVERS
from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import BEACON_LOSS, LEAVING, PAST_THE_GRACE_S, Machine
from wifiadapt.cli.status_text import status_lines
from wifiadapt.radio.hardware import Radio
from wifiadapt.radio.limits import FRAMES_PER_SECOND
from wifiadapt.replay.contender import Steered
from wifiadapt.replay.simulation import Simulation


def test_the_stand_in_delays_what_meets_a_dozing_radio(any_machine):
    any_machine.choose("pause")
    assert median(any_machine.run(100, ping_every=2.5)) > 0.05


@pytest.mark.parametrize("uptime_s", [5, PAST_THE_GRACE_S])
def test_pings_are_answered_at_once_with_the_switch_left_on(any_machine, uptime_s):
    any_machine.run(uptime_s)
    assert max(any_machine.run(40, ping_every=1)[12:]) < 0.005
    any_machine.run(10)
    frames = len(any_machine.air.frames)
    assert any_machine.awake_share(600) == 0
    assert len(any_machine.air.frames) == frames
    assert any_machine.kernel.toggles == 0


def test_a_download_leaves_the_switch_on_and_lets_the_service_sleep(machine, kernel):
    machine.run(PAST_THE_GRACE_S)
    machine.download(20)
    wakes = machine.wakes
    machine.download(20)
    assert machine.wakes - wakes < 6 * 20
    machine.run(10)
    assert (kernel.toggles, machine.air.dozing()) == (0, True)


def test_a_hold_goes_on_without_a_gap_when_the_switch_goes_back_on(tmp_path):
    machine = Machine(Kernel(restarts_timer=False), tmp_path, mode="adapt", hold_times_ms=[8000])
    machine.choose("awake", seconds=10)
    machine.run(9.5, ping_every=1)
    assert machine.awake_share(7) == 1
    assert machine.kernel.toggles == 2


def test_most_wakes_of_a_hold_do_not_step_the_core(kernel, tmp_path, monkeypatch):
    machine, steps = Machine(kernel, tmp_path, hold_times_ms=[8000]), []
    (interface,) = machine.service.stations
    step = interface.steering.step
    monkeypatch.setattr(interface.steering, "step", lambda seen: steps.append(seen) or step(seen))
    machine.run(10, ping_every=10)
    assert len(machine.air.frames) > 50
    assert len(steps) == 1


@pytest.mark.parametrize("cause", ["driver", "send fails"])
def test_where_frames_do_not_work_the_switch_keeps_the_hold(tmp_path, cause):
    kernel = Kernel(driver="rtw89_8852ce" if cause == "driver" else "iwlwifi")
    machine = Machine(kernel, tmp_path, mode="adapt", hold_times_ms=[2000])
    machine.air.frames_work = False
    machine.air.send_error = errno.ENOBUFS if cause == "send fails" else None
    assert max(machine.run(30, ping_every=0.5)[10:]) < 0.005
    status = machine.status()
    assert status["means"] == "switch"
    assert "frames" in status["means_why"]
    machine.run(10)
    assert kernel.power_save


def test_without_the_traffic_socket_it_polls_and_uses_the_switch(tmp_path):
    machine = Machine(Kernel(), tmp_path, mode="adapt", hold_times_ms=[2000])
    machine.has_socket = False
    machine.start()
    assert max(machine.run(30, ping_every=0.5)[10:]) < 0.005
    assert (machine.kernel.power_save, machine.air.frames) == (False, [])


def test_frames_stay_within_their_cap_whatever_else_wakes_the_service(machine, holder):
    machine.ask("hold", pid=holder.pid)
    for _ in range(500):
        machine.run(0.011)
        machine.reload()
    times = machine.air.frames
    assert len(times) > 50
    assert min(b - a for a, b in zip(times, times[FRAMES_PER_SECOND:], strict=False)) > 1


@pytest.mark.parametrize("kind", [Kernel, PiKernel])
def test_a_dry_run_decides_but_neither_writes_nor_sends(tmp_path, kind):
    machine = Machine(kind(), tmp_path, dry_run=True, mode="adapt", hold_times_ms=[4000])
    machine.run(20, ping_every=3)
    machine.download(10)
    (interface,) = machine.service.stations
    assert interface.steering.snapshot(machine.now).tally.frames > 0
    assert (machine.kernel.toggles, machine.air.frames) == (0, [])
    assert getattr(machine.kernel, "writes", []) == []
    assert not list(tmp_path.glob("undo*"))


@pytest.mark.parametrize("mode", ["auto", "awake", "pause"])
def test_a_silent_link_wakes_the_service_only_for_the_watchdog(machine, mode):
    machine.choose(mode)
    machine.run(2000)
    assert machine.wakes <= 0.045 * 2000
    pings = [time for time, message in machine.notices if message == "WATCHDOG=1"]
    assert max(b - a for a, b in zip(pings, [*pings[1:], machine.now], strict=True)) < 31


def test_the_first_packet_after_a_silence_starts_a_hold(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, hold_times_ms=[2000])
    machine.run(31, ping_every=30)
    machine.air.expect(machine.now)
    machine.run(0.3)
    assert machine.awake_share(1.5) == 1


def test_reading_status_changes_nothing(tmp_path):
    def run(watched):
        (directory := tmp_path / str(watched)).mkdir()
        machine, chance = Machine(PiKernel(), directory), random.Random(1)
        commands = []
        machine.kernel.fault = lambda name, is_write: commands.append(name)
        for _ in range(300):
            machine.air.expect(machine.now + chance.expovariate(0.02))
        for _ in range(600):
            machine.run(1)
            if watched:
                machine.ask("status")
        return commands, machine.air.frames, machine.air.delays, machine.status()["experts"]

    assert run(watched=True) == run(watched=False)


def test_totals_agree_with_the_time_truly_awake(any_machine):
    any_machine.run(PAST_THE_GRACE_S)
    for ping_every in (0.5, 7, 1.3, None, 0.05, 3):
        any_machine.run(60, ping_every)
    any_machine.download(10)
    any_machine.run(4000)
    totals = any_machine.status()["totals"]
    truly_awake_s = any_machine.now - 100 - any_machine.air.dozed_s()
    assert totals["day"]["awake_s"] == pytest.approx(truly_awake_s, rel=0.03)
    assert totals["day"]["seconds"] == pytest.approx(any_machine.now - 100, abs=1)
    assert totals["day"]["frames"] == len(any_machine.air.frames)
    assert totals["hour"]["awake_s"] == 0


def test_a_suspend_teaches_nothing_and_is_no_drop(machine):
    machine.run(15, ping_every=0.5)
    before = machine.status()
    machine.suspend(1800)
    machine.disconnect(BEACON_LOSS)
    machine.connect()
    machine.run(4)
    machine.run(0.5, ping_every=0.5)
    after = machine.status()
    assert after["alpha"] == before["alpha"]
    assert after["totals"]["hour"]["drops"] == 0
    assert after["totals"]["hour"]["seconds"] < 25


def test_a_reload_reaches_the_policy_and_keeps_what_was_learned(machine):
    machine.run(30, ping_every=0.7)
    learned = machine.status()["experts"]
    for settings in ({"on_mains": "adapt"}, {"gamma": 31}, {"vendor_controls": False}):
        machine.reload(**settings)
        assert machine.status()["experts"] == learned
    machine.reload(hold_times_ms=[3000])
    assert machine.status()["experts"] != learned
    machine.reload(loss="paper")
    assert machine.status()["experts"][0]["label"] == "poll 100 ms"


def test_what_was_learned_survives_a_reconnect_with_another_dtim(machine, kernel):
    machine.run(30, ping_every=0.7)
    learned = machine.status()["experts"]
    machine.disconnect()
    kernel.dtim = 3
    machine.connect()
    machine.run(5)
    assert (machine.status()["dtim"], machine.status()["experts"]) == (3, learned)


def test_a_hostile_network_name_prints_as_text(kernel, tmp_path):
    kernel.ssid = b"\x1b[2J\xff\xfe\nx\xc2\x9b\xe2\x80\xae"
    lines = status_lines(Machine(kernel, tmp_path).report())
    assert all(line.isprintable() for line in lines)
    assert r"\x1b[2J\xff\xfe\nx\x9b\u202e" in "".join(lines)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(("seed", "failing_every"), [(0, 0), (1, 0), (2, 23)])
def test_any_run_of_faults_ends_with_the_last_outside_setting(
    tmp_path, driver, seed, failing_every
):
    chance, kernel = random.Random(f"{driver}{seed}"), DRIVERS[driver]()
    first_variables = dict(getattr(kernel, "variables", {}))
    machine = Machine(kernel, tmp_path, loss=chance.choice(["radio", "radio", "paper"]))
    kernel.failing_every, outside = failing_every, True
    for _ in range(50):
        machine.run(chance.uniform(0, 12), chance.choice([None, 0.05, 0.7, 3]))
        match chance.randrange(8):
            case 0:
                outside = not kernel.power_save
                kernel.switch(outside)
                machine.run(30)
            case 1:
                machine.reload(mode=chance.choice(["auto", "adapt", "awake", "pause"]))
            case 2:
                machine.start()
            case 3:
                machine.disconnect(chance.choice([LEAVING, BEACON_LOSS]))
                assert (
                    kernel.power_save == (outside and machine.config.mode != "awake")
                    or failing_every
                )
                kernel.dtim = chance.randint(1, 4)
                machine.connect()
            case 4:
                machine.plug(not machine.on_mains)
            case 5:
                machine.download(5)
        assert machine.status()["power_save"]["reported"] == kernel.power_save
    kernel.failing_every = 0
    machine.stop()
    assert kernel.power_save == outside
    if first_variables:
        assert kernel.variables == first_variables | {"PM": 2 * outside}


@pytest.mark.usefixtures("fixed_hold")
def test_replay_prices_what_the_service_really_does(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, mode="adapt", hold_times_ms=[2000])
    machine.run(1000, ping_every=10)
    pings = [(5 + 10 * number, inbound, 98, True, 0) for number in range(100) for inbound in (1, 0)]
    replay = Simulation(Steered(machine.config, Radio()), Radio())
    replay.play(pings)
    score, frames, dozed_s = replay.finish(1000), len(machine.air.frames), machine.air.dozed_s()
    assert score.frames_per_min == pytest.approx(frames * 0.06, rel=0.02)
    assert score.wakes_per_s == pytest.approx(machine.wakes / 1000, rel=0.02)
    radio_s = 1000 - dozed_s + dozed_s * (0.01 + 0.003 / 0.2048)
    assert score.energy * 1000 == pytest.approx(
        radio_s + 0.005 * (machine.wakes + frames), rel=0.01
    )


@pytest.mark.parametrize("kind", [Kernel, PiKernel])
def test_nothing_waits_for_the_collector_of_cycles(tmp_path, kind, holder):
    machine = Machine(kernel := kind(), tmp_path)
    learner = weakref.ref(next(iter(machine.service.stations)).steering.policy)
    gc.collect()
    gc.disable()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        for mode in ("pause", "awake", "auto"):
            machine.choose(mode)
            machine.run(70, ping_every=1)
        machine.ask("hold", pid=holder.pid)
        machine.join(b"office")
        kernel.iftype = None
        kernel.announce(8)
        machine.run(1)
        assert learner() is None
        gc.collect()
        # pyroute2's messages refer to themselves, but none is kept for long enough to grow old.
        ours = [each for each in gc.garbage if "wifiadapt" in type(each).__module__]
        assert [each for each in ours if not isinstance(each, nlmsg_base)] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.enable()
