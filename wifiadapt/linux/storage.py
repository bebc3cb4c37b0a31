"""Reading sysfs, and writing our own files."""

import os
from pathlib import Path


def read_attribute(folder: Path, name: str) -> str:
    """A sysfs attribute. Empty if there is none, or if its driver has no value to give."""
    try:
        return (folder / name).read_text().strip("\n\0")
    except OSError:
        return ""


def replace_file(path: Path, text: str, keep_old_as: Path | None = None) -> None:
    """Write a file in one step, so that a loss of power leaves the old file or the new one."""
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
