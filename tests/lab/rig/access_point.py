"""hostapd on its own radio, bridged to a LAN in another network namespace."""

import contextlib
import subprocess
from pathlib import Path

from tests.lab.rig.radio import Radio
from tests.lab.rig.shell import attempt, background, run, wait_until

LAN = "lan"
IN_LAN = f"ip netns exec {LAN}"
BRIDGE = "br0"
PSK = "0123456789abcdef" * 4


class AccessPoint:
    def __init__(self, ssid, **settings):
        self.ssid = ssid
        self.radio = Radio()
        self.radio.move_to(LAN)
        self._hostapd = contextlib.ExitStack()
        self.start(**settings)

    def start(self, **settings):
        """Starts or restarts hostapd with these lines added to its configuration."""
        self.stop()
        defaults = {
            "interface": self.radio.interface,
            "ctrl_interface": "/run/hostapd",
            "bridge": BRIDGE,
            "ssid2": self.ssid.hex(),
            "hw_mode": "g",
            "channel": 1,
            "dtim_period": 1,
            "wpa": 2,
            "wpa_psk": PSK,
            "rsn_pairwise": "CCMP",
        }
        path = Path(f"/run/hostapd-{self.radio.phy}.conf")
        path.write_text("".join(f"{key}={value}\n" for key, value in (defaults | settings).items()))
        self._hostapd.enter_context(
            background(f"{IN_LAN} hostapd {path}", stderr=subprocess.STDOUT)
        )
        wait_until(lambda: "state=ENABLED" in attempt(self._cli("status")).stdout, "hostapd is up")

    def stop(self):
        self._hostapd.close()

    def deauthenticate(self, station):
        run(self._cli(f"deauthenticate {station.radio.mac}"))

    def close(self):
        self.stop()
        self.radio.unplug()

    def _cli(self, command):
        return f"hostapd_cli -i {self.radio.interface} {command}"
