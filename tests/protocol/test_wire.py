import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import MAX_APPLIED, FrameHeader, Hello, RobotStop
from pilotage_protocol.plan import Command, Plan
from pilotage_protocol.wire import (
    MAX_HEADER_BYTES,
    ProtocolError,
    decode_from_robot,
    decode_from_service,
    encode,
)

BODY = {"radius_m": 0.2, "height_m": 0.4, "max_speed_mps": 0.6, "max_turn_radps": 1.5}
CAMERA = {"width": 64, "height": 48, "fx": 40, "fy": 40, "cx": 31.5, "cy": 23.5, "height_m": 0.4}
HELLO = Hello(name="a", run_id="b", body=Body(**BODY), camera=Camera(**CAMERA))
FRAME = FrameHeader(sequence=3, stamp_ns=9, applied=[(1, Command(0.5))], odometry=(1, 2, 3))
PLAN = Plan(frame_stamp_ns=9, knots=[Command(0.5)])

stamps = st.integers(0, 2**63 - 1)
commands = st.builds(Command, *[st.floats(-1000, 1000)] * 5)
poses = st.none() | st.tuples(*[st.floats(-1e6, 1e6)] * 3)
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text() | st.binary()
values = st.recursive(
    scalars | st.builds(msgpack.ExtType, st.integers(0, 127), st.binary()),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(scalars, inner, max_size=3),
    max_leaves=8,
)


def altered(message, **changes):
    return msgpack.packb({**msgpack.unpackb(encode(message)), **changes})


def assert_refused_or_sound(data):
    for decode in (decode_from_robot, decode_from_service):
        try:
            message = decode(data)
        except ProtocolError as error:
            assert decode_from_service(encode(error.refusal())).reason
        else:
            assert decode(encode(message)) == message


@given(stamps, st.lists(st.tuples(stamps, commands), max_size=5), poses, poses)
def test_frames_survive_the_wire_exactly(stamp, applied, odometry, pose):
    frame = FrameHeader(sequence=stamp, stamp_ns=stamp, applied=applied, odometry=odometry, pose=pose)
    assert decode_from_robot(encode(frame)) == frame


@given(st.binary())
def test_arbitrary_bytes_raise_only_protocol_errors(data):
    assert_refused_or_sound(data)


@pytest.mark.parametrize("message", [HELLO, FRAME, PLAN])
@given(choices=st.data())
def test_arbitrary_values_raise_only_protocol_errors(message, choices):
    field = choices.draw(st.sampled_from(["version", "unheard_of", *type(message).model_fields]))
    assert_refused_or_sound(altered(message, **{field: choices.draw(values)}))


@pytest.mark.parametrize("message", [HELLO, FRAME, PLAN])
def test_every_truncation_and_damaged_byte_raises_only_protocol_errors(message):
    data = encode(message)
    for index in range(len(data)):
        assert_refused_or_sound(data[:index])
        for byte in b"\x00\x81\x91\xc1\xc7\xd6\xdd\xff":
            assert_refused_or_sound(data[:index] + bytes([byte]) + data[index + 1 :])


@pytest.mark.parametrize(
    ("data", "cause", "code", "sequence"),
    [
        (b"", "not msgpack", "bad_message", None),
        (encode(FRAME) + b"\x00", "not msgpack", "bad_message", None),
        (b"\x91" * 5000, "not msgpack", "bad_message", None),
        (b"\xdd\xff\xff\xff\xff", "not msgpack", "bad_message", None),
        (bytes(MAX_HEADER_BYTES + 1), "limit", "bad_message", None),
        (msgpack.packb([1]), "map", "bad_message", None),
        (altered(FRAME, version=True), "version", "bad_message", None),
        (altered(FRAME, version=2), "version 2", "unsupported", None),
        (encode(PLAN), "'plan'", "bad_message", None),
        (altered(FRAME, sequence=-1), "sequence", "bad_message", None),
        (altered(FRAME, stamp_ns="9"), "stamp_ns", "bad_message", 3),
        (altered(FRAME, odometry=[0, float("inf"), 0]), "odometry.1", "bad_message", 3),
        (altered(FRAME, applied=[[1, [1e300] * 5]]), "applied", "bad_message", 3),
        (altered(FRAME, odometery=[0, 0, 0]), "odometery", "bad_message", 3),
        (altered(HELLO, name="../x"), "name", "unsupported", None),
        (altered(HELLO, body={**BODY, "radius_m": 200}), "radius_m", "unsupported", None),
        (altered(HELLO, body={**BODY, "drive": "bicycle"}), "wheelbase_m", "unsupported", None),
        (altered(HELLO, body={**BODY, "max_pan_rad": 1}), "max_pan_radps", "unsupported", None),
        (
            altered(HELLO, body={**BODY, "max_speed_mps": 0.1, "dead_band_mps": 0.2}),
            "dead_band",
            "unsupported",
            None,
        ),
        (altered(HELLO, camera={**CAMERA, "distortion": [0.1]}), "distortion", "unsupported", None),
        (altered(HELLO, camera={**CAMERA, "cx": 320}), "another resolution", "unsupported", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_header_is_refused_with_its_cause(data, cause, code, sequence):
    with pytest.raises(ProtocolError, match=cause) as raised:
        decode_from_robot(data)
    assert (raised.value.refusal().code, raised.value.sequence) == (code, sequence)


def test_the_largest_headers_fit_the_limit():
    frame = FrameHeader(sequence=0, stamp_ns=0, applied=[(2**63 - 1, Command())] * MAX_APPLIED)
    body = Body(**BODY, footprint_m=[(1, 1)] * 32)
    hello = HELLO.model_copy(update={"body": body, "stop": RobotStop(number=1, reason="\U0001f6d1" * 500)})
    assert [decode_from_robot(encode(message)) for message in (frame, hello)] == [frame, hello]
