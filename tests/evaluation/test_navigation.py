import json

import pytest

from pilotage.cli.main import main
from pilotage.evaluation.navigation import evaluate_navigation, spread_tasks
from pilotage.formats.scene import Floor, Scene, Shape, Task

WALLS = tuple(
    Shape(centre=(x, y, 1), size=(0.1, 6, 2) if x else (6, 0.1, 2))
    for x, y in [(3, 0), (-3, 0), (0, 3), (0, -3)]
)
TASKS = (Task(start=(-1, 0, 0), goal=(1, 0), shortest_m=2), Task(start=(1, 1, 0), goal=(1, -1), shortest_m=2))
ROOM = Scene(name="room", floor=Floor(bounds=(-3, -3, 3, 3)), shapes=WALLS, tasks=TASKS)


def test_episodes_spread_over_the_scenes_and_repeat_with_new_seeds():
    scenes = [ROOM, ROOM.model_copy(update={"name": "other", "tasks": TASKS[:1]})]
    chosen = [(scene.name, number, seed) for scene, number, seed in spread_tasks(scenes, 5, seed=0)]
    assert [task[:2] for task in chosen] == [
        ("room", 0),
        ("other", 0),
        ("room", 1),
        ("room", 0),
        ("other", 0),
    ]
    assert len({task[2] for task in chosen}) == 5
    assert [seed for *_, seed in spread_tasks([ROOM], None, seed=0)] == [chosen[0][2], chosen[2][2]]
    assert next(spread_tasks(scenes, 1, seed=1))[2] != chosen[0][2]


def test_the_command_drives_a_folder_of_scenes_and_agrees_with_the_function(tmp_path, capsys):
    (tmp_path / "room.json").write_text(ROOM.model_dump_json())
    assert main(["eval", "navigation", str(tmp_path), "--json", "--report", str(tmp_path / "report")]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["tasks"], summary["success_rate"], summary["collisions"]) == (2, 1, 0)
    assert 0 < summary["location_error_m"] < 0.05
    assert "room: 2 of 2 reached" in (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert evaluate_navigation(ROOM) == summary


@pytest.mark.parametrize(
    ("scene", "options", "cause"),
    [
        (ROOM, ["--episodes", "0"], "episodes must be"),
        (ROOM, ["--workers", "0"], "workers must be"),
        (ROOM, ["--controller", "magic"], "no controller 'magic'"),
        (ROOM.model_copy(update={"tasks": ()}), [], "no tasks"),
        (
            ROOM.model_copy(update={"tasks": (Task(start=(3, 0, 0), goal=(0, 0), shortest_m=3),)}),
            [],
            "touches",
        ),
        (None, [], "no scene file"),
    ],
)
def test_mistakes_are_named(tmp_path, capsys, scene, options, cause):
    if scene:
        (tmp_path / "scene.json").write_text(scene.model_dump_json())
    assert main(["eval", "navigation", str(tmp_path), *options]) == 1
    output = capsys.readouterr()
    assert cause in output.err and not output.out
