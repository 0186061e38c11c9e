"""The robots of one service: who is admitted, and where each message goes."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from typing import assert_never

from pilotage.core.journal import Entry, Setup
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Link, RefusedError
from pilotage.formats.trackability import read_trackability
from pilotage.runtime.chronicle import Standing, orders_to_restore
from pilotage.runtime.clock import now_s
from pilotage.runtime.driver import TICK_S
from pilotage.runtime.events import EventLog
from pilotage.runtime.inbox import EncodedFrame
from pilotage.runtime.logs import Throttle
from pilotage.runtime.robot import Robot
from pilotage.runtime.settings import Settings
from pilotage.runtime.store import Store
from pilotage.runtime.stream import Peer, Stream
from pilotage.runtime.turns import Turns
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import (
    Ack,
    FrameHeader,
    Goodbye,
    Heartbeat,
    Hello,
    Holds,
    PlanarPose,
    Refusal,
    Welcome,
)
from pilotage_protocol.reasons import Reason
from pilotage_protocol.wire import ProtocolError, UnsupportedError, decode_from_robot

Journal = Callable[[str, Entry], None]
"""Is given each robot's name with each entry of its navigator's journal."""


class Fleet:
    def __init__(self, settings: Settings, stream: Stream, store: Store, journal: Journal) -> None:
        self._turns = Turns()
        self.robots: dict[str, Robot] = {}
        self.stream, self.store, self.events = stream, store, EventLog(store)
        self.ready = False
        """Until it is, robots get no answer, and so say hello again."""
        self._settings, self._journal = settings, journal
        self._trackability = read_trackability(settings.trackability) if settings.trackability else None
        self._refusals = Throttle()
        self._failures = Throttle(logging.ERROR)
        for standing in store.read("robots", Standing):
            navigator = Navigator(self._setup(standing.body, standing.camera, None))
            self._add(standing.name).start(None, navigator, [*orders_to_restore(standing.holds), Link(False)])
        self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._keep_time())]

    def robot(self, name: str) -> Robot:
        if name not in self.robots:
            known = f"the robots are {', '.join(self.robots)}" if self.robots else "no robot has connected"
            raise RefusedError(Reason.NOT_FOUND, f"there is no robot {name[:64]!r}; {known}")
        return self.robots[name]

    def forget(self, robot: Robot) -> None:
        if robot.peer is not None:
            raise RefusedError(Reason.NAME_IN_USE, f"{robot.name} is connected; end its program first")
        self.robots.pop(robot.name).forget()

    def shut_down(self) -> None:
        """Only the first call does anything."""
        self.ready = False
        if not self._tasks:
            return
        while self._tasks:
            self._tasks.pop().cancel()
        for robot in self.robots.values():
            robot.shut_down()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            for robot in self.robots.values():
                try:
                    robot.check_silence()
                    robot.driver.tick()
                except Exception as error:
                    robot.driver.fail(f"the clock failed: {error!r}", error)

    async def _listen(self) -> None:
        async for peer, parts in self.stream.messages():
            if not self.ready:
                continue
            try:
                self._receive(peer, parts)
            except ProtocolError as error:
                if error.sequence is not None:
                    self.stream.send(peer, Ack(sequence=error.sequence))
                self._refuse(peer, error.refusal())
            except Exception as error:
                self._failures.log("a robot's message could not be handled", error)

    def _receive(self, peer: Peer, parts: list[bytes]) -> None:
        received_s = now_s()
        if robot := self._robot_at(peer):
            robot.check_silence()
        if robot := self._robot_at(peer):
            robot.heard_s = received_s
        message = decode_from_robot(parts[0])
        if isinstance(message, FrameHeader):
            self.stream.send(peer, Ack(sequence=message.sequence))
        if len(parts) != (expected := 3 if isinstance(message, FrameHeader) else 1):
            raise ProtocolError(f"a {message.type} message has {expected} part(s), not {len(parts)}")
        if isinstance(message, Hello):
            self._greet(peer, message)
        elif robot is None:
            self.stream.send(peer, Refusal(code="unknown_robot", reason="say hello first"))
        elif isinstance(message, FrameHeader):
            robot.offer(EncodedFrame(message, parts[1], parts[2], received_s))
        elif isinstance(message, Heartbeat):
            robot.follow_stop(message.stop)
            robot.send(Welcome(sent_ns=message.sent_ns))
        elif isinstance(message, Goodbye):
            robot.disconnect("said goodbye")
        else:
            assert_never(message)

    def _greet(self, peer: Peer, hello: Hello) -> None:
        if self.stream.keyring and self.stream.keyring.name_of(peer.key) != hello.name:
            raise UnsupportedError(f"this key is not, or no longer, paired with the name {hello.name}")
        robot = self.robots.get(hello.name)
        if robot is None:
            navigator = self._navigator_for(hello)
            self._make_room()
            robot = self._add(hello.name)
            # Only here is the robot's copy believed: it may have missed a resume that this service has seen.
            robot.start(hello.run_id, navigator, orders_to_restore(hello.holds))
        elif not robot.is_running(hello):
            # A send fails if the old program has died, so its successor need not wait out the silence.
            if robot.peer != peer and robot.send(Welcome()):
                reason = f"a robot named {hello.name} is connected already"
                self._refuse(peer, Refusal(code="name_in_use", reason=reason))
                return
            robot.restart(hello.run_id, self._navigator_for(hello))
        if (before := self._robot_at(peer)) and before is not robot:
            before.disconnect(f"its connection now belongs to {robot.name}")
        robot.connect(peer)
        robot.follow_stop(hello.stop)
        robot.send(Welcome())

    def _add(self, name: str) -> Robot:
        self.robots[name] = Robot(
            name, self.stream, self.store, self.events, self._settings.max_map_mb, self._turns
        )
        return self.robots[name]

    def _setup(self, body: Body, camera: Camera, start: PlanarPose | None) -> Setup:
        map_id = secrets.token_hex(6)
        return Setup(body, camera, start, self._settings.controller, map_id, trackability=self._trackability)

    def _navigator_for(self, hello: Hello) -> Navigator:
        if hello.camera is None:
            raise UnsupportedError("a robot without a camera is not supported")
        try:
            setup = self._setup(hello.body, hello.camera, hello.start)
            return Navigator(setup, lambda entry: self._journal(hello.name, entry))
        except PilotageError as error:
            raise UnsupportedError(str(error)) from None

    def _make_room(self) -> None:
        """Forgets the robot that has been away longest, but never one that a stop, pause or cap holds."""
        while len(self.robots) >= self._settings.max_robots:
            away = [robot for robot in self.robots.values() if not robot.peer and robot.holds == Holds()]
            if not away:
                raise UnsupportedError(
                    f"the service is full: max_robots is {self._settings.max_robots}; "
                    "DELETE /v1/robots/NAME forgets one that has left"
                )
            self.forget(min(away, key=lambda robot: robot.heard_s))

    def _robot_at(self, peer: Peer) -> Robot | None:
        return next((robot for robot in self.robots.values() if robot.peer == peer), None)

    def _refuse(self, peer: Peer, refusal: Refusal) -> None:
        self.stream.send(peer, refusal)
        robot = self._robot_at(peer)
        self._refusals.log(f"{robot.name if robot else 'a new robot'}: {refusal.code}: {refusal.reason}")
