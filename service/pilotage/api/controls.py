"""How a robot is driven: by which controller, how fast, or by hand."""

from fastapi import APIRouter, Request

from pilotage.api.inputs import NamedRobot, body_schema, read_body
from pilotage.core.orders import CapSpeed, LetGo, RefusedError, Steer, SwitchController
from pilotage.runtime.clock import now_s
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import RobotStatus
from pilotage_protocol.telemetry import ControllerRequest, SpeedCapRequest, SteeringRequest

MAX_VIEW_AGE_S = 1.0
_ROUNDING_S = 0.05

router = APIRouter(prefix="/robots/{name}", tags=["driving"])


@router.put("/controller", openapi_extra=body_schema(ControllerRequest, example={"name": "mpc"}))
async def switch_controller(request: Request, robot: NamedRobot) -> RobotStatus:
    """Takes effect from the next frame, without a halt."""
    wish = await read_body(request, ControllerRequest)
    robot.driver.order(SwitchController(wish.name))
    return robot.driver.status()


@router.put("/speed-cap", openapi_extra=body_schema(SpeedCapRequest, example={"max_mps": 0.3}))
async def cap_speed(request: Request, robot: NamedRobot) -> RobotStatus:
    wish = await read_body(request, SpeedCapRequest)
    robot.driver.order(CapSpeed(wish.max_mps))
    return robot.driver.status()


@router.put("/steering", status_code=204, openapi_extra=body_schema(SteeringRequest))
async def steer(request: Request, robot: NamedRobot) -> None:
    """Drives by hand for 0.4 s, under the guard, and pauses any goal. Repeat it while the control is held."""
    wish = await read_body(request, SteeringRequest)
    age_s = 0.0 if wish.seen_at is None else now_s() - wish.seen_at
    if age_s < -_ROUNDING_S:
        raise RefusedError(Reason.INVALID_REQUEST, "seen_at is in the future; send the `time` of a status")
    if age_s > MAX_VIEW_AGE_S:
        raise RefusedError(Reason.LINK_TOO_SLOW, "the driver's view is too old to steer by")
    robot.driver.order(Steer(wish.forward_mps, wish.turn_radps))


@router.delete("/steering", status_code=204)
async def let_go(robot: NamedRobot) -> None:
    """Halts at once. A goal that steering paused stays paused."""
    robot.driver.order(LetGo())
