"""Timed plans, and the one rule for playing them."""

import math
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from pilotage_protocol.hardware import Body
from pilotage_protocol.model import Model

PLAN_LIFETIME_S = 0.5
"""The wheels are commanded to zero this long after the frame that a plan answers, at the latest."""


Channel = Annotated[float, Field(ge=-1000, le=1000)]


class Command(NamedTuple):
    forward_mps: Channel = 0.0
    left_mps: Channel = 0.0
    turn_radps: Channel = 0.0
    steer_rad: Channel = 0.0
    pan_radps: Channel = 0.0


class Plan(Model):
    """Knot i is the command at `start_s + i * step_s` after the frame. No knots: stop now."""

    type: Literal["plan"] = "plan"
    frame_stamp_ns: int
    start_s: float = Field(default=0.0, ge=0, le=PLAN_LIFETIME_S)
    step_s: float = Field(default=0.1, ge=0.001, le=1)
    knots: tuple[Command, ...] = Field(default=(), max_length=64)

    @property
    def moves(self) -> bool:
        return any(map(any, self.knots))

    def command_at(self, now_ns: int, body: Body) -> Command:
        """Linear between knots, level beyond them, within the body's limits, and zero once expired."""
        age_s = (now_ns - self.frame_stamp_ns) * 1e-9
        if not self.knots or not 0 <= age_s < PLAN_LIFETIME_S:
            return Command()
        last = len(self.knots) - 1
        index, share = divmod(min(max((age_s - self.start_s) / self.step_s, 0.0), last), 1.0)
        before, after = self.knots[int(index)], self.knots[min(int(index) + 1, last)]
        return _clamp(Command(*(a + share * (b - a) for a, b in zip(before, after, strict=True))), body)


def _clamp(command: Command, body: Body) -> Command:
    pairs = zip(command, command_limits(body), strict=True)
    forward, left, *others = (min(max(value, -limit), limit) + 0.0 for value, limit in pairs)
    excess = max(math.hypot(forward, left) / body.max_speed_mps, 1.0)
    return Command(forward / excess, left / excess, *others)


def command_limits(body: Body) -> Command:
    """The largest magnitude of each channel; zero where the body has no such channel."""
    return Command(
        forward_mps=body.max_speed_mps,
        left_mps=body.max_speed_mps if body.drive == "omni" else 0.0,
        turn_radps=body.max_turn_radps,
        steer_rad=body.max_steer_rad or 0.0,
        pan_radps=body.max_pan_radps,
    )
