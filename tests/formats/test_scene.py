import json

import pytest

from pilotage.formats.scene import MAX_FILE_BYTES, read_scene
from pilotage_protocol.errors import PilotageError

BOX = {"kind": "box", "centre": [2, 0, 0.5], "size": [1, 1, 1]}
SCENE = {"name": "küche", "floor": {"bounds": [-1, -1, 4, 1]}, "shapes": [BOX]}


def test_reads_every_outside_scene(data):
    scenes = [read_scene(path) for path in (data / "scenes").rglob("*.json")]
    assert all(scene.tasks and scene.shapes for scene in scenes)
    assert {zone.kind for scene in scenes for zone in scene.zones} == {"dark", "plain_floor"}
    assert {shape.kind for scene in scenes for shape in scene.shapes} == {"box", "cylinder"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_files_as_windows_saves_them(tmp_path, encoding):
    path = tmp_path / "scene.json"
    path.write_text(json.dumps(SCENE, indent=2, ensure_ascii=False), encoding=encoding, newline="\r\n")
    scene = read_scene(path)
    assert (scene.name, scene.shapes[0].top_m) == ("küche", 1.0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shapes": [BOX | {"kind": "cone"}]}, "shapes.0.kind.*'box' or 'cylinder'"),
        ({"shapes": [BOX | {"size": [1, 0, 1]}]}, "shapes.0.size.1.*greater than 0"),
        ({"shapes": [BOX | {"colour": [255, 0, 0]}]}, "shapes.0.colour.0"),
        ({"shapes": [BOX | {"yaw": float("nan")}]}, "shapes.0.yaw.*finite"),
        ({"shapes": [BOX | {"yaw_deg": 90}]}, "shapes.0.yaw_deg"),
        ({"shapes": [BOX | {"kind": "cylinder", "size": [1, 2, 1]}]}, "diameter"),
        ({"floor": {"bounds": [4, 0, 1, 1]}}, "floor.bounds.*xmin"),
        ({"tasks": [{"start": [0, 0], "goal": [1, 1], "shortest_m": 2}]}, "tasks.0.start"),
    ],
)
def test_names_what_is_wrong(tmp_path, change, cause):
    (tmp_path / "bad.json").write_text(json.dumps(SCENE | change))
    with pytest.raises(PilotageError, match=f"bad.json.*{cause}"):
        read_scene(tmp_path / "bad.json")


def test_refuses_what_is_no_scene_file(tmp_path):
    path = tmp_path / "scene.json"
    with pytest.raises(PilotageError, match="cannot read"):
        read_scene(path)
    for content, cause in [
        (b'{\n"name"', "line 2"),
        (b"[" * 100_000, "not JSON"),
        (b" " * (MAX_FILE_BYTES + 1), "20 MB"),
    ]:
        path.write_bytes(content)
        with pytest.raises(PilotageError, match=cause):
            read_scene(path)
