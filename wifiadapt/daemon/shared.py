"""What all interfaces share: the settings, the saved state, and what is asked of them now."""

from dataclasses import dataclass, field

from wifiadapt.config import Config
from wifiadapt.core.precedence import Trial, Wishes, usual_profile
from wifiadapt.daemon.saved_state import SavedState
from wifiadapt.names import Profile
from wifiadapt.radio.types import NEVER

_MEND_CONFIG = "mend the configuration; sudo systemctl reload wifiadapt"
_END_LOST_STATE = "sudo wifiadaptctl mode reset"


@dataclass
class Shared:
    config: Config
    saved: SavedState
    has_config: bool = False  # if not, `config` only stands in for files that could never be read
    config_problem: str | None = None
    on_mains: bool = False
    has_battery: bool = False
    desktop_profile: Profile | None = None
    # By user, until when `wifiadaptctl hold` keeps the radios awake. NEVER: while a command runs.
    inhibitors: dict[int, float] = field(default_factory=dict)
    frameless: bool = False  # an inhibitor has asked that no frames be sent
    trials: dict[str, Trial] = field(default_factory=dict)  # by lasting id

    def inhibiting_users(self, now: float) -> list[int]:
        return sorted(uid for uid, until in self.inhibitors.items() if now < until)

    def wishes(self, lasting_id: str | None, name: str, timer_settable: bool) -> Wishes:
        """All that is asked of one interface. With no id, of any that nothing singles out."""
        precaution = self.saved.lost and _END_LOST_STATE
        return Wishes(
            self.config,
            [each for each in self.saved.choices if each.covers(lasting_id)],
            precaution if self.has_config else _MEND_CONFIG,
            self.desktop_profile,
            usual_profile(timer_settable, self.has_battery),
            self.on_mains,
            max(self.inhibitors.values(), default=-NEVER),
            self.frameless,
            self.trials.get(lasting_id or ""),
            name,
        )
