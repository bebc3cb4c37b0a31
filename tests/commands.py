"""Run the two commands as a user would, from this checkout, whatever is installed."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def _command(program, module):
    """What the installed script does."""
    start = f"import sys; sys.path.insert(0, {str(ROOT)!r}); sys.argv[0] = {program!r}"
    return [sys.executable, "-c", f"{start}; from {module} import main; sys.exit(main())"]


WIFIADAPT = _command("wifiadapt", "wifiadapt.cli.service")
CTL = _command("wifiadaptctl", "wifiadapt.cli.ctl")


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def wifiadapt(*arguments):
    return run(*WIFIADAPT, *arguments)


def ctl(*arguments):
    return run(*CTL, *arguments)
