"""Robots, their goals and their pictures."""

import asyncio

from fastapi import APIRouter, Response

from pilotage.api import controls
from pilotage.api.camera_picture import camera_jpeg
from pilotage.api.inputs import GOAL_BODY_SCHEMA, GoalBody, NamedRobot, TheFleet
from pilotage.api.map_picture import map_png
from pilotage.core.orders import Cancel, Continue, Pause, RefusedError
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, Problem, RobotStatus

router = APIRouter(prefix="/v1", responses={"4XX": {"model": Problem, "description": "Refused"}})
router.include_router(controls.router)

_NEVER_CACHED = {"Cache-Control": "no-store"}


class Png(Response):
    media_type = "image/png"


class Jpeg(Response):
    media_type = "image/jpeg"


@router.get("/robots", tags=["robots"])
async def list_robots(fleet: TheFleet) -> list[RobotStatus]:
    return [robot.driver.status() for robot in fleet.robots.values()]


@router.post("/stop", tags=["robots"])
async def stop_all_robots(fleet: TheFleet) -> list[RobotStatus]:
    return [await stop(robot) for robot in fleet.robots.values()]


@router.get("/robots/{name}", tags=["robots"])
async def get_status(robot: NamedRobot) -> RobotStatus:
    return robot.driver.status()


@router.delete("/robots/{name}", tags=["robots"], status_code=204)
async def forget_robot(robot: NamedRobot, fleet: TheFleet) -> None:
    """Only one that has left. Its map, goals, stop, pause and speed cap go with it; its pairing stays."""
    fleet.forget(robot)


@router.post("/robots/{name}/pause", tags=["robots"])
async def pause(robot: NamedRobot) -> RobotStatus:
    """Halts the robot and keeps its goals. Steering is refused until `continue`, or until it is let go."""
    robot.driver.order(Pause())
    return robot.driver.status()


@router.post("/robots/{name}/continue", tags=["robots"])
async def drive_on(robot: NamedRobot) -> RobotStatus:
    """Lifts a pause. It does not release a stop."""
    robot.driver.order(Continue())
    return robot.driver.status()


@router.post("/robots/{name}/stop", tags=["robots"])
async def stop(robot: NamedRobot) -> RobotStatus:
    """Halts the robot at once, cancels its goals, and refuses new ones until it is resumed."""
    robot.stop()
    return robot.driver.status()


@router.post("/robots/{name}/resume", tags=["robots"])
async def resume(robot: NamedRobot) -> RobotStatus:
    """Releases a stop, whether it was made here or on the robot. Nothing moves until a new goal."""
    robot.resume()
    return robot.driver.status()


@router.post("/robots/{name}/goals", tags=["goals"], status_code=201, openapi_extra=GOAL_BODY_SCHEMA)
async def post_goal(request: GoalBody, robot: NamedRobot) -> Goal:
    """Replaces the robot's goals without stopping it, unless `queue` is true."""
    return robot.submit(request)


@router.get("/robots/{name}/goals", tags=["goals"])
async def list_goals(robot: NamedRobot) -> list[Goal]:
    """Oldest first."""
    return robot.goals()


@router.get("/robots/{name}/goals/{goal_id}", tags=["goals"])
async def get_goal(robot: NamedRobot, goal_id: str) -> Goal:
    return robot.goal(goal_id)


@router.delete("/robots/{name}/goals/{goal_id}", tags=["goals"])
async def cancel_goal(robot: NamedRobot, goal_id: str) -> Goal:
    """A goal that has ended already stays as it is."""
    if not robot.goal(goal_id).finished:
        robot.driver.order(Cancel(goal_id))
    return robot.goal(goal_id)


@router.get("/robots/{name}/map.png", tags=["pictures"], response_class=Png)
async def get_map(robot: NamedRobot) -> Png:
    navigator = robot.driver.navigator
    picture = await asyncio.to_thread(map_png, navigator.board, navigator.setup.body, robot.mission.current)
    return Png(picture, headers=_NEVER_CACHED)


@router.get("/robots/{name}/camera.jpg", tags=["pictures"], response_class=Jpeg)
async def get_camera(robot: NamedRobot) -> Jpeg:
    """The latest colour image, or the depth image of a robot that sends no colour."""
    navigator = robot.driver.navigator
    if navigator.board.frame is None:
        raise RefusedError(Reason.NO_FRAMES, "the robot has sent no frame yet")
    picture = await asyncio.to_thread(camera_jpeg, navigator.board.frame, navigator.setup.camera)
    return Jpeg(picture, headers=_NEVER_CACHED)
