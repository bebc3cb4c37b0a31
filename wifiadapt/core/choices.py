"""The modes and profiles that were chosen by command, and what a further command does to them."""

from dataclasses import dataclass

from pydantic import FiniteFloat

from wifiadapt.config import Config, Network
from wifiadapt.names import Mode, ProfileWish, printable
from wifiadapt.radio.types import NEVER


@dataclass
class Choice:
    """One `wifiadaptctl mode` or `profile` command. It has either a mode or a profile."""

    mode: Mode | None = None
    profile: ProfileWish | None = None
    interface: str | None = None  # its name at the time, if the command was for one alone
    device: str | None = None  # its lasting id, once an interface of that name has been seen
    network: str | None = None  # if the command was for one alone, its name as status shows it
    until: FiniteFloat | None = None

    @property
    def ends(self) -> float:
        return self.until or NEVER

    def covers(self, device: str | None) -> bool:
        return self.interface is None or (device is not None and device == self.device)

    def applies(self, ssid: str | None, now: float) -> bool:
        return now < self.ends and self.network in (None, ssid and printable(ssid))

    def replaces(self, earlier: "Choice") -> bool:
        """Whether this choice overrides the earlier one everywhere, for all of that one's time."""
        same_kind = bool(self.mode) == bool(earlier.mode) and self.network == earlier.network
        return same_kind and self.covers(earlier.device) and earlier.ends <= self.ends


def after_command(
    choices: list[Choice], new: Choice, config: Config | None, now: float
) -> list[Choice]:
    """The choices that stand, oldest first. `config` is None if the files cannot be read."""
    standing = [each for each in choices if now < each.ends]
    kept = [each for each in standing if not new.replaces(each)]
    if new.until or not config:
        return [*kept, new]
    key, wish = ("mode", new.mode) if new.mode else ("profile", new.profile)
    sections: list[Config | Network] = [config, *config.networks.values()]
    everywhere = not (new.interface or new.network)
    undoes = any(new.replaces(each) and getattr(each, key) != wish for each in standing)
    if wish == "auto":
        # With nothing to undo, "auto" stands only against a file's other choice. It never stands
        # against an "awake", since its owner may be undoing a command that has just run out.
        protected = any(getattr(each, key) == "awake" for each in sections)
        needless = undoes or protected or (everywhere and getattr(config, key) == wish)
    else:
        # Going back to what the files say ends the override.
        said = {getattr(each, key) for each in [*sections, *kept]} - {None}
        needless = undoes and everywhere and said == {wish}
    return kept if needless else [*kept, new]
