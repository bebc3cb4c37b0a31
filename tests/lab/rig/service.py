"""The installed package: its unit, its journal and its client."""

import contextlib
import importlib
import shutil
import time
from pathlib import Path

from tests.lab.rig.shell import attempt, background, run, wait_until
from tests.lab.rig.traffic import streaming

PACKAGE = Path("/lab/wifiadapt.deb")
CONFIG = Path("/etc/wifiadapt/config.toml")
RUNTIME = Path("/run/wifiadapt")
STATE = Path("/var/lib/wifiadapt")
DROP_INS = Path("/run/systemd/system/wifiadapt.service.d")
AS_NOBODY = "setpriv --reuid=nobody --regid=nogroup --clear-groups"


class Service:
    """Begins stopped, as installed and with no memory of an earlier scenario."""

    def __init__(self):
        if not CONFIG.exists():
            run(f"dpkg --install {PACKAGE}")
            importlib.invalidate_caches()
            self.stop()
        self._shipped_config = CONFIG.read_text()
        self._cursor = run("journalctl --lines=0 --show-cursor").split()[-1]

    def close(self):
        attempt("systemctl stop wifiadapt")
        attempt("systemctl reset-failed wifiadapt")
        for folder in (RUNTIME, STATE):
            shutil.rmtree(folder, ignore_errors=True)
        if DROP_INS.exists():
            shutil.rmtree(DROP_INS)
            run("systemctl daemon-reload")
        if CONFIG.exists():
            CONFIG.write_text(self._shipped_config)

    def start(self, config=None):
        if config is not None:
            CONFIG.write_text(config)
        run("systemctl start wifiadapt")

    def stop(self):
        run("systemctl stop wifiadapt")

    def restart(self):
        run("systemctl restart wifiadapt")

    def reload(self, config):
        CONFIG.write_text(config)
        run("systemctl reload wifiadapt")

    def override(self, lines):
        DROP_INS.mkdir(parents=True, exist_ok=True)
        (DROP_INS / "lab.conf").write_text(f"[Service]\n{lines}\n")
        run("systemctl daemon-reload")

    def show(self, unit_property):
        return run(f"systemctl show --value --property={unit_property} wifiadapt").strip()

    @property
    def pid(self):
        return int(self.show("MainPID"))

    def wait_restarted(self, old_pid, within=30):
        wait_until(
            lambda: self.pid not in (0, old_pid) and self.show("ActiveState") == "active",
            "the service has restarted",
            within,
        )

    def journal(self, options="--output=cat"):
        run("journalctl --sync")
        return run(f"journalctl --all --unit=wifiadapt --after-cursor={self._cursor} {options}")

    def status(self):
        """Asked from this process, since starting a command takes a second under emulation."""
        time.sleep(0.06)  # The service asks the kernel no more often.
        return importlib.import_module("wifiadapt.protocol").ask("status")

    def interfaces(self):
        return {entry["name"]: entry for entry in self.status()["interfaces"]}

    def interface(self, station):
        return self.interfaces()[station.name]

    def totals(self, station):
        return self.interface(station)["totals"]["hour"]

    def outwait_grace(self, station):
        time.sleep(self.interface(station)["owners_window_s"] or 0)

    @contextlib.contextmanager
    def switched_off(self, station):
        """While `wifiadaptctl hold` has made the service turn the switch off, amid traffic."""
        self.outwait_grace(station)
        with streaming(station), background("wifiadaptctl hold -- sleep 10000"):
            station.wait_power_save(False)
            yield

    def wait_for(self, station, within=20, **expected):
        """Waits until the station's status has these values, and returns it."""
        seen = {}

        def matches():
            seen.update(self.interfaces().get(station.name, {}))
            return expected.items() <= seen.items()

        try:
            wait_until(matches, f"{station.name} has {expected}", within)
        except AssertionError as error:
            error.add_note(f"last status: {seen}")
            raise
        return seen
