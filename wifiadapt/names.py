"""The words that users choose among, and names from outside.

Free of libraries, since every command loads them.
"""

from typing import Literal

Mode = Literal["auto", "takeover", "adapt", "awake", "pause"]
Profile = Literal["battery", "balanced", "steady", "responsive"]
ProfileWish = Literal["auto", Profile]
Hardware = Literal["switch", "brcmfmac"]


def printable(text: str) -> str:
    """Outside text, with everything that a terminal or a log could act on written as an escape."""
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    # TOML knows \u00a0 and not \xa0, and a network's name must be fit to paste into it.
    return f"\\u{ord(char):04x}" if char in "\xa0\xad" else ascii(char)[1:-1]
