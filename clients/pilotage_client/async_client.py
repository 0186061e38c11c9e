"""The HTTP API, for asyncio programs. Each method does what its namesake in `client` does."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Self, Unpack

import httpx

from pilotage_client import calls
from pilotage_client.calls import Answer, Call, GoalOptions
from pilotage_client.errors import ServiceError
from pilotage_client.streams import Telemetry
from pilotage_protocol.addresses import DEFAULT_URL
from pilotage_protocol.schemas import Goal, PairingAnswer, PairingRequest, RobotStatus
from pilotage_protocol.telemetry import DEFAULT_RATE_HZ, DEFAULT_TOPICS, Message, Topic


class AsyncClient:
    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        self._http = httpx.AsyncClient(**calls.connection_settings(url, token))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    def robot(self, name: str) -> "AsyncRemoteRobot":
        return AsyncRemoteRobot(self, name)

    async def robots(self) -> list[RobotStatus]:
        return await self._ask(calls.LIST_ROBOTS)

    async def stop_all(self) -> list[RobotStatus]:
        return await self._ask(calls.STOP_ALL)

    async def pair(self, request: PairingRequest) -> PairingAnswer:
        return await self._ask(calls.pair(request))

    async def revoke(self, name: str) -> None:
        await self._ask(calls.revoke(name))

    def telemetry(
        self, name: str, rate_hz: float = DEFAULT_RATE_HZ, topics: Sequence[Topic] = DEFAULT_TOPICS
    ) -> AsyncGenerator[Message, None]:
        return Telemetry(self._http, calls.RobotCalls(name).telemetry_path, rate_hz, topics).messages_async()

    async def _ask(self, call: Call[Answer]) -> Answer:
        with calls.reaching(self._http.base_url):
            return call.read(await self._http.request(call.method, call.path, json=call.body))


class AsyncRemoteRobot:
    def __init__(self, client: AsyncClient, name: str) -> None:
        self._ask = client._ask
        self._calls = calls.RobotCalls(name)

    async def go_to(
        self, x: float, y: float, yaw: float | None = None, **options: Unpack[GoalOptions]
    ) -> "AsyncRemoteGoal":
        goal_id, call = self._calls.go_to(x, y, yaw, options)
        goal = self.goal(goal_id)
        async with goal._cancelled_if_interrupted():
            await self._ask(call)
        return goal

    def goal(self, goal_id: str) -> "AsyncRemoteGoal":
        return AsyncRemoteGoal(self, goal_id)

    async def goals(self) -> list[Goal]:
        return await self._ask(self._calls.goals)

    async def status(self) -> RobotStatus:
        return await self._ask(self._calls.status)

    async def map_png(self) -> bytes:
        return await self._ask(self._calls.map_png)

    async def pause(self) -> RobotStatus:
        return await self._ask(self._calls.pause)

    async def continue_(self) -> RobotStatus:
        return await self._ask(self._calls.continue_)

    async def stop(self) -> RobotStatus:
        return await self._ask(self._calls.stop)

    async def resume(self) -> RobotStatus:
        return await self._ask(self._calls.resume)

    async def set_controller(self, name: str) -> RobotStatus:
        return await self._ask(self._calls.set_controller(name))

    async def cap_speed(self, max_mps: float | None) -> RobotStatus:
        return await self._ask(self._calls.cap_speed(max_mps))


class AsyncRemoteGoal:
    def __init__(self, robot: AsyncRemoteRobot, goal_id: str) -> None:
        self.id = goal_id
        self._ask = robot._ask
        self._get = robot._calls.goal("GET", goal_id)
        self._delete = robot._calls.goal("DELETE", goal_id)

    async def status(self) -> Goal:
        return await self._ask(self._get)

    async def cancel(self) -> Goal:
        return await self._ask(self._delete)

    async def wait(self) -> Goal:
        async with self._cancelled_if_interrupted():
            while not calls.has_succeeded(goal := await self.status()):  # noqa: ASYNC110 (the goal is remote)
                await asyncio.sleep(calls.POLL_S)
        return goal

    @asynccontextmanager
    async def _cancelled_if_interrupted(self) -> AsyncIterator[None]:
        try:
            yield
        except BaseException as error:
            if calls.may_leave_goal_running(error):
                with suppress(ServiceError):
                    await self.cancel()
            raise
