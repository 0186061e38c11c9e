import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import Command, Plan

SIZE = {"radius_m": 0.2, "height_m": 0.4, "max_speed_mps": 0.6, "max_turn_radps": 1.5}
STAMP_NS = 10**15


@given(st.lists(st.floats(-0.6, 0.6), min_size=1, max_size=8), st.floats(0, 0.5), st.integers(0, 499))
def test_playing_is_linear_interpolation(speeds, start_s, age_ms):
    plan = Plan(frame_stamp_ns=STAMP_NS, start_s=start_s, step_s=0.07, knots=[Command(v) for v in speeds])
    expected = np.interp(age_ms / 1000, start_s + 0.07 * np.arange(len(speeds)), speeds)
    assert plan.command_at(STAMP_NS + age_ms * 10**6, Body(**SIZE)) == pytest.approx(Command(expected))


@pytest.mark.parametrize("age_ns", [-1, 500_000_000, 10**12])
def test_a_plan_is_zero_outside_its_half_second(age_ns):
    plan = Plan(frame_stamp_ns=STAMP_NS, knots=[Command(0.5)] * 64)
    assert plan.command_at(STAMP_NS + age_ns, Body(**SIZE)) == Command()


@pytest.mark.parametrize(
    ("extras", "expected"),
    [
        ({}, Command(0.6, 0, -1.5)),
        ({"drive": "omni"}, Command(0.6 / math.sqrt(2), 0.6 / math.sqrt(2), -1.5)),
        ({"drive": "bicycle", "wheelbase_m": 0.3, "max_steer_rad": 0.4}, Command(0.6, 0, -1.5, 0.4)),
        ({"max_pan_rad": 1, "max_pan_radps": 2}, Command(0.6, 0, -1.5, 0, -2)),
    ],
)
def test_commands_stay_within_the_body(extras, expected):
    plan = Plan(frame_stamp_ns=0, knots=[Command(9, 9, -9, 9, -9)])
    assert plan.command_at(0, Body(**SIZE, **extras)) == pytest.approx(expected)
