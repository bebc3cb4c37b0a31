"""What the service keeps across restarts: chosen modes, and networks that dropped the link."""

import logging
import math
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from wifiadapt.config import Config, Network
from wifiadapt.core.breaker import FORGIVEN_AFTER_S, Breaker
from wifiadapt.linux.storage import replace_file
from wifiadapt.names import Mode, ProfileWish
from wifiadapt.report.history import History

log = logging.getLogger(__name__)

MAX_NETWORKS = 64


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Choice(_Stored):
    """One `wifiadaptctl mode` command."""

    mode: Mode
    interface: str | None = None  # its name at the time
    device: str | None = None  # its lasting id, once an interface of that name has been seen
    until: float | None = None
    in_place_of: str | None = (
        None  # what was wrong with the file, if this stands in for its choices
    )

    @property
    def ends(self) -> float:
        return self.until or math.inf

    def covers(self, device: str | None) -> bool:
        return self.interface is None or (device is not None and device == self.device)


class _LeftAlone(BaseModel):
    """Where the last good configuration kept us away, or kept the radio awake."""

    paused: bool = False
    all_but: list[str] = []
    networks: dict[str, Network] = {}


class _File(_Stored):
    """Times count from the boot named here, since a Pi's wall clock can be anywhere."""

    version: Literal[1] = 1
    boot_id: str = ""
    saved_at: float = 0
    choices: list[Choice] = []  # oldest first
    breakers: dict[str, Breaker] = {}  # by network name
    left_alone: _LeftAlone = _LeftAlone()
    profile: ProfileWish | None = None


class SavedState:
    """With no path, nothing is read or written. No method fails; `problems` says what did."""

    def __init__(self, path: Path | None, boot_id: str, now: float) -> None:
        self._path = path
        self._unsaved: str | None = None
        self._keep_old_as: Path | None = None
        self._file = self._load(path) if path else _File()
        self.breakers = self._file.breakers
        self.history = History(path and path.with_name("history.json"), now)
        if self._file.boot_id != boot_id:
            self._carry_over(boot_id, now)

    @property
    def problems(self) -> list[str]:
        lost = [
            f"{each.in_place_of}, so staying awake until `wifiadaptctl mode` is run"
            for each in self._file.choices
            if each.in_place_of
        ]
        return [*lost, self._unsaved] if self._unsaved else lost

    @property
    def profile(self) -> ProfileWish | None:
        """As chosen by command."""
        return self._file.profile

    def choose_profile(self, profile: ProfileWish | None, now: float) -> None:
        self._file.profile = profile
        self._save(now)

    def reset(self, device: str | None, now: float) -> None:
        """Forget the commands for one device, or with None every command."""
        file = self._file
        file.choices = [each for each in file.choices if device and each.device != device]
        self.choose_profile(file.profile if device else None, now)

    def choice_for(self, device: str, now: float) -> Choice | None:
        """The newest choice that applies."""
        for choice in reversed(self._file.choices):
            if choice.covers(device) and now < choice.ends:
                return choice
        return None

    def recognise(self, name: str, device: str, now: float) -> None:
        """Tie choices that only name an interface to the device that has the name now."""
        for choice in self._file.choices:
            if choice.interface == name and choice.device is None:
                choice.device = device
                self._save(now)

    def choose(self, choice: Choice, configured: Mode | None, now: float) -> None:
        # An earlier choice stays if there is a time or an interface for which it will apply.
        choices = self._file.choices = [
            earlier
            for earlier in self._file.choices
            if earlier.ends > (choice.ends if choice.covers(earlier.device) else now)
        ]
        # Choosing the configured mode for everything hands control back to the file.
        if not (configured and choice == Choice(mode=configured)):
            choices.append(choice)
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
        """For a file that cannot be read, which may have said that a radio must not doze."""
        known = self._file.left_alone
        mode = "pause" if known.paused else "awake"
        safe = {"mode": mode, "interfaces": known.all_but, "networks": known.networks}
        return Config(vendor_controls=False).model_copy(update=safe)

    def checkpoint(self, now: float) -> None:
        """Save how far each back-off has run, and anything that could not be saved before."""
        breakers = self.breakers
        if breakers or self._unsaved:
            latest_first = sorted(breakers, key=lambda ssid: -breakers[ssid].last_trouble())
            for place, ssid in enumerate(latest_first):
                if place >= MAX_NETWORKS or now - breakers[ssid].last_trouble() > FORGIVEN_AFTER_S:
                    del breakers[ssid]
            self._save(now)

    def retry(self, now: float) -> None:
        if self._unsaved:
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
        try:
            replace_file(self._path, self._file.model_dump_json(indent=2), self._keep_old_as)
        except OSError as error:
            problem = (
                f"cannot save {self._path} ({error.strerror}), so a restart would lose changes"
            )
            if not self._unsaved:
                log.warning("%s", problem)
            self._unsaved = problem
        else:
            self._unsaved = self._keep_old_as = None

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
        log.error("%s %s, so staying awake; it will be kept as %s", path, fault, self._keep_old_as)
        # The lost choice may have been "awake" on a radio that must not doze.
        return _File(choices=[Choice(mode="awake", in_place_of=f"{path} {fault}")])
