"""The names of this machine's networks, and text without them."""

import re
from collections.abc import Iterable
from pathlib import Path

from wifiadapt.linux.rivals.system_files import SystemFiles

_PROFILES = (
    "etc/NetworkManager/system-connections/*",
    "run/NetworkManager/system-connections/*",
    "etc/wpa_supplicant/*.conf",
    "run/netplan/wpa-*.conf",
    "etc/network/interfaces",
    "etc/network/interfaces.d/*",
)
_NAME = re.compile(r'^[ \t]*(?:ssid=(?:P(?="))?|(?:wpa-ssid|wireless-essid)[ \t])(.+)', re.M)
# A profile is named after its network, even one that we cannot read.
_PROFILE_FILE = re.compile(r"(?<=/system-connections/).*", re.S)
_LETTERS = re.compile(r"[^\W_]+")


def saved_network_names(root: Path = Path("/")) -> set[str]:
    files = SystemFiles(root)
    names = {
        name for path in files.matching(*_PROFILES) for name in _NAME.findall(files.text(path))
    }
    return names | {path.stem for path in files.matching("var/lib/iwd/*.*")}


def masked(text: str, names: Iterable[str]) -> str:
    """Hides "Home Net" as a file's name would spell it too: home-net, HomeNet."""
    spellings = {r"[\W_]*".join(_LETTERS.findall(name)) or re.escape(name) for name in names}
    text = _PROFILE_FILE.sub("<>", text)
    if choice := "|".join(sorted(filter(None, spellings), key=len, reverse=True)):
        text = re.sub(rf"(?<![^\W\d_])(?:{choice})(?![^\W\d_])", "<>", text, flags=re.I)
    return text.replace("<>", "<network>")  # last, since a network may be called "network"
