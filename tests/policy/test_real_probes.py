"""Probes from iputils' ping, whose period depends on how quickly it was answered."""

import math
import random
from statistics import fmean

import pytest

from tests.standin.kernel import Kernel
from tests.standin.machine import Machine


def probed(machine, periods_s, seconds, seed):
    """Returns the share of the probes that were answered in 5 ms, and of the time awake."""
    chance, start, air = random.Random(seed), machine.now, machine.air
    for _ in range(seconds // 10):
        air.expect(start + chance.uniform(0, seconds), 300, False, inbound=chance.random() < 0.5)
    due = {period_s: start + chance.random() for period_s in periods_s}
    quick = []
    while machine.now < start + seconds:
        period_s = min(due, key=due.get)
        machine.run(max(due[period_s] - machine.now, 0))
        air.expect(machine.now)
        quick.append(bool(machine.run(0.005)))
        # After a quick reply it sleeps on a timer that Linux rounds up, at 250 Hz to these steps.
        step_s = 0.006 if not quick[-1] else 0.032 if period_s < 2 else 0.256
        due[period_s] = math.ceil((due[period_s] + period_s + 0.001) / step_s) * step_s
    return fmean(quick), 1 - air.dozed_s() / seconds


@pytest.mark.parametrize("dtim", [1, 2])
@pytest.mark.parametrize("periods_s", [(5, 7.3), (4, 9), (10, 6.5)])
def test_two_probes_among_stray_traffic_are_met(tmp_path, periods_s, dtim):
    quick, awake = probed(Machine(Kernel(dtim=dtim), tmp_path), periods_s, 900, seed=1)
    assert quick >= 0.9
    assert awake < 0.15


@pytest.mark.parametrize("period_s", [1, 2, 3.2])
def test_without_frames_a_quick_probe_is_held_for_and_leaves_toggles_to_doze_with(
    tmp_path, period_s
):
    machine = Machine(Kernel(driver="rtw_8822be"), tmp_path, mode="adapt")
    machine.run(120, ping_every=period_s)
    assert machine.kernel.toggles < 30
    machine.run(10)
    assert machine.air.dozing()


@pytest.mark.parametrize("seed", range(6))
def test_probes_in_step_with_the_beacons_do_not_discredit_frames(tmp_path, seed):
    machine = Machine(Kernel(), tmp_path)
    probed(machine, (4, 9), 1200, seed)
    measured = machine.status()["measured"]
    assert measured["frames_work"] is not False
    assert measured["timer_ms"] in (None, 100)
