"""A table of bounded size."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """Keeps the entries that were used last. `get` does not count as a use."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._entries: OrderedDict[Key, Value] = OrderedDict()

    def get(self, key: Key) -> Value | None:
        return self._entries.get(key)

    def use(self, key: Key, make: Callable[[], Value]) -> Value:
        entries = self._entries
        if key in entries:
            entries.move_to_end(key)
        else:
            if len(entries) == self._limit:
                entries.popitem(last=False)
            entries[key] = make()
        return entries[key]

    def clear(self) -> None:
        self._entries.clear()
