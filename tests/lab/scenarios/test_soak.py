"""A short soak. `--measure soak` is the long one."""

from tests.lab.rig.soak import Soak


def test_soak(steered, access_point, service):
    soak = Soak(steered, access_point, service)
    soak.run(60)
    assert len(soak.counts) > 20
