"""The ways to start: as the service, as a live dry run, or only to restore."""

import fcntl
import logging
import os
from collections.abc import Callable
from pathlib import Path

from wifiadapt import protocol
from wifiadapt.config import Config
from wifiadapt.daemon.platform import DryRunPlatform, Platform
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.saved_state import SavedState
from wifiadapt.daemon.service import Service
from wifiadapt.linux import clock, undo
from wifiadapt.names import printable

log = logging.getLogger(__name__)

_CAP_NET_ADMIN = 12
# Where the state goes, under the run directory, while its own file cannot be written. The folder
# keeps other users from the networks' names.
SPARE_STATE = "unsaved/state.json"


class StartupError(Exception):
    """Starting again would not help. The unit does not restart on these exit statuses."""

    def __init__(self, message: str, exit_status: int) -> None:
        super().__init__(message)
        self.exit_status = exit_status


def serve(read_config: Callable[[], Config], verbose: bool) -> None:
    # A person is told of a mistake in the file. Under systemd nobody may be there, and the radio
    # may be one that must not doze, so the service runs on.
    if not _under_systemd():
        read_config()
    platform = Platform(directory := _claim_run_directory())
    notify = _start_logging(verbose)
    state_path = Path(os.environ.get("STATE_DIRECTORY", "/var/lib/wifiadapt"), "state.json")
    saved = SavedState(state_path, clock.boot_id(), clock.now(), directory / SPARE_STATE)
    Service(read_config, platform, Poller(), saved, notify).run()


def watch(read_config: Callable[[], Config]) -> None:
    """Log what the service would do if it were adapting."""

    def adapting() -> Config:
        return read_config().model_copy(update={"mode": "adapt", "networks": {}})

    names = adapting().interfaces
    platform = DryRunPlatform(names)
    platform.connect()
    if not any(station.name in names or not names for station in platform.stations()):
        missing = f"no interface named {' or '.join(names)}" if names else "no Wi-Fi station found"
        raise StartupError(
            f"{missing}; name any interface with --interface, or give a recording",
            os.EX_UNAVAILABLE,
        )
    notify = _start_logging(verbose=True)
    log.info("dry run: nothing is changed; press Ctrl-C to stop")
    Service(
        adapting, DryRunPlatform(names), Poller(), SavedState(None, "", clock.now()), notify
    ).run()


def restore() -> None:
    """Put back what a killed service left."""
    directory = _claim_run_directory()
    _start_logging(verbose=False)
    platform = Platform(directory)
    platform.connect()
    for station in platform.stations():
        if station.wdev not in undo.pending(directory):
            continue
        try:
            platform.open_controls(station, platform.identify(station.name)).restore()
        except OSError as error:
            log.warning("%s: cannot restore power save: %s", station.name, error.strerror)
        else:
            log.info("%s: restored the settings that were found", station.name)


def _claim_run_directory() -> Path:
    """Check that we may steer the radios, and that nobody else does."""
    process = dict(
        line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines()
    )
    if not int(process["CapEff"], 16) >> _CAP_NET_ADMIN & 1:
        raise StartupError(
            "no permission to set power save (CAP_NET_ADMIN); "
            "use `sudo systemctl start wifiadapt`, or try --dry-run",
            os.EX_NOPERM,
        )
    directory = Path(protocol.run_directory())
    try:
        # Others may reach the socket but not open the directory, so they cannot take this lock.
        directory.mkdir(exist_ok=True)
        directory.chmod(0o711)
        fcntl.flock(os.open(directory, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StartupError(
            "another wifiadapt is already running; see `wifiadaptctl status`", os.EX_UNAVAILABLE
        ) from None
    except OSError as error:
        raise StartupError(f"cannot use {directory}: {error.strerror}", os.EX_NOPERM) from error
    return directory


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def _under_systemd() -> bool:
    return "NOTIFY_SOCKET" in os.environ and os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid())


def _start_logging(verbose: bool) -> Callable[[str], object]:
    """Log to the journal under systemd, else to the terminal. Returns how to notify systemd."""
    handler: logging.Handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s.%(msecs)03d %(message)s", "%H:%M:%S"))
    notify: Callable[[str], object] = _nobody
    if _under_systemd():
        try:
            from systemd import daemon, journal
        except ImportError as error:
            raise StartupError(
                "running under systemd needs systemd-python (the `systemd` extra)",
                os.EX_UNAVAILABLE,
            ) from error
        handler, notify = journal.JournalHandler(SYSLOG_IDENTIFIER="wifiadapt"), daemon.notify
        handler.setFormatter(_OneLine())
    ours = logging.getLogger("wifiadapt")
    ours.addHandler(handler)
    ours.setLevel(logging.DEBUG if verbose else logging.INFO)
    return notify


def _nobody(message: str) -> None:
    pass
