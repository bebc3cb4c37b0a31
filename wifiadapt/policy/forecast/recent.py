"""A table of bounded size."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(OrderedDict[Key, Value]):
    """Keeps the entries that were used last. Only `use` counts as a use."""

    def __init__(self, limit: int = 0) -> None:
        self._limit = limit

    def use(self, key: Key, make: Callable[[], Value]) -> Value:
        if key in self:
            self.move_to_end(key)
        else:
            if len(self) == self._limit:
                self.popitem(last=False)
            self[key] = make()
        return self[key]
