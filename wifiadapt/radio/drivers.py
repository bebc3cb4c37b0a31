"""The one table of drivers: what each one's radio does before anything is read from it.

docs/hardware.md shows this table, with the place in the kernel's source behind each row.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, get_args

from wifiadapt.names import Hardware
from wifiadapt.radio.hardware import LONGEST_TIMER_S, NEWER_TIMER_S, Radio


class Driver(NamedTuple):
    names: str  # a regular expression for the whole name that sysfs gives
    radio: Radio
    # The row applies only while this module parameter's value matches this regular expression.
    # A * in the parameter's name stands for the driver's name.
    only_if: tuple[str, str] | None = None
    hardware: Hardware = "switch"


_RTLWIFI = "rtl8188ee|rtl8192[cde]e|rtl8192se|rtl8723[ab]e|rtl8821ae"

# The first row that fits applies.
DRIVERS = (
    # The shorter of its two default timers, so that no hold ends early if it cannot be read.
    Driver("brcmfmac", Radio(timer_s=NEWER_TIMER_S), hardware="brcmfmac"),
    Driver("iwlwifi", Radio(dozes=False), ("iwlmvm.power_scheme", "1")),
    Driver("iwlwifi", Radio(dozes=False), ("iwlmld.power_scheme", "1")),
    # An even value clears the bit that disables U-APSD.
    Driver("iwlwifi", Radio(timer_s=0.05, frames=False), ("iwlwifi.uapsd_disable", r"\d*[02468]")),
    Driver("ath12k_wifi7.*", Radio(dozes=False)),
    Driver("ath1[012]k.*", Radio(timer_is_beacon=True)),
    # After 80 ms of silence the driver hands the chip to its firmware. Each of our frames would
    # take it back, by a handshake whose failure resets the chip.
    Driver("mt7921[es]|mt7925e", Radio(frames=False)),
    Driver("mwifiex.*", Radio(timer_s=1.0)),
    Driver("wl1[28]xx.*", Radio(timer_s=1.5)),
    Driver("rtw89_.*", Radio(busy_packets=99, frames=False)),
    Driver("rtw.*", Radio(busy_packets=50, frames=False)),
    Driver(_RTLWIFI, Radio(busy_packets=2, frames=False, obeys_switch=False), ("*.fwlps", "Y")),
    Driver(f"{_RTLWIFI}|rtl8xxxu", Radio()),
    # Realtek's own drivers, which are not in the kernel's tree.
    Driver("rtl8.*", Radio(busy_packets=4, frames=False)),
    Driver(".*", Radio()),
)

# The radios that replay can model, by the names of --hardware.
HARDWARE_NAMES: tuple[str, ...] = get_args(Hardware)
MODELLED = {
    "switch": Radio(),
    "brcmfmac": Radio(timer_s=LONGEST_TIMER_S, tunable=True, firmware_switch=True),
}


def driver_named(name: str, read_parameter: Callable[[str], str]) -> Driver:
    """`read_parameter` takes a name such as iwlwifi.uapsd_disable. It gives "" if there is none."""

    def fits(driver: Driver) -> bool:
        parameter, value = driver.only_if or ("", ".*")
        setting = parameter and read_parameter(parameter.replace("*", name))
        return bool(re.fullmatch(value, setting))

    return next(each for each in DRIVERS if re.fullmatch(each.names, name) and fits(each))


def modelled_radio(hardware: str, dtim: int, vendor_controls: bool = True) -> Radio:
    if hardware not in MODELLED:
        raise ValueError(f"hardware must be {' or '.join(MODELLED)}, not {hardware!r}")
    radio = replace(MODELLED[hardware], dtim=dtim)
    return radio if vendor_controls else radio.without_vendor_controls()
