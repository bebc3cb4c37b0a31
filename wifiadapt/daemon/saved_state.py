"""What the service keeps across restarts: choices, troubled networks, and what verify found."""

import errno
import logging
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat, ValidationError, model_validator

from wifiadapt.config import Config, Network
from wifiadapt.core.breaker import FORGIVEN_AFTER_S, Breaker
from wifiadapt.core.choices import Choice, after_command
from wifiadapt.linux.storage import replace_file
from wifiadapt.measure.findings import Findings
from wifiadapt.names import printable
from wifiadapt.report.history import History

log = logging.getLogger(__name__)

MAX_NETWORKS = 64


class _LeftAlone(BaseModel):
    """Where the last good configuration kept us away, or kept the radio awake."""

    paused: bool = False
    all_but: list[str] = []
    networks: dict[str, Network] = {}


class _File(BaseModel):
    """The state file. Times count from the boot named here, since a Pi's clock can be anywhere."""

    version: Literal[1] = 1
    boot_id: str = ""
    saved_at: FiniteFloat = 0
    choices: list[Choice] = []  # oldest first
    lost: str | None = None  # what was wrong with an earlier file, until a mode is chosen again
    breakers: dict[str, Breaker] = {}  # by network name
    left_alone: _LeftAlone = _LeftAlone()
    findings: dict[str, Findings] = {}  # by lasting id

    @model_validator(mode="before")
    @classmethod
    def _from_0_2_0(cls, file: Any) -> Any:
        """Convert a file of release 0.2.0.

        It has the profile beside the choices, and the cause of a lost file among them.
        """
        with suppress(TypeError, KeyError, AttributeError):  # validation names what is wrong
            profile = [{"profile": file["profile"]}] if file["profile"] else []
            lost = [each["in_place_of"] for each in file["choices"] if each.get("in_place_of")]
            choices = [each for each in file["choices"] if not each.get("in_place_of")]
            return file | {"choices": profile + choices, "lost": next(iter(lost), None)}
        return file


class SavedState:
    """The state in memory, and its file. No method fails; `problems` says what did.

    With no path, nothing is read or written. While `path` cannot be written, the state is kept at
    `spare`, which lasts until a reboot.
    """

    def __init__(
        self, path: Path | None, boot_id: str, now: float, spare: Path | None = None
    ) -> None:
        self._path, self._spare = path, spare
        self.read_only = False  # an ordinary way to run, and no problem
        self.unsaved: str | None = None
        self._keep_old_as: Path | None = None
        self._file = self._load(path) if path else _File()
        self.history = History(path and path.with_name("history.json"), now)
        if spare and os.path.lexists(spare):
            self._file = self._load(spare)
            self._save(now)
        if self._file.boot_id != boot_id:
            self._carry_over(boot_id, now)

    @property
    def choices(self) -> list[Choice]:
        return self._file.choices

    @property
    def breakers(self) -> dict[str, Breaker]:
        return self._file.breakers

    @property
    def lost(self) -> str | None:
        return self._file.lost

    @property
    def problems(self) -> list[str]:
        lost = self.lost and f"{self.lost}, so chosen modes are lost until one is chosen again"
        return [problem for problem in (lost, self.unsaved) if problem]

    def choose(self, choice: Choice, config: Config | None, now: float) -> None:
        self._file.choices = after_command(self.choices, choice, config, now)
        if choice.mode and not (choice.until or choice.interface or choice.network):
            self._file.lost = None
        self._save(now)

    def reset(self, device: str | None, network: str | None, now: float) -> None:
        """Forget all that is kept for one device, or one network, or with neither everything."""
        file = self._file
        file.choices = [
            each
            for each in file.choices
            if device not in (None, each.device) or network not in (None, each.network)
        ]
        if not network:
            file.findings = {
                key: each for key, each in file.findings.items() if device not in (None, key)
            }
        if not device:
            for ssid in [each for each in file.breakers if network in (None, printable(each))]:
                del file.breakers[ssid]
        file.lost = file.lost if device or network else None
        self._save(now)

    def findings_for(self, device: str) -> Findings:
        findings = self._file.findings.get(device, Findings())
        return findings if findings.kernel == os.uname().release else Findings()

    def keep_findings(self, device: str, findings: Findings, now: float) -> None:
        self._file.findings[device] = replace(findings, kernel=os.uname().release)
        self._save(now)

    def recognise(self, name: str, device: str, now: float) -> None:
        """Tie choices that only name an interface to the device that has the name now."""
        for choice in self.choices:
            if choice.interface == name and choice.device is None:
                choice.device = device
                self._save(now)

    def note_config(self, config: Config, now: float) -> None:
        networks = {
            name: Network(mode="pause" if each.mode == "pause" else "awake")
            for name, each in config.networks.items()
            if each.mode
        }
        paused = config.mode == "pause"
        left_alone = _LeftAlone(paused=paused, all_but=config.interfaces, networks=networks)
        if left_alone != self._file.left_alone:
            self._file.left_alone = left_alone
            self._save(now)

    def safe_config(self) -> Config:
        """The settings to use in place of a configuration that cannot be read.

        That may have said that a radio must not doze, so these keep it awake, except where the last
        good configuration paused it or left it out.
        """
        known = self._file.left_alone
        mode = "pause" if known.paused else "awake"
        safe = {"mode": mode, "interfaces": known.all_but, "networks": known.networks}
        return Config(vendor_controls=False).model_copy(update=safe)

    def checkpoint(self, now: float) -> None:
        """Save how far each back-off has run, and anything that could not be saved before."""
        breakers = self.breakers
        if breakers or self.unsaved:
            latest_first = sorted(breakers, key=lambda ssid: -breakers[ssid].last_trouble())
            for place, ssid in enumerate(latest_first):
                if place >= MAX_NETWORKS or now - breakers[ssid].last_trouble() > FORGIVEN_AFTER_S:
                    del breakers[ssid]
            self._save(now)

    def retry(self, now: float) -> None:
        if self.unsaved:
            self._save(now)

    def _carry_over(self, boot_id: str, now: float) -> None:
        """After a reboot timed choices are over, and back-offs go on from where they were saved."""
        file = self._file
        file.boot_id = boot_id
        file.choices = [choice for choice in file.choices if choice.until is None]
        for ssid, breaker in self.breakers.items():
            self.breakers[ssid] = breaker.shifted(now - file.saved_at)
        self.checkpoint(now)

    def _save(self, now: float) -> None:
        self._file.saved_at = now
        if not self._path:
            return
        text, said = self._file.model_dump_json(indent=2), self.read_only or self.unsaved
        try:
            replace_file(self._path, text, self._keep_old_as)
            self.unsaved = self._keep_old_as = None
            self.read_only = False
            if self._spare:
                self._spare.unlink(missing_ok=True)
        except OSError as error:
            lasts_until = "a restart"
            with suppress(OSError):
                if self._spare:
                    replace_file(self._spare, text)
                    lasts_until = "a reboot"
            problem = (
                f"cannot save {self._path} ({error.strerror}), so changes end at {lasts_until}"
            )
            self.read_only = error.errno == errno.EROFS
            self.unsaved = None if self.read_only else problem
            if not said:
                log.log(logging.INFO if self.read_only else logging.WARNING, "%s", problem)

    def _load(self, path: Path) -> _File:
        try:
            return _File.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return _File()
        except (OSError, ValidationError) as error:
            fault = (
                f"cannot be read ({error.strerror})" if isinstance(error, OSError) else "is damaged"
            )
        self._keep_old_as = path.with_suffix(".damaged")
        log.error("%s %s; it will be kept as %s", path, fault, self._keep_old_as)
        return _File(lost=f"{path} {fault}")
