"""Records navigators' journals, for replay and for viewing.

The caller's thread only picks out what is new; it is all immutable, and is encoded on the spool's thread.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue

from pilotage.controllers.interface import STEP_S, Trajectory
from pilotage.core.board import Board, Decision, Versions
from pilotage.core.journal import Entry, Setup
from pilotage.filtering.belief import Belief
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.lockstep.entries import to_fields
from pilotage.motion import advance
from pilotage.recordings.drive_file import COLOUR, DEPTH, JOURNAL, DriveWriter
from pilotage.recordings.foxglove import Scenery, floor_map, line
from pilotage.recordings.spool import Spool
from pilotage_protocol.images import encode_depth
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.plan import Command, Plan

_DEPTH_PERIOD_S, _PLAN_PERIOD_S, _MAP_PERIOD_S = 0.19, 0.09, 1.0
_MAP_CELLS_PER_S = 250_000
_APPLIED_BYTES = 400

Messages = Mapping[str, Any]
"""By topic."""


@contextmanager
def recording(path: Path | None) -> Iterator[Callable[[str, Entry], None]]:
    """Yields a function for one thread to call with each robot's name and entries. It never waits or fails.

    `path` is a new file, or a folder to make one in. With None, nothing is recorded.
    """
    if path is None:
        yield lambda name, entry: None
        return
    spool, runs = Spool(path), dict[str, _Run]()

    def journal(name: str, entry: Entry) -> None:
        try:
            if isinstance(entry, Setup):
                runs[name] = _Run(spool, name, entry)
            elif not spool.stopped:
                runs[name].note(entry)
        except Exception as error:
            spool.stop(repr(error))

    failed = True
    try:
        yield journal
        failed = False
    finally:
        spool.close()
        if failed and not spool.accepted_bytes:
            spool.path.unlink()  # The service never started; the same command must work next time.


class _Run:
    """The life of one navigator."""

    def __init__(self, spool: Spool, robot: str, setup: Setup) -> None:
        self._spool, self._robot = spool, robot
        self._unwritten: Setup | None = setup
        self._scenery = Scenery(robot, setup.camera)
        self._now_s = 0.0
        self._frames = 0
        self._seen = Versions()
        self._drawn_s: dict[str, float] = {}

    def note(self, entry: Entry) -> None:
        if isinstance(entry, Board):
            # After a restart, the old navigator's last board comes under the same name.
            if self._frames == entry.versions.frame:
                self._note_board(entry)
            return
        assert not isinstance(entry, Setup)
        self._now_s = max(self._now_s, entry.received_s if isinstance(entry, Frame) else entry.now_s)
        if self._unwritten:  # A set-up has no time of its own.
            self._put(partial(_journalled, self._unwritten))
            self._put(partial(self._scenery.calibrations, self._now_s))
            self._unwritten = None
        if isinstance(entry, Frame):
            self._note_frame(entry)
        else:
            self._put(partial(_journalled, entry))

    def _note_frame(self, frame: Frame) -> None:
        self._frames += 1
        if frame.encoded:
            depth, colour = frame.encoded
            size_bytes = len(depth) + len(colour) + _APPLIED_BYTES * len(frame.header.applied)
            self._put(partial(self._frame, frame.header, frame.received_s, depth, colour, "jpeg"), size_bytes)
        else:
            self._put(partial(self._unsent_frame, frame), 3 * frame.depth.nbytes)
        if self._due("depth", _DEPTH_PERIOD_S):
            self._put(partial(self._scenery.depth, frame.received_s, frame.depth), frame.depth.nbytes)

    def _note_board(self, board: Board) -> None:
        seen, versions, now_s = self._seen, board.versions, self._now_s
        self._seen = versions
        if board.belief and board.pose and versions.belief > seen.belief:
            self._note_pose(board.belief, board.pose)
        if board.decision and versions.decision > seen.decision:
            self._note_decision(board.decision, board.pose)
        if board.map and versions.map > seen.map:
            layers = board.map.layers
            if self._due("map", max(_MAP_PERIOD_S, layers.floor.size / _MAP_CELLS_PER_S)):
                self._put(partial(floor_map, now_s, board.map_from_local, layers), layers.floor.nbytes)
        if (versions.route, versions.target) != (seen.route, seen.target):
            current = board.route if board.route and board.route.destination == board.destination else None
            path = current.path if current else np.empty((0, 2))
            self._put(partial(line, now_s, "route", board.map_from_local, path), path.nbytes)

    def _note_pose(self, belief: Belief, pose: Pose2) -> None:
        header = belief.frame.header
        located = {"type": "Located", "stamp_ns": header.stamp_ns, "pose": pose, "tracking": belief.tracking}
        self._put(lambda: {JOURNAL: located})
        self._put(partial(self._scenery.pose, belief.frame.received_s, pose, header.pan_rad))

    def _note_decision(self, decision: Decision, pose: Pose2 | None) -> None:
        self._put(partial(_commanded, decision.plan, decision.reason or ""))
        if pose and (self._due("plan", _PLAN_PERIOD_S) or not decision.plan.knots):
            self._put(partial(_intention, self._now_s, pose, decision.trajectory))

    def _due(self, topic: str, period_s: float) -> bool:
        if due := self._now_s >= self._drawn_s.get(topic, -math.inf) + period_s:
            self._drawn_s[topic] = self._now_s
        return due

    def _put(self, make: Callable[[], Messages], size_bytes: int = 0) -> None:
        robot, now_s = self._robot, self._now_s

        def write(writer: DriveWriter) -> None:
            for topic, message in make().items():
                writer.write(robot, topic, now_s, message)

        self._spool.put(write, size_bytes)

    def _frame(self, header: FrameHeader, time_s: float, depth: bytes, colour: bytes, codec: str) -> Messages:
        picture = {COLOUR: self._scenery.picture(time_s, colour, codec)} if colour else {}
        entry = {"type": "Frame", "header": header, "received_s": time_s}
        return {DEPTH: BytesValue(value=depth), **picture, JOURNAL: entry}

    def _unsent_frame(self, frame: Frame) -> Messages:
        """A frame that was never on the wire, such as a simulation's, is stored without loss."""
        colour = b"" if frame.colour is None else cv2.imencode(".png", frame.colour[..., ::-1])[1].tobytes()
        return self._frame(frame.header, frame.received_s, encode_depth(frame.depth), colour, "png")


def _journalled(entry: Entry) -> Messages:
    return {JOURNAL: to_fields(entry)}


def _commanded(plan: Plan, reason: str) -> Messages:
    first = plan.knots[0] if plan.knots else Command()
    return {JOURNAL: to_fields(plan), "command": first._asdict() | {"reason": reason}}


def _intention(time_s: float, pose: Pose2, trajectory: Trajectory | None) -> Messages:
    if trajectory is None:
        return line(time_s, "plan", pose, np.empty((0, 2)))
    forward_m, left_m, turn_rad, *_ = trajectory.commands.T * STEP_S
    origin: Any = np.zeros_like(turn_rad)
    steps = advance(Pose2(origin, origin, turn_rad.cumsum() - turn_rad), forward_m, left_m, turn_rad)
    return line(time_s, "plan", pose, np.vstack([(0, 0), np.column_stack(steps[:2]).cumsum(axis=0)]))
