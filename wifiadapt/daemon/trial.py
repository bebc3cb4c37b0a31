"""A setting that `wifiadaptctl verify` tries on one station. Nothing of it is saved."""

import os
from collections.abc import Callable

from wifiadapt.core.precedence import Trial
from wifiadapt.daemon.inhibitors import pidfd_open
from wifiadapt.daemon.poller import Poller
from wifiadapt.protocol import TRIAL_LEASE_S, ControlError
from wifiadapt.radio.types import NEVER


class Trials:
    """The one trial in force. It ends with the process that asked, or when that stops renewing."""

    def __init__(self, poller: Poller, on_change: Callable[[dict[str, Trial], float], None]):
        self._poller, self._on_change = poller, on_change
        self._asker: tuple[int, int] | None = None  # its pid and pidfd
        self.ends = NEVER

    def serve(self, trial: Trial | None, pid: int, device: str, now: float) -> None:
        if self._asker and self._asker[0] != pid:
            raise ControlError("another `wifiadaptctl verify` is running")
        if trial is None:
            self.end(now)
            return
        if not self._asker:
            try:
                self._asker = pid, pidfd_open(pid)
            except OSError as error:
                raise ControlError(f"cannot follow this process: {error.strerror}") from error
            self._poller.watch(self._asker[1], self.end)
        self.ends = now + TRIAL_LEASE_S
        self._on_change({device: trial}, now)

    def end(self, now: float) -> None:
        if self._asker:
            self._poller.ignore(self._asker[1])
            os.close(self._asker[1])
        self._asker, self.ends = None, NEVER
        self._on_change({}, now)
