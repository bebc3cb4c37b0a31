"""A made-up part of a file system."""

from pathlib import Path


def write_tree(root, files):
    """A Path makes a link. Text that starts with #! gets a run bit."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content + "\n")
            path.chmod(0o755 if content.startswith("#!") else 0o644)
