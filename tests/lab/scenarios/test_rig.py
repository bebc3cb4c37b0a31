"""Without wifiadapt, the lab shows the problem and its instruments read true."""

import pytest

from tests.lab.rig.traffic import median_ping_ms, ping_times_ms


def test_power_save_on_delays_pings_and_dozes_100_ms_after_each(station, capture):
    assert 30 < median_ping_ms(station) < 80
    assert capture.awake_share_during(ping_times_ms, station, 20) == pytest.approx(0.1, abs=0.03)


def test_power_save_off_answers_at_once_and_never_dozes(station, capture):
    station.set_power_save(False)
    ping_times_ms(station, 1)
    assert median_ping_ms(station) < 5
    assert capture.awake_share_during(ping_times_ms, station, 5) == pytest.approx(1)
