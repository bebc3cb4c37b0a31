"""A person at the stand-in machine, who types commands and follows hints to the letter."""

import contextlib
import io
import shlex
from unittest.mock import patch

from wifiadapt.cli import ctl
from wifiadapt.config import Config


def type_command(machine, line):
    """Runs wifiadaptctl's own code. Returns its exit status and all that it printed."""
    words = shlex.split(line)
    uid, words = (0, words[1:]) if words[0] == "sudo" else (1000, words)

    def ask(command, **arguments):
        return machine.ask(command, uid=uid, **arguments)

    printed = io.StringIO()
    with (
        patch("sys.argv", words),
        patch("wifiadapt.cli.status.ask", ask),
        patch("wifiadapt.cli.metrics.ask", ask),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        return ctl.main(), printed.getvalue()


def follow(machine, hint, mended=None):
    """`mended` is what a configuration with a mistake becomes."""
    for step in hint.split("; "):
        if step == "sudo systemctl reload wifiadapt":
            machine.service.reload(machine.now)
        elif step == "mend the configuration":
            machine.config = mended or Config()
        elif step == 'set on_mains = "adapt" in the configuration':
            machine.config = (mended or machine.config).model_copy(update={"on_mains": "adapt"})
        elif step == "wait a minute":
            machine.run(60)
        else:
            assert step.startswith("sudo wifiadaptctl "), step
            type_command(machine, step)
