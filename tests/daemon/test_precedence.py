"""Any run of commands, reloads, restarts, networks and disk faults keeps the manual's promises."""

import contextlib
import errno
import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.standin.kernel import Kernel, PiKernel
from tests.standin.machine import BEACON_LOSS, Machine
from tests.standin.user import follow, type_command
from wifiadapt.cli.status import complaints
from wifiadapt.config import Config, ConfigError, Network
from wifiadapt.daemon import saved_state

MODES = ["auto", "takeover", "adapt", "awake", "pause"]
PROFILES = ["auto", "battery", "steady"]
KERNELS = [Kernel, PiKernel, lambda: Kernel(driver="rtw_8822be")]
SCOPES = ["", "--interface wlan0", "--network hotel", "--network"]

modes, profiles = st.sampled_from(MODES), st.sampled_from(PROFILES)
tables = st.builds(Network, mode=st.none() | modes, profile=st.none() | profiles)
configs = st.builds(
    Config, mode=modes, profile=profiles, networks=st.fixed_dictionaries({"hotel": tables})
)


class Life(RuleBasedStateMachine):
    @initialize(kind=st.sampled_from(KERNELS), config=configs)
    def boot(self, kind, config):
        self.stack = contextlib.ExitStack()
        directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.disk_error, self.boots, write = None, 0, saved_state.replace_file

        def write_unless_refused(path, *rest):
            if self.disk_error and path.parent == directory:
                raise OSError(self.disk_error, os.strerror(self.disk_error))
            write(path, *rest)

        self.stack.enter_context(patch.object(saved_state, "replace_file", write_unless_refused))
        self.machine, self.last_good = Machine(kind(), directory, **dict(config)), config
        self.kernel = self.machine.kernel

    def teardown(self):
        if hasattr(self, "machine"):
            with self.stack:
                self.nothing_lasts_unless_chosen_or_reported()
                self.machine.stop()

    def type(self, line):
        return type_command(self.machine, f"sudo wifiadaptctl {line}")

    def in_force(self):
        report = self.machine.report()
        keys = ("mode", "mode_from", "profile", "profile_from")
        lasting = [each for each in report["commands"] if not each["reverts_in_s"]]
        return [report["interfaces"][0][key] for key in keys], lasting

    @rule(mode=modes, scope=st.sampled_from(SCOPES), timed=st.booleans())
    def choose_a_mode(self, mode, scope, timed):
        status, printed = self.type(f"mode {mode} {scope} {'--for 1h' * timed}")
        assert status == (self.disk_error == errno.ENOSPC and not timed), printed
        applies = scope != "--network hotel" or self.kernel.ssid == b"hotel"
        if applies and (mode != "auto" or timed):
            assert self.machine.status()["mode"] == mode

    @rule(profile=profiles, scope=st.sampled_from(["", "--network hotel"]))
    def choose_a_profile(self, profile, scope):
        self.type(f"profile {profile} {scope}")

    @rule()
    def reset(self):
        self.type("mode reset")
        assert self.machine.report()["commands"] == []
        assert self.machine.status()["guard"] is None

    @precondition(lambda self: not self.machine.report()["problems"])
    @rule(
        command=st.sampled_from(["mode awake", "mode pause", "mode adapt", "profile battery"]),
        scope=st.sampled_from(["", "--network hotel", "--network"]),
    )
    def undo_a_command(self, command, scope):
        kind, before = command.split()[0], self.in_force()
        if not any(each[kind] for each in self.machine.report()["commands"]):
            self.type(f"{command} {scope}")
            self.type(f"{kind} auto {scope}")
            assert self.in_force() == before

    @precondition(
        lambda self: not any(c["reverts_in_s"] for c in self.machine.report()["commands"])
    )
    @rule(mode=modes)
    def let_a_timed_command_run_out(self, mode):
        before = self.in_force()
        self.type(f"mode {mode} --for 5s")
        self.machine.run(6)
        assert self.in_force() == before

    @rule(words=st.sampled_from(["--for 20m", "--end"]))
    def hold(self, words):
        type_command(self.machine, f"wifiadaptctl hold {words}")
        assert self.machine.report()["held_by"] == [1000] * (words != "--end")

    @rule(config=configs | st.just(ConfigError("gama: unknown key")))
    def edit_and_reload(self, config):
        self.machine.config = config
        self.last_good = config if isinstance(config, Config) else self.last_good
        self.machine.service.reload(self.machine.now)

    @rule(killed=st.booleans())
    def restart(self, killed):
        before = self.in_force()[1]
        if not killed:
            self.machine.stop()
        self.machine.start(boot=str(self.boots or "first"))
        assert self.in_force()[1] == before

    @rule(damaged=st.booleans())
    def reboot(self, damaged):
        self.machine.stop()
        for path in self.machine.directory.glob("timed-*"):
            path.unlink()
        shutil.rmtree(self.machine.directory / "unsaved", ignore_errors=True)
        if damaged:
            (self.machine.directory / "state.json").write_text("{")
        self.boots += 1
        self.machine.start(boot=str(self.boots))

    @rule(error=st.sampled_from([None, errno.ENOSPC, errno.EROFS]))
    def change_the_disk(self, error):
        self.disk_error = error

    @rule(ssid=st.sampled_from([b"home", b"hotel"]))
    def join(self, ssid):
        self.machine.join(ssid)

    @rule(on=st.booleans())
    def switch_from_outside(self, on):
        self.kernel.switch(on)

    @rule(on_mains=st.booleans())
    def plug(self, on_mains):
        self.machine.plug(on_mains)

    @rule()
    def drop_three_times(self):
        for _ in range(3):
            self.machine.run(15)
            self.machine.disconnect(BEACON_LOSS)
            self.machine.connect()
        self.machine.run(4)

    @precondition(lambda self: self.machine.status()["state"] != "adapting")
    @rule()
    def follow_the_hints(self):
        """A precaution's hint only ends the precaution. Any other leads all the way."""
        while (status := self.machine.status())["mode_from"] == "precaution":
            follow(self.machine, status["hint"], self.last_good)
        if status["state"] != "adapting":
            if isinstance(self.machine.config, ConfigError):
                follow(self.machine, "mend the configuration; sudo systemctl reload wifiadapt")
            follow(self.machine, self.machine.status()["hint"] or "wait a minute")
            self.machine.run(45)
            assert self.machine.status()["state"] == "adapting"

    @invariant()
    def the_radio_has_what_status_says(self):
        machine, kernel = self.machine, self.kernel
        status = machine.status()
        assert status["power_save"]["reported"] == kernel.power_save
        touched = kernel.toggles, len(machine.air.frames), len(getattr(kernel, "writes", []))
        awake = machine.awake_share(3)
        if status["mode"] == "awake":
            assert (status["state"], awake, kernel.power_save) == ("awake", 1, False)
        elif status["mode"] == "pause":
            assert (status["state"], kernel.power_save) == ("paused", status["power_save"]["found"])
            writes = len(getattr(kernel, "writes", []))
            assert touched == (kernel.toggles, len(machine.air.frames), writes)
        elif status["state"] == machine.status()["state"] == "awake":
            assert awake == 1
        elif status["state"] == "adapting" and status["hardware"] == "brcmfmac" and kernel.dozes:
            assert kernel.timer_s == (2 if status["profile"] == "steady" else 0.1)

    def nothing_lasts_unless_chosen_or_reported(self):
        self.machine.run(2 * 3600)
        report = self.machine.report()
        (status,) = report["interfaces"]
        chosen = status["mode"] in ("awake", "pause") and status["mode_from"] != "precaution"
        assert chosen or complaints(report) or self.machine.on_mains or self.machine.air.dozing()


TestLife = Life.TestCase
TestLife.settings = settings(
    derandomize=True, deadline=None, max_examples=60, stateful_step_count=25
)
