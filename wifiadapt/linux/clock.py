"""The service's clock, which runs through a suspend and never steps."""

import time
from pathlib import Path


def now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def wall_offset() -> float:
    """How far the wall clock is ahead. It changes when the wall clock is set."""
    return time.time() - now()


def time_suspended() -> float:
    """The total time in suspend since boot."""
    return now() - time.monotonic()


def boot_id() -> str:
    """Names the boot that this clock counts from."""
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
