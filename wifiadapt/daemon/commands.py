"""Carry out what clients ask."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

from wifiadapt.core.choices import Choice
from wifiadapt.core.precedence import INHIBITED, State, Trial
from wifiadapt.daemon.control import ControlServer, Peer, Request
from wifiadapt.daemon.inhibitors import Inhibitors
from wifiadapt.daemon.interface import Interface
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.shared import Shared
from wifiadapt.daemon.stations import NO_POWER_SAVE, Stations
from wifiadapt.daemon.status import OwnCost, report, status
from wifiadapt.daemon.trial import Trials
from wifiadapt.names import printable
from wifiadapt.protocol import MAX_USER_HOLD_S, ControlError

log = logging.getLogger(__name__)

# However many clients ask, the kernel is asked no more often than this.
STATUS_FRESH_S = 0.05
MAX_CHOICES = 200


class Commands:
    def __init__(
        self,
        directory: Path,
        poller: Poller,
        shared: Shared,
        stations: Stations,
        cost: OwnCost,
        read_power_source: Callable[[float], None],
    ) -> None:
        self._shared, self._stations, self._cost = shared, stations, cost
        self._read_power_source = read_power_source
        self._looked_at = -math.inf
        self.trials = Trials(poller, self._trials_changed)
        self._inhibitors = Inhibitors(directory, poller, self._inhibitors_changed)
        shared.inhibitors, shared.frameless = self._inhibitors.in_force()
        self.server = ControlServer(directory / "control.sock", poller, self.serve)

    def close(self) -> None:
        self.server.close()
        self._inhibitors.close()

    def serve(self, request: Request, peer: Peer, now: float) -> object:
        shared = self._shared
        if request.command in ("mode", "profile", "trial", "findings") and peer.uid != 0:
            raise ControlError(f"changing the {request.command} needs root; run it with sudo")
        match request.command:
            case "hold":
                self._inhibit(request, peer, now)
            case "report":
                return report(shared.saved.history, self._stations, now)
            case "mode" | "profile":
                self._choose(request, now)
            case "trial":
                if request.trial and shared.inhibiting_users(now):
                    raise ControlError(f"{INHIBITED}; to end that: sudo wifiadaptctl hold --end")
                device = self._named(request)[0].lasting_id if request.trial else ""
                self.trials.serve(request.trial, peer.pid, device, now)
            case "findings" if request.findings:
                shared.saved.keep_findings(
                    self._named(request)[0].lasting_id, request.findings, now
                )
                self._stations.pass_wishes(now)
            case "status" if now - self._looked_at > STATUS_FRESH_S:
                self._looked_at = now
                self._read_power_source(now)
                for interface in self._stations:
                    interface.look(now)
        problems = [shared.config_problem] if shared.config_problem else []
        problems += [*shared.saved.problems, *self._undo_problems(), *shared.saved.history.problems]
        return status(self._stations, problems, shared, self._cost, now)

    def _inhibit(self, request: Request, peer: Peer, now: float) -> None:
        if peer.uid != 0 and (request.seconds or 0) > MAX_USER_HOLD_S:
            raise ControlError("only root may keep the radio awake for more than a day at a time")
        try:
            if request.end:
                self._inhibitors.end(peer.uid)
            elif request.seconds:
                self._inhibitors.add_timed(peer.uid, now + request.seconds)
            else:
                self._inhibitors.add(peer.pid, peer.uid, request.frameless)
        finally:
            self._inhibitors_changed(now)

    def _inhibitors_changed(self, now: float) -> None:
        shared, in_force = self._shared, self._inhibitors.in_force()
        if in_force != (shared.inhibitors, shared.frameless):
            shared.inhibitors, shared.frameless = in_force
            self._stations.pass_wishes(now)

    def _trials_changed(self, trials: dict[str, Trial], now: float) -> None:
        if trials != self._shared.trials:
            self._shared.trials = trials
            self._stations.pass_wishes(now)

    def _undo_problems(self) -> set[str]:
        return {each.controls.problem for each in self._stations if each.controls.problem}

    def _named(self, request: Request) -> list[Interface]:
        """The station that a request names, or all of them."""
        named = [each for each in self._stations if request.interface in (None, each.name)]
        if not named and (request.interface or request.command in ("trial", "findings")):
            known = ", ".join(interface.name for interface in self._stations) or "none"
            raise ControlError(f"no station named {request.interface}; the stations are: {known}")
        return named

    def _choose(self, request: Request, now: float) -> None:
        stations, saved = self._stations, self._shared.saved
        if stations.incomplete:
            stations.scan(now, settle=False)
        named = self._named(request)
        device = named[0].lasting_id if request.interface else None
        network = _network_of(request, named)
        if request.mode == "reset":
            saved.reset(device, network, now)
        elif not (request.mode or request.profile):
            raise ControlError(f"bad request: no {request.command}")
        elif network and len(saved.choices) >= MAX_CHOICES:
            raise ControlError(f"{MAX_CHOICES} choices stand already; put networks in the files")
        else:
            until = now + request.seconds if request.seconds else None
            choice = Choice(
                request.mode, request.profile, request.interface, device, network, until
            )
            saved.choose(choice, self._shared.config if self._shared.has_config else None, now)
        lasting = f" for {request.seconds:g} s" if request.seconds else ""
        wish = f"{request.command} {request.mode or request.profile}{lasting}"
        log.info("%s: %s, by command", network or request.interface or "all", wish)
        stations.pass_wishes(now)

        failures = [*self._undo_problems(), stations.unlisted]
        # A choice for a time ends at a reboot anyway, so it has lost nothing by not being saved.
        failures.append(None if request.seconds else saved.unsaved)
        for each in named:
            if each.steering.verdict.state is State.UNSUPPORTED:
                failures.append(f"{each.name}: {each.steering.verdict.reason}")
        if not request.interface:
            failures += [why for why in stations.refused.values() if NO_POWER_SAVE not in why]
        elif request.mode == "reset" and any(c.mode and not c.interface for c in saved.choices):
            failures.append("a mode for every interface remains; to end it, leave out --interface")
        if any(failures):
            raise ControlError(f"noted, but: {'; '.join(filter(None, failures))}")


def _network_of(request: Request, named: list[Interface]) -> str | None:
    """The network that a command is for, as status shows it. An empty name is the present one."""
    if request.network != "":
        return request.network and printable(request.network)
    links = (interface.steering.association.link for interface in named)
    present = {printable(link.ssid) for link in links if link and link.ssid}
    if len(present) != 1:
        raise ControlError(f"name the network: {len(present) or 'no'} networks are joined now")
    return present.pop()
