"""What a stretch of time cost a radio, beside what other settings would have cost it."""

from dataclasses import dataclass, fields

from wifiadapt.policy.totals import Tally

HISTORY_DAYS = 90


@dataclass(slots=True)
class Figures(Tally):
    """Power save off needs no fields: it is awake throughout, and nothing waits."""

    waiting_s: float = 0  # with some packet held at the access point
    on_awake_s: float = 0
    on_waiting_s: float = 0
    paused_s: float = 0
    # Had it adapted through the pauses. Outside them these grow as awake_s and waiting_s do.
    adapt_awake_s: float = 0
    adapt_waiting_s: float = 0

    def as_json(self) -> dict[str, float]:
        rounded = {field.name: round(getattr(self, field.name), 3) for field in fields(self)}
        return rounded | {"off_awake_s": rounded["seconds"], "off_waiting_s": 0}
