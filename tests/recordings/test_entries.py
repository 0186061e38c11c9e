import dataclasses
import json
import types
import typing

import numpy as np
import pydantic_core
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotage.core.board import Versions
from pilotage.core.journal import Began, Finished, Ordered, Setup
from pilotage.core.orders import Order
from pilotage.formats.trackability import TrackabilityTable
from pilotage.geometry import Pose2
from pilotage.lockstep.entries import from_fields, to_fields
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Command, Plan
from pilotage_protocol.schemas import GoalRequest

NUMBERS = st.floats(-1000, 1000)
VALUES = {
    float: st.floats(allow_nan=False),
    Pose2: st.builds(Pose2, NUMBERS, NUMBERS, NUMBERS),
    GoalRequest: st.builds(GoalRequest, x=NUMBERS, y=NUMBERS, yaw=st.none() | NUMBERS, queue=st.booleans()),
}


def values_of(kind):
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        return st.one_of(*map(values_of, typing.get_args(kind)))
    return VALUES[kind] if kind in VALUES else st.from_type(kind)


def through_json(entry):
    return from_fields(json.loads(pydantic_core.to_json(to_fields(entry))))


@pytest.mark.parametrize("kind", typing.get_args(Order), ids=lambda kind: kind.__name__)
@given(st.data())
def test_every_order_comes_back_exactly(kind, drawn):
    order = kind(**{field.name: drawn.draw(values_of(field.type)) for field in dataclasses.fields(kind)})
    entry = Ordered(1798887675.1234567, order)
    assert repr(through_json(entry)) == repr(entry)


@pytest.mark.parametrize(
    "entry",
    [
        Began(0.1, "route", Versions(3, 2, 1, decision=7)),
        Finished(0.1 + 0.2, "map"),
        Plan(frame_stamp_ns=2**62 + 1, start_s=0.01, knots=(Command(1 / 3, turn_radps=-1e-9),)),
        Setup(STANDARD_BODY, STANDARD_CAMERA, (1e5 / 3, 2.0, 3.0), "mpc", "hall", 4),
    ],
)
def test_other_entries_come_back_exactly(entry):
    assert repr(through_json(entry)) == repr(entry)


def test_a_set_up_brings_its_trackability():
    table = TrackabilityTable(
        np.random.default_rng(0).random((2, 3, 4), np.float32), (1.0, 2.0), 0.1, {"a": "b"}
    )
    back = through_json(Setup(STANDARD_BODY, STANDARD_CAMERA, trackability=table)).trackability
    assert repr(back) == repr(table) and np.array_equal(back.error_m, table.error_m)


def test_an_unknown_order_is_not_taken_for_another():
    with pytest.raises(PilotageError, match=r"'Dance'.*upgrade"):
        from_fields({"type": "Ordered", "now_s": 1.0, "order": {"type": "Dance"}})
    with pytest.raises(PilotageError, match=r"Cancel.*goal_id"):
        from_fields({"type": "Ordered", "now_s": 1.0, "order": {"type": "Cancel"}})
