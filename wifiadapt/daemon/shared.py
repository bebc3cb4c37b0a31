"""What all interfaces share, and so which settings and holds are in force for each."""

from dataclasses import dataclass, field

from wifiadapt.config import Config, Network
from wifiadapt.core.modes import Orders, Trial
from wifiadapt.daemon.saved_state import SavedState
from wifiadapt.names import Profile
from wifiadapt.radio.types import NEVER


@dataclass
class Shared:
    config: Config
    saved: SavedState
    has_config: bool = False  # or `config` only stands in for files that could never be read
    config_problem: str | None = None
    on_mains: bool = False
    desktop_profile: Profile | None = None
    holds: set[bool] = field(default_factory=set)  # whether each kind in force must be frameless
    held_until: float = 0
    trials: dict[str, Trial] = field(default_factory=dict)  # by lasting id

    def held(self, now: float) -> bool:
        return bool(self.holds) or now < self.held_until

    def orders(self, lasting_id: str, ssid: str | None, now: float) -> Orders:
        """A command wins over a network's settings, and those over the rest of the file."""
        config, choice = self.config, self.saved.choice_for(lasting_id, now)
        network = config.networks.get(ssid or "", Network())
        mode_from, mode = next(
            (source, mode)
            for source, mode in (
                ("command", choice and choice.mode),
                ("network", network.mode),
                ("file", config.mode),
            )
            if mode
        )
        if choice.in_place_of if choice else not self.has_config:
            mode_from = "precaution"
        profile_from, profile = self.profile(network)
        gamma = config.gamma_of(profile, network)
        return Orders(
            config.model_copy(update={"gamma": gamma}),
            mode,
            mode_ends=choice.ends if choice else NEVER,
            held=self.held(now),
            hold_ends=self.held_until if now < self.held_until else NEVER,
            frameless=any(self.holds),
            on_mains=self.on_mains,
            trial=None if self.held(now) else self.trials.get(lasting_id),
            mode_from=mode_from,
            profile=profile,
            profile_from=profile_from,
        )

    def profile(self, network: Network) -> tuple[str, Profile]:
        """Who chose the profile, and which."""
        wishes = ("command", self.saved.profile), ("network", network.profile)
        source, wish = next((each for each in wishes if each[1]), ("file", self.config.profile))
        if wish and wish != "auto":
            return source, wish
        return (
            ("desktop", self.desktop_profile) if self.desktop_profile else ("default", "balanced")
        )
