"""Records three minutes of synthetic traffic with `wifiadaptctl record`, for `make demo`."""

from pathlib import Path

from tests.lab.measure._setting import stations_by_policy
from tests.lab.measure._synthetic import mixed_session
from tests.lab.rig.player import play
from tests.lab.rig.shell import background, wait_until

RECORDING = Path("results/lab-session.csv")

with (
    stations_by_policy(["wifiadapt"]) as (stations, _),
    background(f"wifiadaptctl record {RECORDING} --duration 3m") as recorder,
):
    wait_until(RECORDING.exists, "the recording has begun")
    play(mixed_session(), stations.values())
    assert recorder.wait() == 0
