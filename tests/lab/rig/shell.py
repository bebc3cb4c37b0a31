"""Commands and waiting. Times are the guest's, which load on the host does not change."""

import contextlib
import shlex
import subprocess
import time


def attempt(command):
    return subprocess.run(
        shlex.split(command), capture_output=True, text=True, errors="replace", timeout=300
    )


def run(command):
    result = attempt(command)
    assert result.returncode == 0, f"{command}: {result.returncode}\n{result.stdout}{result.stderr}"
    return result.stdout


@contextlib.contextmanager
def background(command, **options):
    options.setdefault("stdout", subprocess.DEVNULL)
    with subprocess.Popen(shlex.split(command), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition, what, within=20):
    """Returns the condition's first true value."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < within, f"not within {within} s: {what}"
        time.sleep(min(0.05 + waited / 4, within - waited))
    return value
