"""What the service keeps across restarts: chosen modes, and networks that dropped the link."""

import logging
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from wifiadapt.config import Mode
from wifiadapt.policy.breaker import FORGIVEN_AFTER_S, Breaker

log = logging.getLogger(__name__)

MAX_NETWORKS = 64


class Choice(BaseModel):
    """One `wifiadaptctl mode` command."""

    mode: Mode
    interface: str | None = None
    until: float | None = None

    @property
    def ends(self) -> float:
        return self.until or math.inf

    def covers(self, interface: str | None) -> bool:
        return self.interface in (None, interface)


class _File(BaseModel):
    """Times count from the boot named here, since a Pi's wall clock can be anywhere."""

    version: Literal[1] = 1
    boot_id: str = ""
    saved_at: float = 0
    choices: list[Choice] = []  # oldest first
    breakers: dict[str, Breaker] = {}  # by network name


class Memory:
    """With no path, nothing is read or written."""

    def __init__(self, path: Path | None, boot_id: str, now: float) -> None:
        self._path = path
        self._file = _load(path) if path else _File()
        if self._file.boot_id != boot_id:
            self._carry_over(boot_id, now)

    def choice_for(self, interface: str, now: float) -> Choice | None:
        """The newest choice that applies."""
        for choice in reversed(self._file.choices):
            if choice.covers(interface) and now < choice.ends:
                return choice
        return None

    def choose(self, choice: Choice, configured: Mode, now: float) -> None:
        """Record a choice. OSError means that it applies but could not be saved."""
        # An earlier choice stays if there is a time or an interface for which it will apply.
        choices = self._file.choices = [
            earlier
            for earlier in self._file.choices
            if earlier.ends > (choice.ends if choice.covers(earlier.interface) else now)
        ]
        # Choosing the configured mode for everything hands control back to the file.
        if choice != Choice(mode=configured):
            choices.append(choice)
        self._save(now)

    def breaker_for(self, ssid: str) -> Breaker:
        return self._file.breakers.get(ssid) or Breaker()

    def note_drop(self, ssid: str, now: float) -> None:
        breakers = self._file.breakers
        breakers.setdefault(ssid, Breaker()).note_drop(now)
        if len(breakers) > MAX_NETWORKS:
            del breakers[min(breakers, key=lambda name: breakers[name].last_trouble())]
        self.checkpoint(now)

    def checkpoint(self, now: float) -> None:
        """Save how far each back-off has run. Failing to is no reason to stop."""
        if not self._file.breakers:
            return
        self._file.breakers = {
            ssid: breaker
            for ssid, breaker in self._file.breakers.items()
            if now - breaker.last_trouble() < FORGIVEN_AFTER_S
        }
        try:
            self._save(now)
        except OSError as error:
            log.warning("cannot save %s: %s", self._path, error.strerror)

    def _carry_over(self, boot_id: str, now: float) -> None:
        """After a reboot timed choices are over, and back-offs go on from where they were saved."""
        file = self._file
        file.boot_id = boot_id
        file.choices = [choice for choice in file.choices if choice.until is None]
        file.breakers = {
            ssid: breaker.shifted(now - file.saved_at) for ssid, breaker in file.breakers.items()
        }
        self.checkpoint(now)

    def _save(self, now: float) -> None:
        self._file.saved_at = now
        if self._path:
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            draft = self._path.with_suffix(".new")
            with draft.open("w", encoding="utf-8") as stream:
                stream.write(self._file.model_dump_json(indent=2))
                stream.flush()
                os.fsync(stream.fileno())  # Pis lose power without warning
            draft.replace(self._path)


def _load(path: Path) -> _File:
    try:
        return _File.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return _File()
    except ValidationError:
        # The lost choice may have been "awake" on a radio that must not doze.
        kept = path.with_suffix(".damaged")
        with suppress(OSError):
            kept.write_bytes(path.read_bytes())
        log.error(
            "%s is damaged (a copy is %s), so staying awake until `wifiadaptctl mode` is run",
            path,
            kept,
        )
        return _File(choices=[Choice(mode="awake")])
