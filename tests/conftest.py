import signal
import subprocess

import pytest

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import Machine
from wifiadapt.replay.baselines import FixedHold

# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# What real drivers do, by kernel source and public reports.
DRIVERS = {
    "tidy": Kernel,
    "no-peers": lambda: Kernel(peers="none"),
    "a-direct-peer": lambda: Kernel(peers="also tdls"),
    "dump-refused": lambda: Kernel(peers="refused"),
    "dtim-0": lambda: Kernel(reports_dtim=False),
    "timer-not-restarted": lambda: Kernel(restarts_timer=False),
    "slow": lambda: Kernel(call_s=0.1),
    "pi": PiKernel,
    "pi-tdls": lambda: PiKernel(peers="tdls"),
    "pi-200ms": lambda: PiKernel(default_timer_ms=200),
    "pi-dtim-0": lambda: PiKernel(reports_dtim=False),
    "pi-slow": lambda: PiKernel(call_s=0.005),
}


@pytest.fixture
def kernel():
    return Kernel()


@pytest.fixture
def machine(kernel, tmp_path):
    return Machine(kernel, tmp_path)


@pytest.fixture(params=DRIVERS)
def any_machine(request, tmp_path):
    return Machine(DRIVERS[request.param](), tmp_path)


@pytest.fixture
def holder():
    """A process for the service to follow."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@pytest.fixture
def fixed_hold(monkeypatch):
    """In place of the learner: the first configured hold and polling time, always."""

    class Fixed(FixedHold):
        def __init__(self, config, radio):
            self.retune(config, radio)

        def retune(self, config, radio):
            beacons = radio.nearest_beacons(config.polling_times_ms[0], config.skip_dtim)
            super().__init__(config.hold_times_ms[0] / 1000, beacons)

    monkeypatch.setattr("wifiadapt.core.steering.RadioPolicy", Fixed)
