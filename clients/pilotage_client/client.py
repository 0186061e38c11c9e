"""The HTTP API, for programs that block."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self, Unpack

import httpx

from pilotage_client import calls
from pilotage_client.calls import Answer, Call, GoalOptions
from pilotage_client.errors import ServiceError
from pilotage_protocol.addresses import DEFAULT_URL
from pilotage_protocol.schemas import Goal, PairingAnswer, PairingRequest, RobotStatus
from pilotage_protocol.telemetry import DEFAULT_RATE_HZ, DEFAULT_TOPICS, Message, Topic


class Client:
    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        self._http = httpx.Client(**calls.connection_settings(url, token))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def robot(self, name: str) -> "RemoteRobot":
        return RemoteRobot(self, name)

    def robots(self) -> list[RobotStatus]:
        return self._ask(calls.LIST_ROBOTS)

    def stop_all(self) -> list[RobotStatus]:
        return self._ask(calls.STOP_ALL)

    def pair(self, request: PairingRequest) -> PairingAnswer:
        return self._ask(calls.pair(request))

    def revoke(self, name: str) -> None:
        self._ask(calls.revoke(name))

    def telemetry(
        self, name: str, rate_hz: float = DEFAULT_RATE_HZ, topics: Sequence[Topic] = DEFAULT_TOPICS
    ) -> Generator[Message, None, None]:
        """A robot's messages, until a `ServiceError` ends the link. A slow reader misses no event."""
        from pilotage_client.streams import Telemetry  # A shell's stop should not wait for its imports.

        return Telemetry(self._http, calls.RobotCalls(name).telemetry_path, rate_hz, topics).messages()

    def _ask(self, call: Call[Answer]) -> Answer:
        with calls.reaching(self._http.base_url):
            return call.read(self._http.request(call.method, call.path, json=call.body))


class RemoteRobot:
    def __init__(self, client: Client, name: str) -> None:
        self._ask = client._ask
        self._calls = calls.RobotCalls(name)

    def go_to(
        self, x: float, y: float, yaw: float | None = None, **options: Unpack[GoalOptions]
    ) -> "RemoteGoal":
        """Returns once the service has accepted the goal."""
        goal_id, call = self._calls.go_to(x, y, yaw, options)
        goal = self.goal(goal_id)
        with goal._cancelled_if_interrupted():
            self._ask(call)
        return goal

    def goal(self, goal_id: str) -> "RemoteGoal":
        return RemoteGoal(self, goal_id)

    def goals(self) -> list[Goal]:
        return self._ask(self._calls.goals)

    def status(self) -> RobotStatus:
        return self._ask(self._calls.status)

    def map_png(self) -> bytes:
        return self._ask(self._calls.map_png)

    def pause(self) -> RobotStatus:
        """Halts, and keeps the goal."""
        return self._ask(self._calls.pause)

    def continue_(self) -> RobotStatus:
        """Drives on after a pause. It does not release a stop."""
        return self._ask(self._calls.continue_)

    def stop(self) -> RobotStatus:
        """Latches, and cancels every goal."""
        return self._ask(self._calls.stop)

    def resume(self) -> RobotStatus:
        """Releases a stop. Nothing moves until a new goal."""
        return self._ask(self._calls.resume)

    def set_controller(self, name: str) -> RobotStatus:
        return self._ask(self._calls.set_controller(name))

    def cap_speed(self, max_mps: float | None) -> RobotStatus:
        """None lifts the cap."""
        return self._ask(self._calls.cap_speed(max_mps))


class RemoteGoal:
    def __init__(self, robot: RemoteRobot, goal_id: str) -> None:
        self.id = goal_id
        self._ask = robot._ask
        self._get = robot._calls.goal("GET", goal_id)
        self._delete = robot._calls.goal("DELETE", goal_id)

    def status(self) -> Goal:
        return self._ask(self._get)

    def cancel(self) -> Goal:
        return self._ask(self._delete)

    def wait(self) -> Goal:
        """Returns on success, raises `GoalError` on any other end, and cancels the goal if interrupted."""
        with self._cancelled_if_interrupted():
            while not calls.has_succeeded(goal := self.status()):
                time.sleep(calls.POLL_S)
        return goal

    @contextmanager
    def _cancelled_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if calls.may_leave_goal_running(error):
                with suppress(ServiceError):
                    self.cancel()
            raise
