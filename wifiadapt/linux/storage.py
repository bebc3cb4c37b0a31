"""Replace a file so that a loss of power leaves the old one or the new one."""

import os
from pathlib import Path


def replace_file(path: Path, text: str, keep_old_as: Path | None = None) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    with draft.open("x", encoding="utf-8") as stream:
        # The folder keeps others out. The service must be able to read what root's copy wrote.
        os.fchmod(stream.fileno(), 0o644)
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    if keep_old_as and os.path.lexists(path):
        path.replace(keep_old_as)
    draft.replace(path)
