import math

import numpy as np
import pytest

from pilotage.formats.scene import Shape, read_scene
from pilotage.sim.houses import generate_house
from pilotage.sim.obstacles import Obstacles
from pilotage.sim.routes import shortest_lengths_m


def lengths_of(scene, radius_m):
    places = [place for task in scene.tasks for place in (task.start[:2], task.goal)]
    return shortest_lengths_m(Obstacles(scene.shapes, 0.45), radius_m, places).diagonal(1)[::2]


def test_shortest_path_round_a_pillar_is_two_tangents_and_an_arc():
    obstacles = Obstacles([Shape(kind="cylinder", centre=(0, 0, 1), size=(1.6, 1.6, 2))], 0.45)
    lengths_m = shortest_lengths_m(obstacles, 0.2, [(-2, 0), (2, 0), (-2, 3), (0, 0)])
    assert lengths_m[0] == pytest.approx([0, 2 * math.sqrt(3) + math.pi / 3, 3, math.inf], rel=0.01)


def test_shortest_paths_agree_with_the_outside_scenes(data):
    for path in sorted((data / "scenes" / "houses").glob("*.json"))[:4]:
        scene = read_scene(path)
        assert lengths_of(scene, 0.2) == pytest.approx([task.shortest_m for task in scene.tasks], rel=0.015)


@pytest.mark.parametrize("seed", range(5))
def test_tasks_make_a_tour_with_room_to_spare(seed):
    house = generate_house(seed)
    assert all(math.dist(task.start[:2], task.goal) >= 4 for task in house.tasks)
    assert [task.goal for task in house.tasks[:-1]] == [task.start[:2] for task in house.tasks[1:]]
    roomy_m = lengths_of(house, 0.36)
    assert np.isfinite(roomy_m).all()
    assert (roomy_m >= [task.shortest_m - 0.001 for task in house.tasks]).all()


def test_a_house_is_closed_and_furnished():
    house = generate_house(7)
    outside = shortest_lengths_m(Obstacles(house.shapes, 0.45), 0.1, [house.tasks[0].goal, (-1, -1)])
    assert outside[0, 1] == math.inf
    assert {"wall", "table", "chair", "cupboard", "picture"} <= {shape.label for shape in house.shapes}
    assert any(shape.label == "wall" and shape.bottom_m > 2 for shape in house.shapes)


def test_the_seed_decides_the_house_and_a_file_keeps_it(tmp_path):
    (tmp_path / "house.json").write_text(generate_house(1).model_dump_json())
    assert read_scene(tmp_path / "house.json") == generate_house(1)
    assert generate_house(1).shapes != generate_house(2).shapes
