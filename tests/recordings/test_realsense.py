import time

import numpy as np
import pytest

from pilotage.evaluation.slam import slam
from pilotage.recordings.opening import open_recording
from pilotage.recordings.tum_text import read_trajectory
from tests.support.software_camera import SoftwareCamera, rs

# isort: split
from pilotage_client.cameras.sensors import Sensors


def test_tracks_the_real_d435_bag(data, tmp_path):
    result = slam(data / "recordings/realsense_single_depth_color_640x480.bag", trajectory=tmp_path / "out")
    assert (result["frames"], result["lost_frames"], result["degraded_frames"]) == (2, 0, 0)
    stamps_s, poses = read_trajectory(tmp_path / "out")
    assert np.diff(stamps_s) == pytest.approx(1 / 6, abs=0.001)
    assert poses[1] == pytest.approx(np.eye(4), abs=0.02), "the camera stood still"


@pytest.mark.timeout(120, method="thread")
def test_reads_what_the_library_records_today(tmp_path):
    camera, path = SoftwareCamera(), tmp_path / "drive.db3"
    recorder = rs.recorder(str(path), camera.device)
    with Sensors(recorder, lambda frame: 0, thinned=False) as sensors:
        for n in range(1, 13):
            depth, colour = np.full((240, 424), 1000 + n, np.uint16), np.zeros((180, 320, 3), np.uint8)
            camera.show(n, depth, colour, 1000 + n * 1000 / 15)
            sensors.next_shot()
    del recorder, sensors
    recording = open_recording(path)
    assert len(recording) == 12 and recording.camera.colour.width == 320
    assert [frame.depth[0, 0] for frame in recording] == list(range(1001, 1013))
    for _ in recording:
        time.sleep(0.3)  # Leaving while the library waits to hand over a frame must not hang.
        break
