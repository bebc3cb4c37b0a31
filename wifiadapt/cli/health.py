"""What `wifiadaptctl status --check` and the `healthy` metric hold against a service."""

from typing import Any

# With no link there is nothing to steer, so "disconnected" counts neither way.
_AS_ASKED = {"adapting", "awake", "settling", "waiting", "paused"}


def complaints(status: dict[str, Any]) -> list[str]:
    interfaces = status["interfaces"]
    found = [*status["problems"]]
    faulty = [each for each in interfaces if each["guard"] or each["state"] == "unsupported"]
    if not any(each["state"] in _AS_ASKED for each in interfaces):
        faulty += [each for each in interfaces if each["state"] == "left_alone"]
        found += status["refused"] or ([] if interfaces else ["no Wi-Fi station to steer"])
    return found + [f"{each['name']}: {each['reason']}" for each in faulty]
