"""Whether the service, as its own user and in its unit's sandbox, could read a file."""

import os
import pwd
from pathlib import Path

USER = "wifiadapt"
# By the unit's ProtectHome and PrivateTmp.
HIDDEN = ("home", "root", "run/user", "tmp", "var/tmp")
_MOST_LINKS = 40  # the kernel's limit
_READ, _SEARCH = 4, 1


def obstacle(file: Path, root: Path = Path("/")) -> str | None:
    """What is in the way, and the cure. None if nothing is, or if there is simply no such file."""
    here, ahead, links = root, list(file.relative_to(root).parts), 0
    while ahead:
        if not _permitted(here, _SEARCH):
            return f"the user {USER} may not enter {here}; run chmod o+x on it"
        name = ahead.pop(0)
        step = {"/": root, "..": here.parent}.get(name, here / name)
        if step in (root / folder for folder in HIDDEN):
            return f"its sandbox hides {step}; keep the file itself in /etc/wifiadapt"
        if step.is_symlink() and links < _MOST_LINKS:
            ahead[:0] = step.readlink().parts
            links += 1
        elif step.exists():
            here = step
        else:
            return f"a link leads to {step}, which cannot be found" if links else None
    return (
        None
        if _permitted(here, _READ)
        else f"the user {USER} may not read {here}; run chmod o+r on it"
    )


def _permitted(path: Path, right: int) -> bool:
    try:
        account = pwd.getpwnam(USER)
        user, groups = account.pw_uid, os.getgrouplist(USER, account.pw_gid)
    except KeyError:
        user, groups = None, []
    status = path.stat()
    if status.st_uid == user:
        return bool(status.st_mode >> 6 & right)
    if status.st_gid in groups:
        return bool(status.st_mode >> 3 & right)
    if status.st_mode & right:
        return True
    # With an access list, the group's bits are the most that it grants. It may well name the user.
    return bool(status.st_mode >> 3 & right) and "system.posix_acl_access" in os.listxattr(path)
