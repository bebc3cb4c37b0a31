"""Profiles under the real power-profiles-daemon, drop-ins, and a hold for a time."""

import re
import shutil
import subprocess
import time

import pytest

from tests.lab.rig.service import AS_NOBODY, CONFIG, RUNTIME, STATE
from tests.lab.rig.shell import attempt, background, run, wait_until

PROFILES = "org.freedesktop.UPower.PowerProfiles"


def set_desktop_profile(name):
    target = f"{PROFILES} /{PROFILES.replace('.', '/')} {PROFILES}"
    command = f"busctl set-property {target} ActiveProfile s {name}"
    wait_until(lambda: attempt(command).returncode == 0, "the desktop's profile is set")


def profiles_daemon():
    """Its fake driver has the performance profile, which the guest's processor lacks."""
    command = "env POWER_PROFILE_DAEMON_FAKE_DRIVER=1 script -qc /usr/libexec/power-profiles-daemon"
    return background(f"{command} /dev/null", stdin=subprocess.PIPE)


def test_the_desktops_profile_is_followed(steered, service):
    service.wait_for(steered, profile="balanced", profile_from="default")
    with profiles_daemon():
        set_desktop_profile("power-saver")
        service.wait_for(steered, profile="battery", gamma=3, within=2)
        service.restart()
        service.wait_for(steered, profile="battery", within=2)
        set_desktop_profile("performance")
        service.wait_for(steered, profile="responsive", gamma=300, within=2)

        assert "overrides the file" in run("wifiadaptctl profile balanced")
        assert "balanced, γ 30" in run(f"{AS_NOBODY} wifiadaptctl profile")
        run("wifiadaptctl mode reset")
        service.wait_for(steered, profile="responsive", profile_from="desktop")
        run("pkill power-profiles")
    service.wait_for(steered, profile="balanced", profile_from="default", within=5)


@pytest.fixture
def drop_in():
    folder = CONFIG.with_suffix(".d")
    folder.mkdir(exist_ok=True)
    yield folder / "50-site.toml"
    shutil.rmtree(folder)


def test_a_drop_in_gives_one_network_its_own_mode(network, steered, service, drop_in):
    drop_in.write_text('[networks.hotel]\nmode = "awake"\n')
    drop_in.chmod(0o600)
    assert "cannot read" in attempt("wifiadaptctl check-config").stderr
    drop_in.chmod(0o644)
    assert str(drop_in) in run("wifiadaptctl check-config")
    assert "hotel" not in run("wifiadaptctl doctor")
    run("systemctl reload wifiadapt")
    assert service.interface(steered)["state"] == "adapting"
    steered.leave()
    steered.join(network.add_access_point(b"hotel"))
    service.wait_for(steered, state="awake", mode_from="network")


def test_a_mode_for_the_present_network_stays_there(network, steered, service):
    assert "--network lab` stands" in run("wifiadaptctl mode awake --network")
    assert not steered.power_save
    steered.leave()
    steered.join(network.add_access_point("Caf\u00e9\u00a0Wi-Fi".encode()))
    service.wait_for(steered, state="adapting")
    assert "do not apply" in run("wifiadaptctl mode awake --network 'Caf\u00e9 Wi-Fi'")
    shown = re.search(r"Network +(.*) \(beacon", run("wifiadaptctl status"))[1]
    run(f"wifiadaptctl mode awake --network '{shown}'")
    assert "mode awake" in run(f"{AS_NOBODY} wifiadaptctl mode")


def test_a_read_only_disk_is_an_ordinary_way_to_run(station, service):
    service.start()
    service.stop()
    service.override(f"StateDirectory=\nReadOnlyPaths={STATE}")
    service.start()
    assert "read-only" in run("wifiadaptctl mode awake")
    service.restart()
    assert not station.power_save
    assert run("wifiadaptctl status --check") == ""
    assert attempt(f"{AS_NOBODY} cat {RUNTIME}/unsaved/state.json").returncode


def test_root_ends_a_users_hold(steered, service):
    assert "only root" in attempt(f"{AS_NOBODY} wifiadaptctl hold --for 366d").stderr
    run(f"{AS_NOBODY} wifiadaptctl hold --for 1d")
    assert "nobody ran `wifiadaptctl hold`" in run("wifiadaptctl status")
    run("wifiadaptctl hold --end")
    assert service.interface(steered)["state"] == "adapting"


def test_any_user_may_hold_for_a_time(steered, service, capture):
    run(f"{AS_NOBODY} wifiadaptctl hold --for 1m")
    assert capture.awake_share_during(time.sleep, 55) == pytest.approx(1)
    time.sleep(10)
    assert capture.awake_share_during(time.sleep, 10) < 0.02
