"""Run the two commands as a user would."""

import subprocess
import sys
from pathlib import Path

WIFIADAPT = [str(Path(sys.executable).with_name("wifiadapt"))]
CTL = [str(Path(sys.executable).with_name("wifiadaptctl"))]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def wifiadapt(*arguments):
    return run(*WIFIADAPT, *arguments)


def ctl(*arguments):
    return run(*CTL, *arguments)
