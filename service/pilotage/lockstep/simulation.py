"""A navigator and a simulated robot in closed loop, in simulated time.

simulation = Simulation(SimulatedRobot(scene, start=(1.0, 1.0, 0.0)))
goal = simulation.go_to(4.0, 2.0)
assert goal.state == "succeeded" and simulation.robot.contacts == 0
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pilotage.core.journal import STAGES, Entry, Setup, Stage
from pilotage.core.navigator import Navigator, Step
from pilotage.core.orders import Order, Submit, Tick
from pilotage.core.status import status_of
from pilotage.formats.trackability import TrackabilityTable
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.lockstep.clock import Clock
from pilotage.lockstep.onboard import Onboard
from pilotage.sim.physics import VirtualRobot
from pilotage.sim.robot import Pose
from pilotage.sim.standard import FRAME_RATE_HZ
from pilotage_client.watchdog import PERIOD_S as DRIVE_PERIOD_S
from pilotage_protocol.plan import Command, Plan
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest, RobotStatus, Tracking

_TICK_PERIOD_S = 0.25


@dataclass(frozen=True)
class Delays:
    """The simulated seconds that each stage takes, and the link in each direction."""

    filter: float = 0.005
    map: float = 0.010
    route: float = 0.020
    control: float = 0.004
    uplink: float = 0.010
    downlink: float = 0.002


@dataclass
class Sample:
    """The instant of one frame. The last three are the navigator's answer to it, if it gave one."""

    time_s: float
    truth: Pose
    clearance_m: float
    command: Command
    estimate: Pose2 | None = None
    tracking: Tracking | None = None
    reason: Reason | None = None


class Simulation:
    """The navigator is told the robot's true start, and nothing else that is true."""

    def __init__(
        self,
        robot: VirtualRobot,
        *,
        controller: str = Setup.controller,
        trackability: TrackabilityTable | None = None,
        seed: int = 0,
        odometry: bool = False,
        colour: bool = True,
        frame_rate_hz: float = FRAME_RATE_HZ,
        journal: Callable[[Entry], None] = lambda entry: None,
    ) -> None:
        self.robot = robot
        self.navigator = Navigator(
            Setup(robot.body, robot.camera, robot.pose, controller, seed=seed, trackability=trackability),
            journal,
        )
        self.clock = Clock()
        self.onboard = Onboard(robot, odometry, colour)
        self.delays = Delays()
        """May be replaced at any time."""
        self.tamper: Callable[[Frame], Frame | None] = lambda frame: frame
        """Set it to alter frames on their way, or to lose them by returning None."""
        self.samples: list[Sample] = []
        self.plans: list[Plan] = []
        """Every plan sent to the robot."""
        self._goals_submitted = 0
        self._busy: set[Stage] = set()
        self._decisions_sent = 0
        self.clock.every(1 / frame_rate_hz, self._capture)
        self.clock.every(DRIVE_PERIOD_S, lambda: self.onboard.drive(self.clock.now_ns))
        self.clock.every(_TICK_PERIOD_S, lambda: self.order(Tick()))

    def order(self, order: Order) -> None:
        """Raises `RefusedError`."""
        try:
            self.navigator.order(self.clock.now_s, order)
        finally:
            self._dispatch()

    def submit(self, x: float, y: float, **options: Any) -> str:
        """Posts a goal, with any further fields of `GoalRequest`, and returns its id."""
        request = GoalRequest(x=x, y=y, **options)
        self._goals_submitted += 1
        goal_id = request.id or f"goal-{self._goals_submitted}"
        self.order(Submit(request, goal_id))
        return goal_id

    def run(self, duration_s: float, until: Callable[[], object] = lambda: False) -> None:
        """Ends early once `until` is true."""
        elapsed: list[bool] = []
        if math.isfinite(duration_s):
            self.clock.after(duration_s, lambda: elapsed.append(True))
        while not elapsed and not until():
            passed_s, action = self.clock.jump()
            self.robot.step(self.onboard.command, passed_s)
            action()

    def wait(self, goal_id: str) -> Goal:
        """Runs until the goal has ended, or is held by a pause."""
        mission = self.navigator.mission
        self.run(math.inf, until=lambda: mission.goals[goal_id].finished or mission.paused)
        return mission.goal(goal_id)

    def go_to(self, x: float, y: float, **options: Any) -> Goal:
        return self.wait(self.submit(x, y, **options))

    def status(self) -> RobotStatus:
        return status_of(
            self.navigator, self.clock.now_s, name="simulated", rates_hz={}, latency_ms=None, dropped_frames=0
        )

    def _capture(self) -> None:
        self.samples.append(
            Sample(self.clock.now_s, self.robot.pose, self.robot.clearance_m, self.onboard.command)
        )
        if frame := self.tamper(self.onboard.capture(self.clock.now_ns)):
            self.clock.after(self.delays.uplink, partial(self._receive, frame))

    def _receive(self, frame: Frame) -> None:
        newest = self.navigator.board.frame
        if newest is None or frame.header.stamp_ns > newest.header.stamp_ns:
            self.navigator.receive(replace(frame, received_s=self.clock.now_s))
            self._dispatch()

    def _dispatch(self) -> None:
        """Sends a new plan, and begins each stage that is idle and due."""
        board = self.navigator.board
        if board.decision and board.versions.decision > self._decisions_sent:
            self._decisions_sent, plan = board.versions.decision, board.decision.plan
            self.plans.append(plan)
            self.clock.after(self.delays.downlink, lambda: self.onboard.accept(plan, self.clock.now_ns))
        for stage in STAGES:
            if stage not in self._busy and self.navigator.due(stage, self.clock.now_s):
                self._busy.add(stage)
                step = self.navigator.begin(stage, self.clock.now_s)
                self.clock.after(getattr(self.delays, stage), partial(self._finish, step))

    def _finish(self, step: Step) -> None:
        self.navigator.finish(step, self.navigator.run(step), self.clock.now_s)
        self._busy.remove(step.stage)
        board = self.navigator.board
        if step.stage == "filter" and board.belief:
            sample = self.samples[board.belief.frame.header.sequence]
            sample.estimate, sample.tracking = board.pose, board.belief.tracking
        elif step.stage == "control" and step.board.belief and board.decision:
            self.samples[step.board.belief.frame.header.sequence].reason = board.decision.reason
        self._dispatch()
