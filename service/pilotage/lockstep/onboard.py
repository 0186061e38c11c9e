"""What the SDK does on a real robot, in simulated time: it plays plans and describes frames."""

import itertools
from collections import deque

from pilotage.frame import Frame
from pilotage.sim.physics import VirtualRobot
from pilotage_client.flow import Flow
from pilotage_client.watchdog import EARLY_S
from pilotage_protocol.images import decode_colour, encode_colour
from pilotage_protocol.messages import MAX_APPLIED, FrameHeader
from pilotage_protocol.plan import PLAN_LIFETIME_S, Command, Plan


class Onboard:
    def __init__(self, robot: VirtualRobot, odometry: bool, colour: bool) -> None:
        self.command = Command()
        """What the wheels were last told."""
        self._robot = robot
        self._sends_odometry, self._sends_colour = odometry, colour
        self.plan = Plan(frame_stamp_ns=0)
        self._flow = Flow()
        self._applied = deque([(0, self.command)], MAX_APPLIED)
        self._sequence = itertools.count()

    def accept(self, plan: Plan, now_ns: int) -> None:
        if self._flow.admit(plan, now_ns):
            self.plan = plan
            self.drive(now_ns)

    def drive(self, now_ns: int) -> None:
        expired = (now_ns - self.plan.frame_stamp_ns) * 1e-9 >= PLAN_LIFETIME_S - EARLY_S
        command = Command() if expired else self.plan.command_at(now_ns, self._robot.body)
        if command != self.command:
            self.command = command
            self._applied.append((now_ns, command))

    def capture(self, now_ns: int) -> Frame:
        """As the service would decode it: depth is read-only, and colour has been through JPEG."""
        depth, colour = self._robot.observe()
        depth.flags.writeable = False
        header = FrameHeader(
            sequence=next(self._sequence),
            stamp_ns=now_ns,
            applied=tuple(self._applied),
            latency_s=self._flow.latency_s,
            odometry=self._robot.odometry if self._sends_odometry else None,
            pan_rad=self._robot.pan_rad,
        )
        self._flow.sent(header, now_ns)
        self._flow.acknowledge(header.sequence)  # The simulated link is never full.
        if not self._sends_colour:
            return Frame(header, depth, None)
        return Frame(header, depth, decode_colour(encode_colour(colour), self._robot.camera))
