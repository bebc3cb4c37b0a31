"""A simulated radio, plugged in through mac80211_hwsim's generic netlink family."""

import itertools
from pathlib import Path

from pyroute2.netlink import NLM_F_REQUEST, genlmsg
from pyroute2.netlink.generic import GenericNetlinkSocket

from tests.lab.rig.shell import run, wait_until

HWSIM_CMD_NEW_RADIO = 4
_serial_numbers = itertools.count()


class HwsimMessage(genlmsg):
    nla_map = (
        (14, "SUPPORT_P2P_DEVICE", "flag"),
        (16, "DESTROY_RADIO_ON_CLOSE", "flag"),
        (17, "RADIO_NAME", "string"),
    )


class Radio:
    def __init__(self):
        self.phy = f"radio{next(_serial_numbers)}"
        self._debugfs = Path("/sys/kernel/debug/ieee80211", self.phy)
        self._socket = GenericNetlinkSocket()
        self._socket.bind("MAC80211_HWSIM", HwsimMessage)
        request = HwsimMessage()
        request["cmd"] = HWSIM_CMD_NEW_RADIO
        request["attrs"] = [
            ("SUPPORT_P2P_DEVICE", True),
            ("DESTROY_RADIO_ON_CLOSE", True),
            ("RADIO_NAME", self.phy),
        ]
        self._socket.put(request, self._socket.prid, NLM_F_REQUEST)
        self.sysfs = Path("/sys/class/ieee80211", self.phy)
        self.interface = next(self.sysfs.glob("device/net/*")).name
        self.mac = (self.sysfs / "macaddress").read_text().strip()

    def move_to(self, namespace):
        run(f"iw phy {self.phy} set netns name {namespace}")
        run(f"ip -n {namespace} link set {self.interface} name {self.phy}")
        self.interface = self.phy

    def set_audible(self, audible):
        """Radios hear each other only if their groups share a bit."""
        (self._debugfs / "hwsim/group").write_text("1" if audible else "2")

    def unplug(self):
        self._socket.close()
        wait_until(lambda: not self._debugfs.exists(), f"{self.phy} is gone")
