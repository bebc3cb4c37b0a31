"""Take a station through the settings, block by block, while the pings come in."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from wifiadapt.core.precedence import TRIALS
from wifiadapt.linux.power_source import discharge
from wifiadapt.measure import battery
from wifiadapt.measure.dozing import Dozing, measure
from wifiadapt.measure.pings import Block, Echo, Pings
from wifiadapt.protocol import TRIAL_LEASE_S, ControlError
from wifiadapt.radio.types import NEVER
from wifiadapt.verify.listener import Listener

# Pings further apart than any stock timer. The gap is not 2.5 or 3 s, since on a fast link Linux's
# ping stretches those to a whole number of beacons.
SLOW_PING = "ping -i 2.6"
PATIENCE_S = 120
LONGEST_DOZE_S = 120
_FIRST_PINGS = 6
_SHORTEST_LEAD_S = 0.02
# Over SSH the progress bar is traffic, so it moves seldom, and only just after a ping.
_PROGRESS_EVERY_S = 6
# Setting, seconds at the usual length, and whether it is probed.
_ROUND = (
    ("stock", 18, False),
    ("stock", 42, True),
    ("tuned", 36, True),
    ("wifiadapt", 24, False),
    ("off", 12, False),
)


def schedule(
    seconds: float | None, tunable: bool, on_battery: bool, delicate: bool
) -> tuple[list[Block], list[Block]]:
    """The blocks that time the radio, and those that measure its power on battery.

    On battery each part gets half of `seconds`. Otherwise the second list is empty.
    """
    steps = [step for step in _ROUND if tunable or step[0] != "tuned"]
    round_s = sum(step[1] for step in steps)
    part_s = seconds / (1 + on_battery) if seconds else 3 * round_s
    rounds = max(math.ceil(part_s / round_s), 2)
    scale = part_s / (rounds * round_s)
    timed = [Block(setting, scale * length, probed) for setting, length, probed in steps * rounds]
    # A delicate radio gets half its longest doze, since two dozing blocks can follow each other.
    block_s = min(part_s / len(battery.DOZING), LONGEST_DOZE_S / 2 if delicate else NEVER)
    # Power is not measured under wifiadapt itself, which may stay awake for the pings.
    settings = ("off", "tuned" if tunable else "stock")
    return timed, [Block(settings[dozing], block_s) for dozing in battery.DOZING if on_battery]


class Experiment:
    """One run of `verify`.

    `trial` asks the service for a setting, and returns the station's status.
    """

    def __init__(
        self,
        listener: Listener,
        trial: Callable[[str], dict[str, Any]],
        read_asleep_ms: Callable[[], int | None],
        beacon_s: float,
    ) -> None:
        self._listener, self._trial, self._read_asleep_ms = listener, trial, read_asleep_ms
        self.beacon_s = beacon_s
        self.blocks: list[Block] = []  # those that have begun
        self.ended_early: str | None = None
        self._echoes: list[Echo] = []
        self._period_s = self._overdue_s = 0.0
        self._asked_at = self._shown_at = listener.now()

    def await_pings(self) -> None:
        """Settle on the first steady sender. Its pings are the first with power save off."""
        listener, heard = self._listener, defaultdict[object, list[Echo]](list)
        block = self._begin(Block("off", PATIENCE_S))
        while listener.now() < block.start + PATIENCE_S and self._renew(block):
            if echo := listener.wait(listener.now() + 1):
                run = heard[echo.sender] = [*heard[echo.sender][1 - _FIRST_PINGS :], echo]
                numbers = (echo.sequence - run[0].sequence) % 2**16
                self._period_s = (echo.arrived - run[0].arrived) / max(numbers, 1)
                distinct = len({each.sequence for each in run})
                if distinct == _FIRST_PINGS and 0.4 < self._period_s < 5:
                    self._overdue_s = 4 * self._period_s + 3
                    self._echoes, block.seconds = run, listener.now() - block.start
                    return
        raise ControlError(
            self.ended_early
            or "no steady ping came; send one every 0.5 to 4 s to this interface's own address, "
            "and let it through the firewall"
        )

    def run(self, blocks: list[Block], on_progress: Callable[[float], None]) -> None:
        start, total_s = self._listener.now(), sum(block.seconds for block in blocks)
        for block in blocks:
            if not self._play(block, lambda now: on_progress((now - start) / total_s)):
                return

    def pings(self) -> Pings:
        return Pings(self._echoes, self.blocks)

    def dozing(self, setting: str) -> Dozing:
        blocks, listener = [each for each in self.blocks if each.setting == setting], self._listener
        return measure(self.pings(), blocks, listener.traffic, listener.frames, self.beacon_s)

    def _play(self, block: Block, on_progress: Callable[[float], None]) -> bool:
        """Run one block, with a frame before each ping if probed. Returns whether to go on."""
        listener, frame_at = self._listener, NEVER
        ends, asleep_ms = self._begin(block).start + block.seconds, self._read_asleep_ms()
        while self._renew(block) and (now := listener.now()) < ends:
            # Pings that stopped in a doze get time to come back.
            since = max(self._echoes[-1].arrived, block.start if block.setting == "off" else 0)
            if now - since > self._overdue_s:
                block.seconds = now - block.start
                sequel = self._after_waking() if block.setting != "off" else ""
                self.ended_early = f"the pings stopped in the trial of {block.setting}{sequel}"
                return False
            if now >= frame_at:
                listener.send_frame()
                frame_at = NEVER
            if not self._hear(min(ends, frame_at, now + 1)):
                continue
            now = listener.now()
            if block.probed and (at := self.pings().next_due() - self._lead_s(block)) > now:
                frame_at = at
            block.readings.append((now, *discharge()))
            if now - self._shown_at > _PROGRESS_EVERY_S:
                self._shown_at = now
                on_progress(now)
        # A trial that broke off is known to have been in force only until it was last renewed.
        block.seconds = max(
            (self._asked_at if self.ended_early else listener.now()) - block.start, 0
        )
        if asleep_ms is not None and (later_ms := self._read_asleep_ms()) is not None:
            block.asleep_s = (later_ms - asleep_ms) % 2**32 / 1000
        return not self.ended_early

    def _after_waking(self) -> str:
        """Turn power save off, and say in words whether the pings come back.

        That tells a radio that fails when it dozes from a ping that was stopped.
        """
        block = self._begin(Block("off", self._overdue_s))
        while self._renew(block) and self._listener.now() < block.start + block.seconds:
            if self._hear(self._listener.now() + 1):
                return " and came back with power save off, so this radio may fail when it dozes"
        return " and did not come back with power save off"

    def _hear(self, until: float) -> bool:
        echo = self._listener.wait(until)
        if not echo or echo.sender != self._echoes[0].sender:
            return False
        self._echoes.append(echo)
        return True

    def _lead_s(self, block: Block) -> float:
        """How long before the next ping to send a frame: mostly, about a likely timer."""
        narrow = len(self._echoes) % 4
        low_s, high_s = self.dozing(block.setting).worth_probing_s if narrow else (0, NEVER)
        low_s, high_s = max(low_s / 1.1, _SHORTEST_LEAD_S), 1.1 * min(high_s, self._period_s)
        # Multiples of the golden ratio fill a range evenly, however few there are.
        return float(low_s * (high_s / low_s) ** (len(self._echoes) * 0.618034 % 1))

    def _begin(self, block: Block) -> Block:
        self._renew(block, at_once=True)
        block.start = self._listener.now()
        self.blocks.append(block)
        return block

    def _renew(self, block: Block, at_once: bool = False) -> bool:
        """Ask for the block's setting again, before the trial's lease runs out.

        Returns whether the station is still under that setting.
        """
        since_s = self._listener.now() - self._asked_at
        if self.ended_early or not (at_once or since_s > TRIAL_LEASE_S / 5):
            return not self.ended_early
        try:
            if since_s > TRIAL_LEASE_S:
                raise ControlError("verify was held up, as by a suspend, and the trial ran out")
            status = self._trial(block.setting)
            if status["state"] != TRIALS[block.setting].state:
                raise ControlError(status["reason"])
        except ControlError as error:
            self.ended_early = f"the trial of {block.setting} broke off ({error})"
        else:
            self._asked_at += since_s
        return not self.ended_early
