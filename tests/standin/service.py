"""The real service as a process, on a real interface that the stand-in kernel calls Wi-Fi.

Usage: python -m tests.standin.service INTERFACE DIRECTORY
"""

import socket
import sys
from pathlib import Path

from wifiadapt.cli.common import limit_pyroute2_to_messages


def main(name, directory):
    limit_pyroute2_to_messages()
    from tests.standin.kernel import Kernel
    from tests.standin.machine import with_kernel
    from wifiadapt.config import load_config
    from wifiadapt.daemon.platform import Platform
    from wifiadapt.daemon.poller import Poller
    from wifiadapt.daemon.saved_state import SavedState
    from wifiadapt.daemon.service import Service
    from wifiadapt.linux import clock

    kernel = Kernel(socket.if_nametoindex(name), name)
    Service(
        lambda: load_config(directory / "config.toml"),
        with_kernel(Platform, kernel)(directory),
        Poller(),
        SavedState(directory / "state.json", clock.boot_id(), clock.now()),
        lambda message: print(message, flush=True),
    ).run()
    print("power save", "on" if kernel.power_save else "off")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
