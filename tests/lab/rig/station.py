"""A Wi-Fi client under wpa_supplicant, in the namespace that the service sees."""

import contextlib
import re
import subprocess
from pathlib import Path

from tests.lab.rig.access_point import BRIDGE, IN_LAN, LAN, PSK
from tests.lab.rig.radio import Radio
from tests.lab.rig.shell import attempt, background, run, wait_until


class Station:
    """Each has its own /30 on the LAN, so that the routes of several never compete."""

    def __init__(self, number):
        self.gateway = f"192.0.2.{4 * number + 1}"
        self.address = f"192.0.2.{4 * number + 2}"
        self._supplicant = contextlib.ExitStack()
        run(f"ip -n {LAN} address replace {self.gateway}/30 dev {BRIDGE}")
        self.plug()

    @property
    def name(self):
        return self.radio.interface

    def plug(self):
        self.radio = Radio()

    def unplug(self):
        self.radio.unplug()
        self.leave()

    def rename(self, name):
        run(f"ip link set {self.name} name {name}")
        self.radio.interface = name

    @property
    def power_save(self):
        return run(f"iw dev {self.name} get power_save").split()[-1] == "on"

    def set_power_save(self, on):
        run(f"iw dev {self.name} set power_save {'on' if on else 'off'}")

    def wait_power_save(self, on, within=20):
        wait_until(lambda: self.power_save == on, f"power save of {self.name} is {on}", within)

    def join(self, access_point, psk=PSK):
        path = Path(f"/run/wpa_supplicant-{self.radio.phy}.conf")
        path.write_text(
            "ctrl_interface=/run/wpa_supplicant\nfreq_list=2412\n"
            f"network={{\nssid={access_point.ssid.hex()}\npsk={psk}\n}}\n"
        )
        command = f"wpa_supplicant -i {self.name} -c {path}"
        self._supplicant.enter_context(background(command, stderr=subprocess.STDOUT))
        run(f"ip address replace {self.address}/30 dev {self.name}")
        if psk == PSK:
            self.wait_connected()

    def leave(self):
        self._supplicant.close()

    def wpa_cli(self, command):
        return run(f"wpa_cli -i {self.name} {command}")

    @property
    def bssid(self):
        """None unless the link is ready to carry traffic."""
        dump = run(f"iw dev {self.name} station dump")
        return dump.split()[1] if re.search(r"authorized:\s+yes", dump) else None

    def wait_connected(self):
        wait_until(lambda: self.bssid, f"{self.name} is connected", within=60)
        self._pin_neighbours()
        ping = f"{IN_LAN} ping -c 1 -W 1 {self.address}"
        wait_until(lambda: attempt(ping).returncode == 0, f"{self.name} answers")

    def wait_disconnected(self):
        wait_until(lambda: not self.bssid, f"{self.name} is disconnected")

    def _pin_neighbours(self):
        """ARP probes are unicast, and would break silences that a scenario relies on."""
        bridge_mac = run(f"ip -n {LAN} -brief link show {BRIDGE}").split()[2]
        run(f"ip neighbour replace {self.gateway} lladdr {bridge_mac} dev {self.name}")
        run(f"ip -n {LAN} neighbour replace {self.address} lladdr {self.radio.mac} dev {BRIDGE}")
