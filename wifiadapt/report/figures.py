"""What the report counts."""

from dataclasses import dataclass, fields

from wifiadapt.core.tally import Tally

HISTORY_DAYS = 90


@dataclass(slots=True)
class Figures(Tally):
    """The core's tally, and what other settings would have given on the same traffic.

    The `on_` fields are for stock power save. Power save off needs none: it is awake throughout,
    and nothing waits.
    """

    on_awake_s: float = 0
    on_waiting_s: float = 0
    paused_s: float = 0
    # Had it adapted through the pauses. Outside them these grow as awake_s and waiting_s do.
    adapt_awake_s: float = 0
    adapt_waiting_s: float = 0
    steady_s: float = 0  # adapting under the profile steady, on a radio whose timer can be set
    # Had that time been under balanced. Outside it these too grow as awake_s and waiting_s do.
    balanced_awake_s: float = 0
    balanced_waiting_s: float = 0

    def as_json(self) -> dict[str, float]:
        rounded = {field.name: round(getattr(self, field.name), 3) for field in fields(self)}
        return rounded | {"off_awake_s": rounded["seconds"], "off_waiting_s": 0}


def settings_of(total: dict[str, float]) -> dict[str, str]:
    """What is worth comparing: each label, and the start of its keys."""
    adapting = {"adapting": "adapt_"} if total["paused_s"] else {}
    balanced = {"balanced": "balanced_"} if total["steady_s"] else {}
    return {"actual": "", **adapting, **balanced, "on": "on_", "off": "off_"}


def shares(figures: dict[str, float], prefix: str) -> tuple[float, float]:
    """The share of the time awake, and of the time waiting."""
    seconds = figures["seconds"] or 1
    return min(figures[f"{prefix}awake_s"] / seconds, 1), figures[f"{prefix}waiting_s"] / seconds
