"""A table of bounded size."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(dict[Key, Value]):
    """Keeps the entries that were used last. Only `use` counts as a use."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def use(self, key: Key, make: Callable[[], Value]) -> Value:
        if (value := self.pop(key, None)) is None:
            value = make()
            if len(self) == self._limit:
                del self[next(iter(self))]
        self[key] = value
        return value
