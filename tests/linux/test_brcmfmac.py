"""The Raspberry Pi's vendor command, against a stand-in that checks the bytes."""

import errno
import signal
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.standin.kernel import IFINDEX, Kernel, PiKernel, attribute, generic, refuse
from tests.standin.machine import Machine
from wifiadapt.linux import firmware
from wifiadapt.linux.firmware import Firmware
from wifiadapt.linux.nl80211 import Nl80211
from wifiadapt.protocol import ControlError

STOCK = {"pm2_sleep_ret": 2000, "bcn_li_bcn": 0, "bcn_li_dtim": 0, "assoc_listen": 10, "PM": 2}
ONE_EXPERT = {"profile": "balanced", "hold_times_ms": [300], "polling_times_ms": [100]}


@pytest.fixture
def kernel():
    return PiKernel()


def test_the_bytes_of_a_write(kernel):
    sent = []
    nl80211, send = Nl80211(kernel), kernel.send
    kernel.send = lambda data: (sent.append(data), send(data))
    Firmware(nl80211, IFINDEX).write("bcn_li_dtim", 3)
    assert sent[0][16:] == bytes.fromhex(
        "67010000"  # NL80211_CMD_VENDOR
        "08000300 07000000"  # IFINDEX
        "0800c300 18100000"  # VENDOR_ID
        "0800c400 01000000"  # VENDOR_SUBCMD
        "2800c500"  # VENDOR_DATA, not marked as nested
        "07010000 10000000 14000000 01000000 00000000"  # SET_VAR, length, offset, set, magic
        f"{b'bcn_li_dtim'.hex()}00 03000000"
    )


@pytest.mark.usefixtures("fixed_hold")
def test_the_shortest_hold_is_the_firmwares_timer_written_once_and_needs_no_toggle(
    kernel, tmp_path
):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    machine.run(300, ping_every=3)
    assert kernel.writes == [("pm2_sleep_ret", 300), ("bcn_li_bcn", 1)]
    assert kernel.toggles == 0
    status = machine.status()
    assert (status["timer_ms"], status["polling_ms"]["effective"]) == (300, 102.4)


@pytest.mark.parametrize("loss", ["radio", "paper"])
@pytest.mark.parametrize("dtim", [1, 2, 3, 5, 12])
def test_by_default_no_dtim_is_slept_through(kernel, tmp_path, loss, dtim):
    kernel.dtim = dtim
    machine = Machine(kernel, tmp_path, loss=loss, gamma=0.01)
    for ping_every in (None, 0.05, 9, None):
        machine.run(40, ping_every)
        assert kernel.listen_beacons() in (1, dtim)


@pytest.mark.parametrize("loss", ["radio", "paper"])
@pytest.mark.parametrize(("agreed", "beacons"), [(10, 10), (5, 5), (0, 2)])
def test_skip_dtim_stays_within_the_listen_interval(kernel, tmp_path, loss, agreed, beacons):
    kernel.variables["assoc_listen"] = agreed
    machine = Machine(kernel, tmp_path, loss=loss, skip_dtim=True, polling_times_ms=[1000])
    machine.run(30)
    assert kernel.listen_beacons() == beacons


def test_an_unknown_dtim_period_is_never_skipped(kernel, tmp_path):
    kernel.reports_dtim = False
    Machine(kernel, tmp_path, skip_dtim=True, polling_times_ms=[1000]).run(30)
    assert kernel.listen_beacons() == 1


@pytest.mark.usefixtures("fixed_hold")
def test_the_timer_is_written_again_after_whatever_resets_it(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)

    def own_toggle():
        machine.choose("awake")
        machine.choose("auto")

    def unseen_toggle():
        kernel.switch(False)
        kernel.switch(True)

    def down_and_up():
        machine.disconnect()
        kernel.restart_firmware()
        machine.connect()

    for reset in (own_toggle, unseen_toggle, down_and_up, kernel.restart_firmware):
        reset()
        machine.run(90)
        assert kernel.variables["pm2_sleep_ret"] == 300
        assert kernel.listen_beacons() == 1


@pytest.mark.parametrize("killed", [False, True])
def test_the_owners_own_values_come_back(kernel, tmp_path, killed):
    kernel.variables |= {"pm2_sleep_ret": 500, "bcn_li_dtim": 3}
    found = dict(kernel.variables)
    machine = Machine(kernel, tmp_path, hold_times_ms=[4000], polling_times_ms=[100])
    machine.run(10, ping_every=1)
    assert kernel.variables != found
    if killed:
        machine.start()
    machine.stop()
    assert (kernel.variables, kernel.power_save) == (found, True)


def refusing(name, is_write):
    return name == "bcn_li_bcn" and is_write and refuse(errno.EBADE)


def ignoring(name, is_write):
    return name == "bcn_li_bcn"


def lacking(name, is_write):
    return name == "bcn_li_dtim" and refuse(errno.EBADE)


def stalling(name, is_write):
    if name == "bcn_li_bcn" and is_write:
        time.sleep(0.3)


@pytest.mark.parametrize(
    ("fault", "why"),
    [(refusing, "refused"), (ignoring, "read back 0"), (lacking, "refused"), (stalling, "stalled")],
)
def test_failing_firmware_is_left_alone(kernel, tmp_path, monkeypatch, fault, why):
    monkeypatch.setattr(firmware, "STALL_S", 0.25)
    kernel.fault = fault
    machine = Machine(kernel, tmp_path, hold_times_ms=[1000, 8000], polling_times_ms=[100])
    machine.run(60)
    assert kernel.variables == STOCK
    status = machine.status()
    assert not status["listen_interval"]["settable"]
    assert why in status["listen_interval"]["why"]
    assert status["polling_ms"]["effective"] == 204.8
    writes = len(kernel.writes)
    assert max(machine.run(120, ping_every=2.3)[20:]) == 0
    assert len(kernel.writes) == writes


@pytest.mark.usefixtures("fixed_hold")
def test_what_a_dead_bus_kept_us_from_restoring_is_restored_on_the_next_link(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    kernel.fault = lambda name, is_write: refuse(errno.EIO)
    with pytest.raises(ControlError, match="not yet taken its own settings back"):
        machine.choose("pause")
    machine.disconnect()
    kernel.fault = lambda name, is_write: None
    machine.connect()
    machine.run(5)
    assert kernel.variables == STOCK
    machine.choose("auto")
    assert kernel.variables["pm2_sleep_ret"] == 300


def test_a_half_finished_restore_leaves_nothing_unrecorded(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    kernel.fault = lambda name, is_write: name == "pm2_sleep_ret" and refuse(errno.EIO)
    machine.disconnect()
    kernel.fault = lambda name, is_write: None
    machine.connect()
    machine.run(5)
    assert kernel.listen_beacons() == 1
    machine.stop()
    assert kernel.variables == STOCK


def test_values_stranded_by_a_dead_bus_are_shown_and_then_put_back(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    kernel.fault = lambda name, is_write: refuse(errno.EIO)
    machine.run(90)
    assert machine.status()["polling_ms"]["effective"] == 102.4
    kernel.fault = lambda name, is_write: None
    machine.run(90)
    assert kernel.variables == STOCK


def test_the_listen_interval_is_restored_even_if_the_switch_fails(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    machine.choose("awake")
    kernel.set_error = errno.EIO
    machine.stop()
    assert kernel.variables == STOCK | {"PM": 0}


@pytest.mark.parametrize("by_choice", [True, False])
def test_without_the_vendor_command_nothing_is_written(kernel, tmp_path, by_choice):
    if not by_choice:
        kernel.vendor_commands = [(0x001018, 2)]
    machine = Machine(kernel, tmp_path, vendor_controls=not by_choice, **ONE_EXPERT)
    machine.run(30, ping_every=1)
    assert (kernel.writes, kernel.toggles) == ([], 0)
    assert not machine.status()["listen_interval"]["settable"]


def test_a_reload_that_turns_vendor_controls_off_puts_the_values_back(kernel, tmp_path):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    assert kernel.variables != STOCK
    machine.reload(vendor_controls=False)
    assert kernel.variables == STOCK


@pytest.mark.parametrize("default_ms", [200, 2000])
@pytest.mark.parametrize("vendor_controls", [True, False])
def test_the_drivers_own_timer_is_read(tmp_path, default_ms, vendor_controls):
    machine = Machine(PiKernel(default_ms), tmp_path, vendor_controls=vendor_controls, loss="paper")
    machine.run(100, ping_every=10)
    assert machine.totals()["awake_s"] == pytest.approx(11 * default_ms / 1000, rel=0.02)
    assert machine.kernel.timer_s == default_ms / 1000


@pytest.mark.parametrize("default_ms", [200, 2000])
def test_a_timer_that_cannot_be_read_ends_no_hold_early(tmp_path, default_ms):
    kernel = PiKernel(default_ms)
    kernel.vendor_commands = []
    machine = Machine(kernel, tmp_path, hold_times_ms=[1000])
    assert max(machine.run(20, ping_every=0.8)[5:]) == 0


def test_a_hold_is_the_firmwares_mode_and_is_told_again_after_a_restart_of_it(
    kernel, tmp_path, holder
):
    machine = Machine(kernel, tmp_path, mode="adapt")
    machine.ask("hold", pid=holder.pid)
    assert (kernel.variables["PM"], machine.status()["means"]) == (0, "firmware")
    kernel.restart_firmware()
    machine.run(90)
    assert kernel.variables["PM"] == 0
    holder.communicate()
    machine.run(5)
    assert (kernel.variables["PM"], kernel.toggles) == (2, 0)


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("ending", [False, True])
@pytest.mark.usefixtures("fixed_hold")
def test_a_mode_that_the_firmware_does_not_take_falls_back_to_the_switch(
    kernel, tmp_path, holder, ignored, ending
):
    def fault(name, is_write):
        return name == "PM" and is_write and (ignored or refuse(errno.EBADE))

    machine = Machine(kernel, tmp_path, mode="adapt", **ONE_EXPERT)
    kernel.fault = (lambda name, is_write: None) if ending else fault
    machine.ask("hold", pid=holder.pid)
    assert machine.awake_share(30) == 1
    assert machine.status()["means"] == ("firmware" if ending else "switch")
    kernel.fault = fault
    holder.communicate()
    machine.run(5)
    assert (machine.air.dozing(), kernel.timer_s) == (True, 0.3)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.binary(max_size=40)
    | st.builds(attribute, st.integers(0, 3), st.binary(max_size=12))
    | st.builds(
        lambda head, tail: head + b"\x00\x02\x00" + tail,
        st.binary(min_size=1, max_size=1),
        st.binary(),
    )
)
def test_any_vendor_reply_gives_a_value_or_an_os_error(body):
    kernel = Kernel()
    kernel._vendor = lambda attributes: [generic(103, attribute(197, body))]
    try:
        value = Firmware(Nl80211(kernel), IFINDEX).read("bcn_li_dtim")
    except OSError as error:
        assert "bcn_li_dtim" in str(error)
    else:
        assert value.to_bytes(4, "little") in body + bytes(3)


@pytest.mark.parametrize("name", ["pm2_sleep_ret", "PM"])
def test_an_empty_answer_is_not_taken_for_a_value(kernel, name):
    kernel._firmware = lambda command, is_write, buffer: buffer
    with pytest.raises(OSError, match="no value"):
        Firmware(Nl80211(kernel), IFINDEX).read(name)


def test_no_signal_of_ours_can_break_into_a_command(kernel):
    masks, before = [], signal.pthread_sigmask(signal.SIG_BLOCK, [])
    kernel.fault = lambda name, is_write: masks.append(signal.pthread_sigmask(signal.SIG_BLOCK, []))
    Firmware(Nl80211(kernel), IFINDEX).read("PM")
    assert masks[0] >= {signal.SIGHUP, signal.SIGTERM}
    assert signal.pthread_sigmask(signal.SIG_BLOCK, []) == before


@pytest.mark.parametrize("error", [512, errno.ETIMEDOUT])
def test_a_command_that_a_suspend_broke_into_is_tried_again_on_the_next_link(
    kernel, tmp_path, error
):
    machine = Machine(kernel, tmp_path, **ONE_EXPERT)
    kernel.fault = lambda name, is_write: refuse(error)
    machine.run(90)
    kernel.fault = lambda name, is_write: None
    machine.suspend(60)
    machine.run(5)
    assert kernel.timer_s == 0.3
