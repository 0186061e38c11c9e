from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from pilotage_client.shrinking import shrunk_colour, shrunk_depth
from pilotage_protocol.hardware import Lens
from pilotage_protocol.images import decode_colour, decode_depth, encode_colour, encode_depth
from pilotage_protocol.wire import ProtocolError

LENS = Lens(width=65, height=47, fx=40, fy=40, cx=32, cy=23)
DEPTH = np.random.default_rng(0).integers(0, 2**16, (47, 65), np.uint16)
ROWS, COLUMNS = np.indices((47, 65))
RGB = np.dstack([3 * COLUMNS, 4 * ROWS, 200 - ROWS]).astype(np.uint8)


def test_depth_is_lossless_on_many_threads_at_once():
    images = [np.roll(DEPTH, shift) for shift in range(200)]
    with ThreadPoolExecutor(4) as pool:
        decoded = list(pool.map(lambda image: decode_depth(encode_depth(image), LENS), images))
    np.testing.assert_array_equal(decoded, images)


def test_colour_agrees_with_another_codec_both_ways():
    theirs = cv2.imdecode(np.frombuffer(encode_colour(RGB), np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    ours = decode_colour(cv2.imencode(".jpg", RGB[..., ::-1])[1].tobytes(), LENS)
    assert all(np.abs(image - RGB.astype(int)).mean() < 2.5 for image in (theirs, ours))


@pytest.mark.parametrize("factor", [2, 4])
def test_a_shrunk_frame_keeps_a_thin_post_and_invents_nothing(factor):
    lens = Lens(width=640, height=480, fx=384, fy=384, cx=320, cy=240)
    depth = np.full((480, 640), 3000, np.uint16)
    depth[:, 1::2], depth[:, 101], depth[:40], depth[100:104, :4], depth[200, 7] = 3010, 900, 0, 65535, 0
    decoded = decode_depth(encode_depth(shrunk_depth(depth, factor)), lens)
    assert (decoded[40:, 101] == 900).all() and not decoded[:40].any() and not decoded[100:104, :4].any()
    assert set(np.unique(decoded)) <= {0, 900, 3003, 3004, 3005}
    rgb = cv2.resize(RGB, (640, 480))
    expected = cv2.resize(rgb, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(shrunk_colour(rgb, factor), expected.astype(int), atol=1)
    assert np.abs(decode_colour(encode_colour(expected), lens) - rgb.astype(int)).mean() < 2.5
    with pytest.raises(ProtocolError, match="640x480 pixels need"):
        decode_depth(encode_depth(shrunk_depth(depth, 8)), lens)


def test_a_grey_jpeg_becomes_rgb():
    grey = cv2.imencode(".jpg", RGB[..., 0])[1].tobytes()
    np.testing.assert_allclose(decode_colour(grey, LENS), RGB[..., [0, 0, 0]].astype(int), atol=3)


@pytest.mark.parametrize(
    ("decode", "data", "cause"),
    [
        (decode_depth, b"", "not one zstd frame"),
        (decode_depth, DEPTH.tobytes(), "not one zstd frame"),
        (decode_depth, encode_depth(DEPTH)[:-1], "not one zstd frame"),
        (decode_depth, encode_depth(DEPTH) * 2, "not one zstd frame"),
        (decode_depth, encode_depth(DEPTH[1:]), "65x47 pixels need 6110"),
        (decode_depth, b"\x28\xb5\x2f\xfd\xe0" + (2**40).to_bytes(8, "little"), f"holds {2**40} bytes"),
        (decode_depth, zstandard.ZstdCompressor(write_content_size=False).compress(DEPTH), "content size"),
        (decode_colour, b"", "not a JPEG"),
        (decode_colour, encode_colour(RGB)[:-200], "not a JPEG"),
        (decode_colour, encode_colour(RGB.transpose(1, 0, 2)), "47x65, not 65x47"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image_is_refused_with_its_cause(decode, data, cause):
    with pytest.raises(ProtocolError, match=cause):
        decode(data, LENS)


@pytest.mark.parametrize(
    ("decode", "data", "shape"),
    [
        (decode_depth, encode_depth(DEPTH // 9000), DEPTH.shape),
        (decode_colour, encode_colour(RGB), RGB.shape),
    ],
    ids=["depth", "colour"],
)
@given(damage=st.dictionaries(st.integers(0, 700), st.integers(0, 255), max_size=4))
def test_a_damaged_image_is_refused_or_keeps_its_shape(decode, data, shape, damage):
    try:
        image = decode(bytes(damage.get(index, byte) for index, byte in enumerate(data)), LENS)
    except ProtocolError:
        return
    assert image.shape == shape
