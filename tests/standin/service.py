"""The real service as a process, on a real interface that the stand-in kernel calls Wi-Fi.

Usage: python -m tests.standin.service INTERFACE DIRECTORY
"""

import socket
import sys
from pathlib import Path

from tests.standin.kernel import Kernel
from wifiadapt.config import load_config
from wifiadapt.daemon.memory import Memory
from wifiadapt.daemon.platform import Platform
from wifiadapt.daemon.service import Service
from wifiadapt.linux import clock, netlink


def main(name, directory):
    kernel = Kernel(socket.if_nametoindex(name), name)
    silent, _ = pair = socket.socketpair()
    kernel.fileno = silent.fileno
    open_socket = netlink.open_socket
    netlink.open_socket = lambda *arguments: open_socket(*arguments) if arguments else kernel

    memory = Memory(directory / "state.json", clock.boot_id(), clock.now())
    service = Service(
        lambda: load_config(directory / "config.toml"),
        Platform(directory),
        memory,
        lambda message: print(message, flush=True),
    )
    service.listen(directory / "control.sock")
    service.run()
    print("power save", "on" if kernel.power_save else "off")
    for end in pair:
        end.close()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
