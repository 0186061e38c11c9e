"""A named robot, through all its connections and the restarts of its program."""

import secrets

from pilotage.core.mission import Mission
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Link, Order, Stop, Submit, SwitchController
from pilotage.runtime.chronicle import Chronicle, orders_to_restore
from pilotage.runtime.clock import now_s
from pilotage.runtime.driver import Driver
from pilotage.runtime.events import EventLog
from pilotage.runtime.inbox import EncodedFrame
from pilotage.runtime.logs import logger
from pilotage.runtime.store import Store
from pilotage.runtime.stream import Peer, Stream
from pilotage.runtime.turns import Turns
from pilotage_protocol.messages import SILENCE_S, FromService, Goodbye, Held, Hello, Holds, Release, RobotStop
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest


class Robot:
    def __init__(
        self, name: str, stream: Stream, store: Store, events: EventLog, max_map_mb: int, turns: Turns
    ) -> None:
        """Call `start` next."""
        self.name = name
        self.peer: Peer | None = None
        self._peer_at_shutdown: Peer | None = None
        self.heard_s = now_s()
        self._stream, self._max_map_mb, self._turns = stream, max_map_mb, turns
        self._chronicle = Chronicle(name, store, events, self._tell_holds)
        self._stamp_s: float | None = None
        self._rejoined = False

    @property
    def mission(self) -> Mission:
        return self.driver.navigator.mission

    @property
    def holds(self) -> Holds:
        return self._chronicle.standing(self.driver.navigator).holds

    def is_running(self, hello: Hello) -> bool:
        """Whether the hello comes from the run of the robot's program that this navigator was made for."""
        setup = self.driver.navigator.setup
        return (hello.run_id, hello.body, hello.camera) == (self._run_id, setup.body, setup.camera)

    def start(self, run_id: str | None, navigator: Navigator, orders: list[Order]) -> None:
        self._run_id = run_id
        self._latched_stop = self._released_stop = 0
        for order in orders:
            navigator.order(now_s(), order)
        self.driver = Driver(self.name, navigator, self.send, self._chronicle, self._max_map_mb, self._turns)

    def restart(self, run_id: str, navigator: Navigator) -> None:
        """The new navigator knows nothing of the old map. Whatever held the robot still holds it."""
        self.disconnect("its program restarted")
        self.driver.close()
        controller = SwitchController(self.driver.navigator.controller_name)
        self.start(run_id, navigator, [controller, *orders_to_restore(self.holds)])

    def connect(self, peer: Peer) -> None:
        self.check_silence()
        if self.peer is None:
            self._log(f"connected, in map {self.driver.navigator.setup.map_id}")
        self._rejoined = self.mission.current is not None
        self.peer, self.heard_s = peer, now_s()
        self.driver.order(Link(True))
        self._tell_holds(self.holds)

    def disconnect(self, cause: str) -> None:
        if self.peer is not None:
            self._log(cause)
            self.driver.order(Link(False))
            self.peer = None

    def check_silence(self) -> None:
        """Call before taking a message too: a service that was frozen wakes to old ones before it ticks."""
        if now_s() - self.heard_s > SILENCE_S:
            self.disconnect(f"silent for {SILENCE_S:g} s")

    def offer(self, frame: EncodedFrame) -> None:
        last_s, self._stamp_s = self._stamp_s, frame.header.stamp_ns * 1e-9
        # Our own clock misses an outage in one direction only, and the time that this machine spends asleep.
        if self._rejoined and last_s is not None and abs(self._stamp_s - last_s) > SILENCE_S:
            self._log(f"was away for over {SILENCE_S:g} s, by its own clock")
            self.driver.order(Link(False))
            self.driver.order(Link(True))
        self._rejoined = False
        self.driver.offer(frame)

    def send(self, message: FromService) -> bool:
        return self.peer is not None and self._stream.send(self.peer, message)

    def follow_stop(self, stop: RobotStop | None) -> None:
        """Takes the robot's own stop, as each hello and heartbeat reports it."""
        if stop and stop.number > self._latched_stop:
            self._latched_stop = stop.number
            self.driver.order(Stop(Reason.STOPPED_ON_ROBOT, stop.reason))
        elif stop and stop.number <= self._released_stop:
            self.send(Release(stop_number=stop.number))

    def stop(self) -> None:
        """An earlier stop keeps its reason, unless it is that of a shutdown, which would not last."""
        self.driver.order(self._chronicle.standing(self.driver.navigator).stop or Stop())

    def resume(self) -> None:
        self.driver.resume()
        if self._latched_stop > self._released_stop:
            self._released_stop = self._latched_stop
            self.send(Release(stop_number=self._released_stop))

    def submit(self, request: GoalRequest) -> Goal:
        """A request repeated after a restart gets its old answer: its coordinates belong to the old map."""
        goal_id, ledger = request.id or secrets.token_hex(6), self._chronicle.ledger
        if not ledger.is_repeat(goal_id, request):
            self.driver.order(Submit(request, goal_id))
            ledger.add(request, self.mission, goal_id)
        return self.goal(goal_id)

    def goal(self, goal_id: str) -> Goal:
        goal = self._chronicle.ledger.goal(goal_id)
        return goal if goal and goal.finished else self.mission.goal(goal_id)

    def goals(self) -> list[Goal]:
        return [self.goal(goal.id) for goal in self._chronicle.ledger.goals()]

    def forget(self) -> None:
        self._log("forgotten, with its goals")
        self.driver.close()
        self._chronicle.erase()

    def shut_down(self) -> None:
        self.driver.order(self.mission.stop or Stop(Reason.SHUTDOWN))
        self.send(Goodbye())
        self._peer_at_shutdown, self.peer = self.peer, None
        self.driver.close()

    def _tell_holds(self, holds: Holds) -> None:
        """Also after the goodbye, since HTTP takes orders for a moment longer."""
        if peer := self.peer or self._peer_at_shutdown:
            self._stream.send(peer, Held(holds=holds))

    def _log(self, news: str) -> None:
        logger.info("%s: %s", self.name, news, extra={"robot": self.name})
