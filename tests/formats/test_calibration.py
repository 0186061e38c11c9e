import pytest

from pilotage.formats.calibration import read_calibration
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Lens

TEXT = """image_width: 640
image_height: 480
camera_matrix:
  data: [500, 0, 320.5, 0, 510., 240, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  data: [-0.1, 0.02, 1e-05, 0, 0]
"""
LENS = Lens(width=640, height=480, fx=500, fy=510, cx=320.5, cy=240, distortion=(-0.1, 0.02, 1e-5, 0, 0))


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        ("# front camera\n\n" + TEXT).replace("\n", "\r\n").encode("utf-8-sig"),
        ("%YAML:1.0\n---\n" + TEXT.replace("camera_matrix:", "camera_matrix: !!opencv-matrix")).encode(),
        ("#%YAML:1.0\n---\n" + TEXT).replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
    ],
)
def test_reads_files_as_they_are_saved(tmp_path, content):
    (tmp_path / "camera.yaml").write_bytes(content)
    assert read_calibration(tmp_path / "camera.yaml") == LENS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a calibration"),
        ("a: [", "not YAML"),
        (TEXT.replace("image_height", "height"), "image_height"),
        (TEXT.replace("500, 0, ", ""), "camera_matrix"),
        (TEXT.replace("500", "nan"), "fx"),
        (TEXT.replace("plumb_bob", "equidistant"), "distortion_model"),
        pytest.param(TEXT + "#" * 200_000, "larger than", id="huge"),
    ],
)
def test_names_what_is_wrong(tmp_path, text, cause):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(PilotageError, match=cause):
        read_calibration(tmp_path / "camera.yaml")


def test_rectified_images_follow_the_projection_matrix(tmp_path):
    projection = "projection_matrix: {data: [400, 0, 321, -40, 0, 410, 241, 0, 0, 0, 1, 0]}"
    (tmp_path / "camera.yaml").write_text(TEXT + projection)
    assert read_calibration(tmp_path / "camera.yaml") == LENS
    rectified = Lens(width=640, height=480, fx=400, fy=410, cx=321, cy=241)
    assert read_calibration(tmp_path / "camera.yaml", rectified=True) == rectified


def test_reads_real_files(data):
    lenses = {path.stem: read_calibration(path) for path in (data / "calibration").glob("*.yaml")}
    assert (lenses["euroc_left"].fx, len(lenses["euroc_left"].distortion)) == (458.654, 4)
    assert lenses["camera_info"].distortion[0] == -0.361976
