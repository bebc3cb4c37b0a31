"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """Takes how much of the total is done. Drawn on a terminal, by the `analysis` extra."""
    if not (sys.stderr.isatty() and find_spec("tqdm")):
        yield lambda done: None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {remaining} left"
    with tqdm(total=total, delay=0.5, leave=False, bar_format=layout) as bar:

        def advance(done: float) -> None:
            bar.update(min(done, total) - bar.n)

        yield advance
