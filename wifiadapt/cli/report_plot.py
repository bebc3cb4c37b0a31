"""The picture behind `report --plot`. Needs the `analysis` extra."""

import math
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wifiadapt.names import printable
from wifiadapt.report.figures import settings_of, shares

_STYLES: dict[str, dict[str, Any]] = {
    "actual": {"label": "actual", "color": "#0b63b6", "marker": "o", "linewidth": 2.5},
    "adapting": {"label": "had it adapted", "color": "#2a9d55", "marker": "^", "linestyle": ":"},
    "balanced": {"label": "under balanced", "color": "#8e44ad", "marker": "v", "linestyle": ":"},
    "on": {"label": "power save on", "color": "#e08a1e", "marker": "s", "linestyle": "--"},
    "off": {"label": "power save off", "color": "#555555", "marker": "D", "linestyle": "--"},
}


def draw(interfaces: list[dict[str, Any]], out: Path) -> None:
    """A column for each radio: time awake, waiting and trouble, by day."""
    figure = Figure(figsize=(8 * len(interfaces), 7), layout="constrained")
    grid = figure.subplots(3, len(interfaces), sharex="col", squeeze=False, height_ratios=(3, 3, 1))
    for interface, (awake, waiting, trouble) in zip(interfaces, grid.T, strict=True):
        known = {date.fromisoformat(day["date"]): day for day in interface["days"]}
        dates = [min(known) + timedelta(n) for n in range((max(known) - min(known)).days + 1)]
        days = [known.get(each, {}) for each in dates]
        for label, prefix in settings_of(interface["total"]).items():
            # A day with no link is a gap in the line.
            pairs = [shares(day, prefix) if day.get("seconds") else (math.nan,) * 2 for day in days]
            awake.plot([100 * share for share, _ in pairs], markersize=4, **_STYLES[label])
            waiting.plot([1000 * share for _, share in pairs], markersize=4, **_STYLES[label])
        for key, offset, colour in (("drops", -0.2, "#c0392b"), ("outside_changes", 0.2, "#777")):
            places, counts = [n + offset for n in range(len(days))], [d.get(key, 0) for d in days]
            trouble.bar(places, counts, 0.4, color=colour, label=key.replace("_", " "))
        title = f"{printable(interface['name'])}: estimated from packet times (lower is better)"
        awake.set_title(title, parse_math=False)
        awake.set(ylabel="awake, % of time connected", ylim=(0, 105))
        waiting.set(ylabel="waiting, ms per second")
        trouble.set(ylim=(0, max(trouble.get_ylim()[1], 1)), xlim=(-1, len(days)))
        trouble.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        ticks = range(0, len(dates), math.ceil(len(dates) / 7))
        trouble.set_xticks(ticks, [str(dates[n]) for n in ticks], fontsize="small")
        for axes in (awake, trouble):
            axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(out, dpi=100)
