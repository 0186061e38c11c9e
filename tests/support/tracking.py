"""A filter and its map on a simulated robot that follows a script."""

import math

from pilotage.filtering.filter import Filter
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.mapping.surface import SurfaceMap
from pilotage.mapping.view import Viewer
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import Command
from tests.support.worlds import box, room

FURNISHED = room(box(2, 0.8, 2.8, 1.6), box(3.2, -1.6, 3.8, -0.7, top=0.6), box(-1.2, 1.0, -0.7, 1.6))


def plain(scene):
    """The same scene with no texture anywhere."""
    shapes = tuple(shape.model_copy(update={"texture": "plain"}) for shape in scene.shapes)
    floor = scene.floor.model_copy(update={"texture": "plain"})
    return scene.model_copy(update={"shapes": shapes, "floor": floor})


def view_of(depth, colour=None, camera=STANDARD_CAMERA):
    return Viewer(camera).view(Frame(FrameHeader(sequence=0, stamp_ns=0), depth, colour))


def view_from(scene, pose, seed=0):
    return view_of(*SimulatedRobot(scene, pose, seed=seed).observe())


class Rig:
    """`camera` is the real one and `stated` what the filter is told. `lag` delays the anchor by frames."""

    def __init__(self, scene=FURNISHED, start=(0, 0, 0), camera=STANDARD_CAMERA, stated=None, lag=0, seed=0):
        self.robot = SimulatedRobot(scene, start, camera=camera, seed=seed)
        self.filter = Filter(stated or camera, STANDARD_BODY, Pose2(*start))
        self.surface = SurfaceMap()
        self.beliefs = []
        self.tamper = lambda depth, colour: (depth, colour)
        self.header = dict
        self._anchors, self._applied = [None] * (lag + 1), []

    def drive(self, frames, forward_mps=0.0, turn_radps=0.0):
        """Returns the beliefs of these frames."""
        command = Command(forward_mps=forward_mps, turn_radps=turn_radps)
        self._applied.append((len(self.beliefs) * 10**8, command))
        for _ in range(frames):
            if self.beliefs:
                self.robot.step(command, 0.1)
            sequence = len(self.beliefs) + 1
            fields = {"applied": tuple(self._applied[-5:]), **self.header()}
            header = FrameHeader(sequence=sequence, stamp_ns=sequence * 10**8, **fields)
            belief = self.filter.update(
                Frame(header, *self.tamper(*self.robot.observe())), self._anchors.pop(0)
            )
            self._anchors.append(self.surface.update(belief.view, belief.local_from_optical, belief.aligned))
            self.beliefs.append(belief)
        return self.beliefs[-frames:]

    def tour(self):
        return self.drive(1) + self.drive(25, 0.5) + self.drive(21, 0, 1.5) + self.drive(20, 0.5, 0.2)

    @property
    def error_m(self):
        return math.dist(self.robot.pose[:2], self.beliefs[-1].pose[:2])

    @property
    def error_deg(self):
        return abs(math.degrees(math.remainder(self.robot.pose.yaw - self.beliefs[-1].pose.yaw, math.tau)))

    @property
    def blocks(self):
        return sum(submap.blocks.count for submap in self.surface.submaps)
