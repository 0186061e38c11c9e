"""The demo: a tour of a generated house, which gives way to the user."""

import asyncio
import itertools
import json
import sys
from dataclasses import dataclass

import zmq
from zmq.utils import z85

from pilotage.api.server import Service, serving
from pilotage.cli.demo_house import SUGGESTED, TOUR, Place
from pilotage.cli.demo_robot import NAME, DemoRobot
from pilotage.core.orders import RefusedError
from pilotage.runtime.clock import now_s
from pilotage.runtime.logs import logger
from pilotage.runtime.robot import Robot
from pilotage.runtime.settings import Settings
from pilotage.runtime.stream import public_key_of
from pilotage_protocol.pairing import Pairing
from pilotage_protocol.schemas import GoalRequest

COURTESY_S = 30.0
"""The tour goes on only once the user has left the robot alone for this long."""
_POLL_S = 0.1


@dataclass
class Tally:
    goals: int = 0
    """Of the tour's own goals, those that ran to their end."""
    reached: int = 0
    collisions: int | None = None


async def demonstrate(settings: Settings, goals: int | None, tally: Tally) -> None:
    simulator = DemoRobot()
    try:
        async with serving(settings) as service:
            simulator.connect(service.stream_address, _pair(service))
            while NAME not in service.fleet.robots:
                await _wait(simulator)
            _introduce(service)
            tour = _Tour(service.fleet.robot(NAME), simulator)
            for place in itertools.islice(itertools.cycle(TOUR), goals):
                tally.reached += await tour.visit(place)
                tally.goals += 1
    finally:
        tally.collisions = simulator.close()


class _Tour:
    def __init__(self, robot: Robot, simulator: DemoRobot) -> None:
        self._robot, self._simulator = robot, simulator

    async def visit(self, place: Place) -> bool:
        """Whether the robot got there. A leg that the user cuts short is driven again later."""
        while True:
            if self._is_taken():
                await self._give_way()
            try:
                goal = self._robot.submit(GoalRequest(x=place[0], y=place[1]))
            except RefusedError as error:
                logger.warning("the tour's goal was refused: %s", error)
                await _wait(self._simulator)
                return False
            while not goal.finished:
                await _wait(self._simulator)
                goal = self._robot.goal(goal.id)
            if goal.state in ("succeeded", "failed"):
                return goal.state == "succeeded"
            await self._give_way()

    def _is_taken(self) -> bool:
        mission = self._robot.mission
        steered = self._robot.driver.navigator.board.steering
        return bool(steered or mission.current or mission.stop or mission.paused or not mission.connected)

    async def _give_way(self) -> None:
        logger.info("the robot is yours; the tour goes on once it has been idle for %g s", COURTESY_S)
        taken_s = now_s()
        while now_s() - taken_s < COURTESY_S:
            await _wait(self._simulator)
            if self._is_taken():
                taken_s = now_s()


async def _wait(simulator: DemoRobot) -> None:
    await asyncio.sleep(_POLL_S)
    simulator.check()


def _pair(service: Service) -> str:
    """Empty for a service that asks for no keys."""
    stream = service.fleet.stream
    if stream.keyring is None:
        return ""
    public_key, secret_key = map(z85.decode, zmq.curve_keypair())
    stream.keyring.bind(NAME, public_key.hex())
    return Pairing(NAME, stream.address, bytes.fromhex(public_key_of(stream.keyring)), secret_key).text()


def _introduce(service: Service) -> None:
    fragment = header = ""
    if keyring := service.fleet.stream.keyring:
        fragment, header = f"#token={keyring.token}", f" -H 'Authorization: Bearer {keyring.token}'"
    body = json.dumps(dict(zip("xy", SUGGESTED, strict=True)))
    lines = (
        "",
        "A simulated robot is touring a house that it has never seen. Ctrl-C ends the demo.",
        "One doorway is dark: on its second leg the robot goes blind, backs out and finds another way.",
        f"  Dashboard:    {service.url}/{fragment}",
        f"  The API:      {service.url}/docs",
        f"  Send it off:  curl {service.url}/v1/robots/{NAME}/goals -d '{body}'{header}",
        "",
    )
    print("\n".join(lines), file=sys.stderr)
