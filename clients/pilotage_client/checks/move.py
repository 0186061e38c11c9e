"""Makes the test moves, under the same watchdog as a drive: no fresh frame, no motion."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from pilotage_client.cameras.shot import Shot
from pilotage_client.checks.cloud import Doubles, cloud_of, in_base_frame, turning
from pilotage_client.checks.legs import TRAVEL_M, Leg, Outcome, legs_for
from pilotage_client.checks.witness import ABOVE_FLOOR_M, FORWARD, LEFT, Witness
from pilotage_client.exits import halting_on_exit
from pilotage_client.latch import Latch
from pilotage_client.onboard.base import Base
from pilotage_client.watchdog import Watchdog
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import PlanarPose
from pilotage_protocol.plan import Command, Plan

CLEAR_M = 3 * TRAVEL_M
_WAKING_S = 2.5
"""Opening its port restarts an Arduino, and ROS nodes take a moment to find each other."""
_STILL = 0.01
"""In metres and in radians."""
_RESTING_S = 0.6
_BRAKING_S = 2.0
_LEG_S = 20.0
_STRAY_POINTS = 3
_FLOOR_GAP_M = 0.25

Progress = Iterator[tuple[int, Outcome]]
"""Each frame's stamp, with the leg up to then."""


class Look(NamedTuple):
    stamp_ns: int
    cloud: Doubles
    odometry: PlanarPose | None


class Mover:
    def __init__(self, base: Base, body: Body, camera: Camera, shots: Iterator[Shot]) -> None:
        self._base, self._body, self._camera, self._shots = base, body, camera, shots
        self._latch = Latch()
        self._watchdog = Watchdog(base.drive, body, self._latch)

    def check_place(self) -> None:
        """Raises if the place does not suit the test, which says nothing about the base."""
        cloud = self._look().cloud
        ahead, left, up = in_base_frame(cloud, self._camera).reshape(-1, 3).T
        radius_m = self._body.outer_radius_m
        in_lane = (np.abs(left) < radius_m + 0.1) & (np.hypot(ahead, left) > radius_m)
        in_lane &= ahead < radius_m + CLEAR_M
        if np.sum(in_lane & (np.abs(up) > ABOVE_FLOOR_M) & (up < self._body.height_m)) > _STRAY_POINTS:
            raise PilotageError(f"something is within {CLEAR_M:g} m ahead; give the robot room")
        floor_m = np.sort(ahead[(np.abs(left) < radius_m) & (np.abs(up) < ABOVE_FLOOR_M)])
        floor_ends_m = floor_m[np.diff(floor_m, append=np.inf) > _FLOOR_GAP_M]
        if not len(floor_m) or floor_ends_m[0] < radius_m + CLEAR_M:
            raise PilotageError(f"the camera does not see the floor go on for {CLEAR_M:g} m ahead")
        witness = Witness(cloud, self._camera, self._body)
        if not witness.can_see(FORWARD):
            raise PilotageError("to measure a move, the camera must face a wall or furniture 1 to 3 m away")
        if self._body.drive == "omni" and not witness.can_see(LEFT):
            raise PilotageError("to measure a slide, the camera must also see a wall to one side")

    def try_legs(self) -> list[Outcome]:
        """Ends with the first that has a problem."""
        outcomes = []
        with halting_on_exit(self._watchdog.close), closing(self._watchdog):
            self._watchdog.start()
            waking_until_s = time.monotonic() + _WAKING_S
            while time.monotonic() < waking_until_s:
                self._look()
            for leg in legs_for(self._body):
                progress = self._follow(leg)
                self._drive(progress)
                outcomes.append(self._come_to_rest(progress))
                if outcomes[-1].problem:
                    break
        return outcomes

    def _follow(self, leg: Leg) -> Progress:
        first = self._look()
        witness = Witness(first.cloud, self._camera, self._body)
        began_ns = time.monotonic_ns()
        while (time.monotonic_ns() - began_ns) * 1e-9 < _LEG_S:
            look = self._look()
            if (seen := witness.follow(look.cloud)) is None:
                raise PilotageError(
                    f"told to {leg.name}, the robot lost sight of where it began: it went far too fast, "
                    "or something moved in front of it"
                )
            counted = _between(first.odometry, look.odometry)
            yield look.stamp_ns, Outcome(leg, self._told_since(began_ns), seen, counted)
        raise PilotageError("frames come too late to drive by; is this computer overloaded?")

    def _drive(self, progress: Progress) -> None:
        for stamp_ns, so_far in progress:
            leg = so_far.leg
            if so_far.told[leg.axis] >= leg.amount or (so_far.told.any() and so_far.has_gone_astray):
                break
            self._watchdog.play(Plan(frame_stamp_ns=stamp_ns, knots=(leg.command,)))
        self._watchdog.play(None)

    def _come_to_rest(self, progress: Progress) -> Outcome:
        halted_ns = time.monotonic_ns()
        moved_ns, resting = next(progress)
        while True:
            stamp_ns, outcome = next(progress)
            if np.abs(outcome.seen - resting.seen).max() > _STILL:
                moved_ns, resting = stamp_ns, outcome
                if (stamp_ns - halted_ns) * 1e-9 > _BRAKING_S:
                    raise PilotageError(f"the robot still moves {_BRAKING_S:g} s after it was told to stop")
            elif (stamp_ns - moved_ns) * 1e-9 > _RESTING_S:
                return outcome

    def _look(self) -> Look:
        shot = next(self._shots)
        self._watchdog.check()
        if self._latch.fault is not None:
            raise PilotageError(self._latch.fault)
        return Look(shot.stamp_ns, cloud_of(shot), self._base.odometry_at(shot.stamp_ns))

    def _told_since(self, began_ns: int) -> Doubles:
        """What the wheels really got, which is less than planned if frames were late."""
        changes = [*tuple(self._watchdog.applied), (time.monotonic_ns(), Command())]
        told = np.zeros(3)
        for (from_ns, command), (until_ns, _) in itertools.pairwise(changes):
            if from_ns >= began_ns:
                told += np.multiply(command[:3], (until_ns - from_ns) * 1e-9)
        return told


def _between(start: PlanarPose | None, end: PlanarPose | None) -> Doubles | None:
    if start is None or end is None:
        return None
    forward_m, left_m, turn_rad = turning(2, -start[2]) @ np.subtract(end, start)
    return np.array([forward_m, left_m, math.remainder(turn_rad, math.tau)])
