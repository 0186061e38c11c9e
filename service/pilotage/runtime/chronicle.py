"""Notices each change of a robot's state and goals, for the log, the events, the store and the robot."""

from collections.abc import Callable

from pilotage.core.navigator import Navigator
from pilotage.core.orders import CapSpeed, Order, Pause, Stop
from pilotage.core.status import state_of
from pilotage.runtime.events import EventLog
from pilotage.runtime.ledger import Ledger
from pilotage.runtime.logs import logger, printable
from pilotage.runtime.store import Store
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.messages import Holds
from pilotage_protocol.model import Model
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import RobotChange


class Standing(Model):
    """Who a robot is, and what holds it back: no restart of either side may lift that."""

    name: str
    body: Body
    camera: Camera
    stop: Stop | None
    paused: bool
    speed_cap_mps: float | None

    @property
    def holds(self) -> Holds:
        stop = {"stop": self.stop.reason.value, "detail": self.stop.detail} if self.stop else {}
        return Holds.model_validate({**stop, "paused": self.paused, "speed_cap_mps": self.speed_cap_mps})


def orders_to_restore(holds: Holds) -> list[Order]:
    stop = Stop(Reason(holds.stop), holds.detail) if holds.stop else None
    return [order for order in (CapSpeed(holds.speed_cap_mps), holds.paused and Pause(), stop) if order]


class Chronicle:
    def __init__(
        self, name: str, store: Store, events: EventLog, tell_robot: Callable[[Holds], None]
    ) -> None:
        self.ledger = Ledger(name, store, events)
        self._name, self._store, self._events, self._tell_robot = name, store, events, tell_robot
        self._told: tuple[object, ...] = ()
        self._stored: tuple[object, ...] = ()

    def standing(self, navigator: Navigator) -> Standing:
        stop = navigator.mission.stop
        return Standing(
            name=self._name,
            body=navigator.setup.body,
            camera=navigator.setup.camera,
            stop=None if stop and stop.reason is Reason.SHUTDOWN else stop,
            paused=navigator.mission.paused,
            speed_cap_mps=navigator.board.speed_cap_mps,
        )

    def note_changes(self, navigator: Navigator, now_s: float) -> None:
        mission = navigator.mission
        self.ledger.follow(mission)
        holds = navigator.setup.map_id, mission.stop, mission.paused, navigator.board.speed_cap_mps
        if holds != self._stored:
            self._stored = holds
            standing = self.standing(navigator)
            self._store.put("robots", self._name, "", standing)
            self._tell_robot(standing.holds)
        self._note_state(navigator, now_s)

    def erase(self) -> None:
        self.ledger.erase()
        self._store.put("robots", self._name, "", None)

    def _note_state(self, navigator: Navigator, now_s: float) -> None:
        mission, belief, map_id = navigator.mission, navigator.board.belief, navigator.setup.map_id
        state, reason = state_of(navigator, now_s)
        detail = mission.stop.detail if mission.stop else None
        tracking = belief.tracking if belief else "lost"
        if (news := (state, reason, detail, mission.connected, tracking, map_id)) == self._told:
            return
        if news[:3] != self._told[:3]:
            text = printable(": ".join(filter(None, (state, reason, detail))))
            logger.info(
                "%s: %s", self._name, text, extra={"robot": self._name, "state": state, "reason": reason}
            )
        self._told = news
        change = RobotChange(
            connected=mission.connected,
            state=state,
            reason=reason,
            detail=detail,
            tracking=tracking,
            map_id=map_id,
        )
        self._events.add(self._name, change)
