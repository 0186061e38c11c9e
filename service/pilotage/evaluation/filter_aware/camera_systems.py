"""The two experiments with the navigator and its RGB-D filter: `corridors` and `orbit`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pilotage.evaluation.filter_aware import rooms
from pilotage.evaluation.filter_aware.comparison import Comparison, PackedTable, Request, Run
from pilotage.evaluation.filter_aware.driving import DRIVING, Errand
from pilotage.evaluation.filter_aware.survey import Log, survey
from pilotage.formats.scene import Scene
from pilotage.learning.extra import require_torch
from pilotage.learning.views import learn_views
from pilotage.planning.margins import MARGIN_M
from pilotage.planning.state_table import StateTable
from pilotage.sim.standard import STANDARD_BODY
from pilotage_protocol.hardware import Body

if TYPE_CHECKING:
    from pilotage.evaluation.page import Picture

_EPISODES = 40
_ROLLOUTS = 400


def compare_corridors(request: Request) -> Comparison:
    require_torch()
    scene = rooms.corridors(dark=True)
    logs = survey(scene, _ROLLOUTS, request.seed, request.workers, request.progress)
    table = learn_views([log.drive() for log in logs], headings=1, seed=request.seed)
    methods = {
        "easy": (rooms.corridors(dark=False), None),
        "plain": (scene, None),
        "filter-aware": (scene, table),
    }
    runs = _drive(request, STANDARD_BODY, rooms.corridors_course, methods)
    description = "From one room to the other, with an unknown map. The left corridor is dark."
    return _comparison(description, scene, {"filter-aware": table}, runs)


def compare_orbit(request: Request) -> Comparison:
    require_torch()
    scene, body = rooms.orbit(), rooms.PANNING_BODY
    logs = survey(
        scene, _ROLLOUTS, request.seed, request.workers, request.progress, body, counts_features=True
    )
    table = learn_views([log.drive() for log in logs], headings=16, seed=request.seed)
    tables = {"orb": _from_feature_counts(logs, table, request.seed), "filter-aware": table}
    methods = {"plain": (scene, None), **{method: (scene, own) for method, own in tables.items()}}
    runs = _drive(request, body, rooms.orbit_course, methods)
    description = "Round the table, with an unknown map and a camera that can pan. The east wall reflects."
    return _comparison(description, scene, tables, runs)


def on_scale_of(errors: StateTable, feature_counts: StateTable) -> StateTable:
    """Hands out the same errors by rank, the least to the view with most features.

    Whatever the threshold, both tables then call equally many views poor, and differ only in which.
    """
    ranks = (-feature_counts.values).argsort(axis=None).argsort()
    return errors._replace(values=np.sort(errors.values, axis=None)[ranks].reshape(errors.values.shape))


def _from_feature_counts(logs: Sequence[Log], errors: StateTable, seed: int) -> StateTable:
    from pilotage.learning.critic import learn_trackability

    views = np.concatenate([log.drive().views for log in logs])
    # Only their order matters. This form tells few features from none, and keeps clear of the table's floor.
    counts = np.log(np.concatenate([log.features for log in logs]) + 5)
    # With no discounted future, the critic is a plain regression.
    steps = np.stack([views, views], axis=1)
    return on_scale_of(errors, learn_trackability(errors.axes, steps, counts[:, None], discount=0, seed=seed))


def _drive(
    request: Request,
    body: Body,
    course: Callable[[np.random.Generator], rooms.Course],
    methods: Mapping[str, tuple[Scene, StateTable | None]],
) -> dict[str, list[Run]]:
    trials = {}
    for method, (scene, table) in methods.items():
        packed = PackedTable.of(table) if table else None
        trials[method] = [
            Errand(
                scene=scene,
                body=body,
                course=course(np.random.default_rng(seed)),
                odometry=request.odometry,
                seed=seed,
                trackability=packed,
            )
            for seed in request.seeds("episode", request.episodes or _EPISODES)
        ]
    return request.run(DRIVING, trials)


def _comparison(
    description: str, scene: Scene, tables: Mapping[str, StateTable], runs: Mapping[str, Sequence[Run]]
) -> Comparison:
    def pictures() -> Iterator["Picture"]:
        from pilotage.evaluation.filter_aware.plots import scene_pictures

        return scene_pictures(scene, tables, runs)

    return Comparison(description, "m", runs, pictures, {"threshold": MARGIN_M})
