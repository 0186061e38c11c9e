"""A named robot, through all its connections and the restarts of its program."""

import secrets
from collections import deque

from pilotage.core.mission import Mission
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Link, Pause, Resume, Stop, Submit, Tick
from pilotage.runtime.clock import now_s
from pilotage.runtime.driver import Driver
from pilotage.runtime.events import EventLog
from pilotage.runtime.logs import logger
from pilotage.runtime.stream import Peer, Stream
from pilotage_protocol.messages import SILENCE_S, FromService, Goodbye, Hello, Release, RobotStop
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest

MAX_EARLIER_RUNS = 10


class Robot:
    def __init__(self, stream: Stream, hello: Hello, navigator: Navigator, events: EventLog) -> None:
        self.name = hello.name
        self.peer: Peer | None = None
        self.heard_s = now_s()
        self._stream, self._events = stream, events
        self._earlier_missions: deque[Mission] = deque(maxlen=MAX_EARLIER_RUNS)
        self._run_id = hello.run_id
        self._latched_stop = self._released_stop = 0
        self.driver = Driver(self.name, navigator, self.send, events)

    @property
    def mission(self) -> Mission:
        return self.driver.navigator.mission

    def is_running(self, hello: Hello) -> bool:
        """Whether the hello comes from the run of the robot's program that this navigator was made for."""
        setup = self.driver.navigator.setup
        return (hello.run_id, hello.body, hello.camera) == (self._run_id, setup.body, setup.camera)

    def restart(self, hello: Hello, navigator: Navigator) -> None:
        """The new navigator knows nothing of the old map. Whatever held the robot still holds it."""
        self.disconnect("its program restarted")
        self.driver.close()
        earlier = self.mission
        if earlier.goals:
            self._earlier_missions.append(earlier)
        self._run_id = hello.run_id
        self._latched_stop = self._released_stop = 0
        self.driver = Driver(self.name, navigator, self.send, self._events)
        if earlier.paused:
            self.driver.order(Pause())
        if earlier.stop:
            self.driver.order(earlier.stop)

    def connect(self, peer: Peer) -> None:
        if self.peer is None:
            logger.info("%s: connected, in map %s", self.name, self.driver.navigator.setup.map_id)
        self.peer, self.heard_s = peer, now_s()
        self.driver.order(Link(True))

    def disconnect(self, cause: str) -> None:
        if self.peer is not None:
            logger.info("%s: %s", self.name, cause)
            self.driver.order(Link(False))
            self.peer = None

    def send(self, message: FromService) -> bool:
        return self.peer is not None and self._stream.send(self.peer, message)

    def tick(self) -> None:
        if now_s() - self.heard_s > SILENCE_S:
            self.disconnect(f"silent for {SILENCE_S:g} s")
        self.driver.order(Tick())

    def follow_stop(self, stop: RobotStop | None) -> None:
        """Takes the robot's own stop, as each hello and heartbeat reports it."""
        if stop and stop.number > self._latched_stop:
            self._latched_stop = stop.number
            self.driver.order(Stop(Reason.STOPPED_ON_ROBOT, stop.reason))
        elif stop and stop.number <= self._released_stop:
            self.send(Release(stop_number=stop.number))

    def resume(self) -> None:
        self.driver.order(Resume())
        if self._latched_stop > self._released_stop:
            self._released_stop = self._latched_stop
            self.send(Release(stop_number=self._released_stop))

    def submit(self, request: GoalRequest) -> Goal:
        """A request repeated after a restart gets its old answer: its coordinates belong to the old map."""
        goal_id = request.id or secrets.token_hex(6)
        if not any(mission.is_repeat(goal_id, request) for mission in self._earlier_missions):
            self.driver.order(Submit(request, goal_id))
        return self.goal(goal_id)

    def goal(self, goal_id: str) -> Goal:
        earlier = (mission for mission in self._earlier_missions if goal_id in mission.goals)
        return next(earlier, self.mission).goal(goal_id)

    def goals(self) -> list[Goal]:
        missions = (*self._earlier_missions, self.mission)
        return [mission.goal(goal_id) for mission in missions for goal_id in mission.goals]

    def shut_down(self) -> None:
        self.driver.order(Stop(Reason.SHUTDOWN))
        self.send(Goodbye())
        self.peer = None
        self.driver.close()
