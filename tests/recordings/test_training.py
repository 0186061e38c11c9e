from pathlib import Path

import pytest

from pilotage.cli.main import main
from pilotage.formats.trackability import read_trackability
from pilotage.training.logs import read_recorded_drives
from pilotage_protocol.errors import PilotageError


def test_a_recording_gives_the_estimates_and_references_of_its_drive(drive):
    (logged,) = read_recorded_drives(drive.path)
    samples = drive.samples[: len(logged.views)]
    assert len(samples) >= len(drive.samples) - 1
    for view, believed, sample in zip(logged.views, logged.estimate, samples, strict=True):
        assert view == pytest.approx(sample.truth, abs=1e-6)
        assert believed[:2, 3] == pytest.approx(sample.estimate[:2], abs=1e-6)


def test_a_recording_without_references_is_refused():
    with pytest.raises(PilotageError, match="reference_pose"):
        read_recorded_drives(Path(__file__).with_name("format-1.mcap"))


@pytest.mark.slow
def test_trackability_is_learned_from_a_recording(drive, tmp_path):
    pytest.importorskip("torch")
    out = tmp_path / "table"
    assert (
        main(["train", "trackability", "--recording", str(drive.path), "--headings", "4", "--out", str(out)])
        == 0
    )
    table = read_trackability(out)
    assert table.notes["source"] == "logs drive.mcap" and table.error_m.max() < 0.05
