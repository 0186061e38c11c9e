import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotage.geometry import Pose2, base_from_optical, invert
from pilotage.motion import commanded_motion
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.plan import Command

poses = st.builds(Pose2, *[st.floats(-9, 9)] * 3)


@given(poses, poses)
def test_planar_poses_agree_with_their_matrices(a, b):
    np.testing.assert_allclose(a.compose(b).matrix(), a.matrix() @ b.matrix(), atol=1e-9)
    np.testing.assert_allclose(a.inverse().matrix(), invert(a.matrix()), atol=1e-9)


def test_positive_pitch_looks_down_and_positive_pan_looks_left():
    axis = base_from_optical(STANDARD_CAMERA, pan_rad=math.pi / 2)[:3, 2]
    np.testing.assert_allclose(axis, [0, math.cos(0.17), -math.sin(0.17)], atol=1e-9)


@pytest.mark.parametrize("every_ns", [20_000_000, 2_000_000_000])
def test_a_held_command_drives_a_circle(every_ns):
    applied = [(stamp, Command(0.5, 0, 1.0)) for stamp in range(0, 2_000_000_000, every_ns)]
    expected = 0.5 * math.sin(1), 0.5 * (1 - math.cos(1)), 1.0
    assert commanded_motion(applied, 500_000_000, 1_500_000_000) == pytest.approx(expected, abs=2e-4)
