"""Bytes spelt out from the formats, not by the encoder. If one must change, so must VERSION."""

import re

import numpy as np
import pytest

from pilotage_protocol.hardware import Body, Camera, ColourLens, Lens
from pilotage_protocol.images import decode_depth
from pilotage_protocol.messages import (
    Ack,
    FrameHeader,
    Goodbye,
    Heartbeat,
    Held,
    Hello,
    Holds,
    Refusal,
    Release,
    RobotStop,
    Welcome,
)
from pilotage_protocol.plan import Command, Plan
from pilotage_protocol.wire import decode_from_robot, decode_from_service, encode

HEAD = b"\xa7version\x01\xa4type"
NIL, SECOND_NS = b"\xc0", b"\xce\x3b\x9a\xca\x00"
ZERO, QUARTER, HALF, ONE, MINUS_ONE = (
    b"\xcb" + top + bytes(6) for top in (b"\x00\x00", b"\x3f\xd0", b"\x3f\xe0", b"\x3f\xf0", b"\xbf\xf0")
)
COMMAND = Command(forward_mps=0.5, turn_radps=-1.0)
COMMAND_BYTES = b"\x95" + HALF + ZERO + MINUS_ONE + ZERO + ZERO

# fmt: off
FROM_ROBOT = [
    (Goodbye(), b"\x82" + HEAD + b"\xa7goodbye"),
    (Heartbeat(), b"\x84" + HEAD + b"\xa9heartbeat\xa4stop" + NIL + b"\xa7sent_ns" + NIL),
    (
        Heartbeat(stop=RobotStop(number=2, reason="bumper"), sent_ns=5),
        b"\x84" + HEAD + b"\xa9heartbeat\xa4stop\x82\xa6number\x02\xa6reason\xa6bumper\xa7sent_ns\x05",
    ),
    (
        FrameHeader(
            sequence=7, stamp_ns=10**9, frame_number=300, applied=[(5, COMMAND)], latency_s=0.25,
            odometry=(1, 0, 0.5),
        ),
        b"\x8b" + HEAD + b"\xa5frame\xa8sequence\x07\xa8stamp_ns" + SECOND_NS
        + b"\xacframe_number\xcd\x01\x2c\xa7applied\x91\x92\x05" + COMMAND_BYTES + b"\xa9latency_s" + QUARTER
        + b"\xa8odometry\x93" + ONE + ZERO + HALF + b"\xa7pan_rad" + ZERO + b"\xa4pose" + NIL
        + b"\xaereference_pose" + NIL,
    ),
]
FROM_SERVICE = [
    (Welcome(sent_ns=5), b"\x83" + HEAD + b"\xa7welcome\xa7sent_ns\x05"),
    (Ack(sequence=7), b"\x83" + HEAD + b"\xa3ack\xa8sequence\x07"),
    (Release(stop_number=2), b"\x83" + HEAD + b"\xa7release\xabstop_number\x02"),
    (
        Held(holds=Holds(stop="stopped", speed_cap_mps=0.5)),
        b"\x83" + HEAD + b"\xa4held\xa5holds\x84\xa4stop\xa7stopped\xa6detail" + NIL + b"\xa6paused\xc2"
        + b"\xadspeed_cap_mps" + HALF,
    ),
    (
        Refusal(code="unknown_robot", reason="who?"),
        b"\x84" + HEAD + b"\xa7refusal\xa4code\xadunknown_robot\xa6reason\xa4who?",
    ),
    (
        Plan(frame_stamp_ns=10**9, step_s=0.25, knots=[COMMAND]),
        b"\x86" + HEAD + b"\xa4plan\xaeframe_stamp_ns" + SECOND_NS + b"\xa7start_s" + ZERO
        + b"\xa6step_s" + QUARTER + b"\xa5knots\x91" + COMMAND_BYTES,
    ),
]
LEAN_HELLO = (
    b"\x86\xa4type\xa5hello\xa7version\x01\xa4name\xa5rover\xa6run_id\xa2r1"
    b"\xa4body\x84\xa8radius_m\xca\x3e\x80\x00\x00\xa8height_m\x01\xadmax_speed_mps\x01\xaemax_turn_radps\x02"
    b"\xa6camera\x87\xa5width\x40\xa6height\x30\xa2fx\x28\xa2fy\x28\xa2cx\x20\xa2cy\x18\xa8height_m\x01"
)
# fmt: on


@pytest.mark.parametrize(
    ("decode", "message", "data"),
    [(decode_from_robot, *pair) for pair in FROM_ROBOT] + [(decode_from_service, *p) for p in FROM_SERVICE],
)
def test_golden_headers(decode, message, data):
    assert encode(message) == data
    assert decode(data) == message


def test_another_writer_may_reorder_keys_omit_defaults_and_use_any_number_format():
    body = Body(radius_m=0.25, height_m=1, max_speed_mps=1, max_turn_radps=2)
    camera = Camera(width=64, height=48, fx=40, fy=40, cx=32, cy=24, height_m=1)
    assert decode_from_robot(LEAN_HELLO) == Hello(name="rover", run_id="r1", body=body, camera=camera)


def test_golden_depth_is_little_endian_and_row_by_row():
    magic, single_segment, size_less_256 = b"\x28\xb5\x2f\xfd", b"\x60", b"\x00\x07"
    raw_block, last_block_of_zeros = b"\x20\x00\x00" + b"\x00\x00\xe8\x03", b"\xe3\x3f\x00" + b"\x00"
    data = magic + single_segment + size_less_256 + raw_block + last_block_of_zeros
    expected = np.zeros((32, 32))
    expected[0, 1] = 1000
    lens = Lens(width=32, height=32, fx=30, fy=30, cx=16, cy=16)
    np.testing.assert_array_equal(decode_depth(data, lens), expected)


def test_the_specification_names_every_field_and_its_samples_are_golden(pytestconfig):
    text = (pytestconfig.rootpath / "protocols" / "README.md").read_text(encoding="utf-8")
    models = [Hello, Body, Camera, ColourLens, RobotStop, Holds, FrameHeader, Ack, Plan, Release, Refusal]
    names = {name for model in models for name in model.model_fields} | set(Command._fields)
    assert {name for name in names if f"`{name}`" not in text} == set()
    samples = {bytes.fromhex(block) for block in re.findall(r"```hex\n(.*?)```", text, re.DOTALL)}
    assert samples
    assert samples <= {data for _, data in FROM_ROBOT + FROM_SERVICE}
