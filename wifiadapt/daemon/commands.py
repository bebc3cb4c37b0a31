"""Carry out what clients ask."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

from wifiadapt.config import Config, Network
from wifiadapt.core.modes import HELD, State, Trial
from wifiadapt.daemon.control import ControlServer, Peer, Request
from wifiadapt.daemon.inhibitors import Holds
from wifiadapt.daemon.poller import Poller
from wifiadapt.daemon.saved_state import Choice
from wifiadapt.daemon.shared import Shared
from wifiadapt.daemon.stations import NO_POWER_SAVE, Stations
from wifiadapt.daemon.status import OwnCost, report, status
from wifiadapt.daemon.trial import Trials
from wifiadapt.protocol import ControlError

log = logging.getLogger(__name__)

# However many clients ask, the kernel is asked no more often than this.
STATUS_FRESH_S = 0.05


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
        self._holds = Holds(directory, poller, self._holds_changed)
        shared.holds, shared.held_until = self._holds.in_force()
        self.server = ControlServer(directory / "control.sock", poller, self.serve)

    def close(self) -> None:
        self.server.close()
        self._holds.close()

    def serve(self, request: Request, peer: Peer, now: float) -> object:
        shared = self._shared
        match request.command:
            case "hold":
                self._hold(request, peer, now)
            case "report":
                return report(shared.saved.history, self._stations, now)
            case "mode" | "profile":
                self._choose(request, peer, now)
            case "trial":
                if request.trial and shared.held(now):
                    raise ControlError(f"no trial while {HELD}")
                devices = {each.name: each.lasting_id for each in self._stations}
                self.trials.serve(request, peer, devices.get(request.interface or ""), now)
            case "status" if now - self._looked_at > STATUS_FRESH_S:
                self._looked_at = now
                self._read_power_source(now)
                for interface in self._stations:
                    interface.look(now)
        problems = [shared.config_problem] if shared.config_problem else []
        problems += self._storage_problems() + shared.saved.history.problems
        return status(self._stations, problems, shared, self._cost, now)

    def _hold(self, request: Request, peer: Peer, now: float) -> None:
        try:
            if request.seconds:
                self._holds.add_timed(peer.uid, now + request.seconds)
            else:
                self._holds.add(peer.pid, request.frameless)
        finally:
            self._holds_changed(now)

    def _holds_changed(self, now: float) -> None:
        shared, in_force = self._shared, self._holds.in_force()
        if in_force != (shared.holds, shared.held_until):
            shared.holds, shared.held_until = in_force
            self._stations.give_orders(now)

    def _trials_changed(self, trials: dict[str, Trial], now: float) -> None:
        if trials != self._shared.trials:
            self._shared.trials = trials
            self._stations.give_orders(now)

    def _storage_problems(self) -> list[str]:
        of_undo = {interface.controls.problem for interface in self._stations}
        return [*self._shared.saved.problems, *filter(None, of_undo)]

    def _choose(self, request: Request, peer: Peer, now: float) -> None:
        if peer.uid != 0:
            raise ControlError(f"changing the {request.command} needs root; run it with sudo")
        if self._stations.incomplete:
            self._stations.scan(now, settle=False)
        chosen = [each for each in self._stations if request.interface in (None, each.name)]
        if request.interface and not chosen:
            known = ", ".join(interface.name for interface in self._stations) or "none"
            raise ControlError(f"no station named {request.interface}; the stations are: {known}")
        self._remember(request, chosen[0].lasting_id if request.interface else None, now)
        lasting = f" for {request.seconds:g} s" if request.seconds else ""
        wish = f"{request.command} {request.mode or request.profile}{lasting}"
        log.info("%s: %s, by command", request.interface or "all", wish)
        self._stations.give_orders(now)
        failures = self._storage_problems() + [
            f"{each.name}: {each.steering.verdict.reason}"
            for each in chosen
            if each.steering.verdict.state is State.UNSUPPORTED
        ]
        if not request.interface:
            failures += [why for why in self._stations.refused.values() if NO_POWER_SAVE not in why]
        if self._stations.unlisted:
            failures.append(self._stations.unlisted)
        if request.mode == "reset" and any(
            each.steering.orders.mode_from == "command" for each in chosen
        ):
            failures.append("a mode for every interface remains; to end it, leave out --interface")
        if failures:
            raise ControlError(f"noted, but: {'; '.join(failures)}")

    def _remember(self, request: Request, device: str | None, now: float) -> None:
        """Choosing what the file says for every network hands control back to the file."""
        config, saved = self._shared.config, self._shared.saved
        sections: list[Config | Network] = (
            [config, *config.networks.values()] if self._shared.has_config else []
        )
        if request.profile:
            as_in_file = {each.profile for each in sections} - {None} == {request.profile}
            saved.choose_profile(None if as_in_file else request.profile, now)
        elif request.mode == "reset":
            saved.reset(device, now)
        elif request.mode:
            until = now + request.seconds if request.seconds else None
            choice = Choice(
                mode=request.mode, interface=request.interface, device=device, until=until
            )
            as_in_file = {each.mode for each in sections} - {None} == {request.mode}
            saved.choose(choice, request.mode if as_in_file else None, now)
        else:
            raise ControlError(f"bad request: no {request.command}")
