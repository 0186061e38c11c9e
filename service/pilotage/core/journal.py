"""What a navigator was asked to do, in order. Doing it again gives the same commands."""

from dataclasses import dataclass
from typing import Literal

from pilotage.core.board import Board, Versions
from pilotage.core.orders import Order
from pilotage.formats.trackability import TrackabilityTable
from pilotage.frame import Frame
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import PlanarPose

Stage = Literal["filter", "map", "route", "control"]
STAGES: tuple[Stage, ...] = ("filter", "map", "route", "control")


@dataclass(frozen=True)
class Setup:
    """All that makes a navigator; the journal's first entry."""

    body: Body
    camera: Camera
    start: PlanarPose | None = None
    controller: str = "filter-aware"
    map_id: str = "map"
    seed: int = 0
    trackability: TrackabilityTable | None = None


@dataclass(frozen=True)
class Ordered:
    now_s: float
    order: Order


@dataclass(frozen=True)
class Began:
    now_s: float
    stage: Stage
    read: Versions


@dataclass(frozen=True)
class Finished:
    now_s: float
    stage: Stage


Entry = Setup | Frame | Ordered | Began | Finished | Board
"""A board follows each order and each step: it is what came of them."""
