"""Tells the kinds of recording apart."""

from pathlib import Path

from pilotage.recordings.drive import choose_run
from pilotage.recordings.drive_file import DriveFile
from pilotage.recordings.realsense import RealSenseRecording
from pilotage.recordings.recording import Recording
from pilotage.recordings.ros import RosRecording
from pilotage.recordings.ros_bag import Bag
from pilotage.recordings.tum import TumRecording
from pilotage_protocol.errors import PilotageError

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def open_recording(
    path: Path,
    *,
    camera: Path | None = None,
    depth_scale: float | None = None,
    depth_topic: str | None = None,
    colour_topic: str | None = None,
    run: int | None = None,
) -> Recording:
    """An option that the kind of recording has no use for is refused."""
    calibration = {"--camera": camera, "--depth-scale": depth_scale}
    topics = {"--depth-topic": depth_topic, "--colour-topic": colour_topic}
    runs = {"--run": run}

    def refuse(kind: str, **options: object) -> None:
        for name, value in options.items():
            if value is not None:
                raise PilotageError(f"{path} is {kind}, which takes no {name}")

    if not path.exists():
        raise PilotageError(f"there is no recording {path}")
    if DriveFile.is_one(path):
        refuse("a recorded drive", **calibration, **topics)
        return choose_run(path, run)
    if path.is_dir() and ((path / "depth.txt").exists() or not (path / "metadata.yaml").exists()):
        inside = (file for file in sorted(path.iterdir()) if file.suffix in _BAG_SUFFIXES)
        if not (path / "depth.txt").exists() and (file := next(inside, None)):
            raise PilotageError(f"{path} has no depth.txt or metadata.yaml; give one file, such as {file}")
        refuse("a TUM folder", **topics, **runs)
        return TumRecording(path, camera, depth_scale)
    if not path.is_dir() and path.suffix not in _BAG_SUFFIXES:
        raise PilotageError(f"{path} is no recording: give a folder, or a {', '.join(_BAG_SUFFIXES)} file")
    bag = Bag(path)
    if RealSenseRecording.is_one(bag):
        refuse("a RealSense recording", **calibration, **topics, **runs)
        return RealSenseRecording(bag)
    refuse("a ROS bag", **runs)
    return RosRecording(bag, camera, depth_scale, depth_topic, colour_topic)
