"""The control messages: one line of JSON each way. The standard library only, to start quickly."""

import json
import os
import socket
from typing import Any

MAX_REQUEST_BYTES = 1024
MAX_DURATION_S = 366 * 86_400
# The longest `wifiadaptctl hold --for` of any user but root.
MAX_USER_HOLD_S = 86_400
# A stalled firmware can block the service for several seconds.
REPLY_TIMEOUT_S = 20
# A trial ends by itself unless it is asked for again within this time.
TRIAL_LEASE_S = 10


class ControlError(Exception):
    """A request was not carried out; the message says why."""


def run_directory() -> str:
    return os.environ.get("WIFIADAPT_RUN_DIRECTORY", "/run/wifiadapt")


def socket_path() -> str:
    return f"{run_directory()}/control.sock"


def encode(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def ask(command: str, **arguments: object) -> Any:
    """Send a request to the service and return its result."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(socket_path())
            connection.settimeout(REPLY_TIMEOUT_S)
            connection.sendall(encode({"command": command, **arguments}))
            reply = json.loads(connection.makefile("rb").readline())
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise ControlError(
            "the service is not running; start it with: sudo systemctl start wifiadapt"
        ) from error
    except (OSError, ValueError) as error:
        raise ControlError(
            f"the service did not answer ({error}); see: journalctl -u wifiadapt"
        ) from error
    if "error" in reply:
        raise ControlError(reply["error"])
    return reply["result"]
