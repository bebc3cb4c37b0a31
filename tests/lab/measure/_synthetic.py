"""Seeded, made-up traffic, as a machine that is reached over SSH would see it."""

import random

from tests.lab.rig.player import Packet

SEED = 2003


def _typing(dice, start, end):
    """Commands of a few keys, each key echoed, then some output and a pause to read it."""
    now = start
    while now < end:
        for _ in range(dice.randint(4, 25)):
            yield Packet(now, "rx", 102)
            yield Packet(now + 0.001, "tx", 102)
            yield Packet(now + 0.003, "rx", 66)
            now += 0.05 + dice.lognormvariate(-1.9, 0.6)
        for line in range(dice.randint(1, 6)):
            yield Packet(now + line * 0.004, "tx", dice.randint(120, 1200))
            yield Packet(now + line * 0.004 + 0.002, "rx", 66)
        now += 0.5 + dice.expovariate(1 / 4)


def _download(start, seconds, packets_per_s=200):
    yield Packet(start, "tx", 400, flow=1)
    for count in range(seconds * packets_per_s):
        now = start + 0.03 + count / packets_per_s
        yield Packet(now, "rx", 1514, flow=1)
        if count % 2:
            yield Packet(now + 0.001, "tx", 66, flow=1)


def _chatter(dice, end, per_s=2):
    now = 0
    while (now := now + dice.expovariate(per_s)) < end:
        yield Packet(now, "rx", dice.randint(60, 350), "group", flow=2)


def typing_trace():
    return sorted(_typing(random.Random(SEED), 0, 300))


def mixed_session():
    """Typing, a download, a quiet minute and more typing, with chatter throughout."""
    dice = random.Random(SEED)
    return sorted(
        [*_typing(dice, 5, 50), *_download(60, 8), *_typing(dice, 125, 160), *_chatter(dice, 175)]
    )
