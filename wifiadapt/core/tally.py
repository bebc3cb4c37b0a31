"""What the core counts."""

from dataclasses import dataclass
from operator import add
from typing import Any, Self


@dataclass(slots=True)
class Tally:
    seconds: float = 0  # connected
    awake_s: float = 0
    toggles: int = 0
    frames: int = 0
    drops: int = 0
    outside_changes: int = 0
    waiting_s: float = 0  # with some packet buffered at the access point

    def values(self) -> list[Any]:
        return [getattr(self, name) for name in self.__dataclass_fields__]

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, self.values(), other.values()))

    def since(self, earlier: "Tally") -> "Tally":
        """How far each of a tally's own figures has grown."""
        pairs = zip(self.values(), earlier.values(), strict=False)
        return Tally(*[max(now - before, 0) for now, before in pairs])
