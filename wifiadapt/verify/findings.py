"""What an experiment showed, as `verify --json` prints it. It names no network or address."""

from typing import Any

from wifiadapt.core.precedence import TUNED_TRIAL
from wifiadapt.measure import battery
from wifiadapt.measure.dozing import TOLERANCE, Dozing
from wifiadapt.measure.findings import Findings
from wifiadapt.measure.pings import Block
from wifiadapt.verify.experiment import SLOW_PING, Experiment


def findings(
    experiment: Experiment, weighed: list[Block], status: dict[str, Any]
) -> dict[str, Any]:
    pings, stock, summaries = experiment.pings(), experiment.dozing("stock"), {}
    for setting in ("off", "stock", "wifiadapt"):
        blocks = [each for each in experiment.blocks if each.setting == setting and not each.probed]
        summaries[setting] = pings.summary(blocks) | {"asleep": _share_asleep(blocks)}
    report = {
        "driver": status["driver"],
        "beacon_ms": status["beacon_ms"],
        "dtim": status["dtim"],
        "delay_from": "timestamps" if pings.stamped else "sequence numbers",
        "trials": summaries,
        "dozes": stock.dozes,
        "timer_ms": _ms(stock.timer_s),
        "polling_ms": _ms(stock.polling_s),
        "frames_work": stock.frames_work,
        "hears_broadcasts": status.get("measured", {}).get("hears_broadcasts"),
        "firmware": _firmware(experiment, stock, status),
        "battery": battery.saving(weighed) if weighed else None,
        "ended_early": experiment.ended_early,
    }
    return report | {"verdict": _verdict(report, stock.timer_bounds_s[0])}


def to_keep(experiment: Experiment, report: dict[str, Any]) -> Findings:
    """What the service should go by from now on."""
    stock = experiment.dozing("stock")
    return Findings(
        dozes=stock.dozes,
        timer_ms=report["timer_ms"],
        least_timer_ms=_ms(stock.timer_s and stock.timer_bounds_s[0]),
        frames_work=stock.frames_work,
        obeys_timer=(report["firmware"] or {}).get("timer_took_effect"),
        polled_beacons=round(stock.polling_s / experiment.beacon_s) if stock.polling_s else None,
        dtim=report["dtim"],
    )


def _ms(seconds: float | None) -> int | None:
    return round(seconds * 1000) if seconds else None


def _share_asleep(blocks: list[Block]) -> float | None:
    counted = [
        (each.asleep_s, each.seconds)
        for each in blocks
        if each.asleep_s is not None and each.seconds
    ]
    share = sum(pair[0] for pair in counted) / sum(pair[1] for pair in counted) if counted else 2
    # More than all the time means that the count was reset, or is not in milliseconds.
    return round(min(share, 1), 3) if share < 1.05 else None


def _firmware(experiment: Experiment, stock: Dozing, status: dict[str, Any]) -> object:
    if status["hardware"] == "switch":
        return None
    tuned, set_s = experiment.dozing("tuned"), (TUNED_TRIAL.timer_ms or 0) / 1000
    low_s, high_s = tuned.timer_bounds_s
    timer_possible = low_s < set_s * (1 + TOLERANCE) and high_s > set_s * (1 - TOLERANCE)
    each_beacon = tuned.polling_s == experiment.beacon_s if tuned.polling_s else None
    # A radio that polls at each beacon anyway shows nothing by doing so when told to.
    rarer_before = (stock.polling_s or 0) > experiment.beacon_s
    return {
        "timer_took_effect": (True if tuned.timer_s else None) if timer_possible else False,
        "timer_ms": _ms(tuned.timer_s),
        "listen_interval_took_effect": (rarer_before or None) if each_beacon else each_beacon,
        "polling_ms": _ms(tuned.polling_s),
        "why": status["listen_interval"]["why"],
    }


def _verdict(report: dict[str, Any], awake_for_s: float) -> str:
    off, stock, ours = report["trials"].values()
    if report["ended_early"]:
        return f"Ended early: {report['ended_early']}."
    if _loses_more(stock, off) or _loses_more(ours, off):
        return "This radio loses pings when it may doze, so use `wifiadaptctl mode awake`."
    if not off["delay_ms"]:
        return "Cannot tell: the pings are too unsteady; send them from a wired Linux or Mac."
    if report["dozes"] and stock["delay_ms"] and ours["delay_ms"]:
        before, after = stock["delay_ms"]["mean"], ours["delay_ms"]["mean"]
        effect = "cut" if after < 0.75 * before else "did not clearly cut"
        return (
            f"The radio dozes, and wifiadapt {effect} a ping's mean delay: "
            f"{after:.0f} ms against {before:.0f} ms with stock power save."
        )
    if report["dozes"] is False:
        return "The radio never dozed, even with power save on, so wifiadapt has nothing to steer."
    seen = f"the radio stayed awake through silences of {awake_for_s:.1f} s"
    cause = seen if awake_for_s > 0.1 else "the evidence is too thin"
    return f"Cannot tell: {cause}; try `{SLOW_PING}` on a quiet link, or a longer --duration."


def _loses_more(dozing: dict[str, Any], off: dict[str, Any]) -> bool:
    """Whether more pings were lost than with power save off, by over three standard errors."""
    if dozing["lost"] < 5:
        return False
    pooled = (dozing["lost"] + off["lost"]) / (dozing["pings"] + off["pings"])
    variance = pooled * (1 - pooled) * (1 / dozing["pings"] + 1 / off["pings"])
    return bool(dozing["lost"] / dozing["pings"] - off["lost"] / off["pings"] > 3 * variance**0.5)
