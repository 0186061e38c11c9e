"""The HTTP API as data, with no input or output: all that the sync and async clients share."""

import ipaddress
import secrets
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypedDict, TypeVar
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError

from pilotage_client.errors import GoalError, ServiceError
from pilotage_protocol.addresses import DEFAULT_URL
from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.messages import Name
from pilotage_protocol.schemas import Goal, GoalRequest, PairingAnswer, PairingRequest, Problem, RobotStatus

POLL_S = 0.1
TIMEOUT_S = 10.0

Answer = TypeVar("Answer")
_NAME: TypeAdapter[str] = TypeAdapter(Name)


class GoalOptions(TypedDict, total=False):
    """As in `GoalRequest`."""

    tolerance_m: float
    timeout_s: float
    frame: Literal["map", "robot"]
    map_id: str
    id: str
    queue: bool
    dwell_s: float


@dataclass(frozen=True)
class Call(Generic[Answer]):
    method: str
    path: str
    parse: Callable[[bytes], Answer]
    body: dict[str, Any] | None = None

    def read(self, response: httpx.Response) -> Answer:
        if response.is_success:
            with suppress(ValidationError):
                return self.parse(response.content)
        raise refusal(response)


def refusal(response: httpx.Response) -> ServiceError:
    code = response.status_code
    try:
        problem = _PROBLEM(response.content)
    except ValidationError:
        return ServiceError(f"unexpected answer ({code} {response.reason_phrase}) from {response.url}", code)
    return ServiceError(f"{problem.detail} ({problem.reason})", code, problem.reason)


def _parser(kind: type[Answer]) -> Callable[[bytes], Answer]:
    adapter = TypeAdapter(kind)
    return lambda data: adapter.validate_json(data, extra="ignore")  # a newer service may say more


_PROBLEM, _STATUS, _GOAL = _parser(Problem), _parser(RobotStatus), _parser(Goal)
_STATUSES, _GOALS = _parser(list[RobotStatus]), _parser(list[Goal])

LIST_ROBOTS = Call("GET", "/v1/robots", _STATUSES)
STOP_ALL = Call("POST", "/v1/stop", _STATUSES)


def pair(request: PairingRequest) -> Call[PairingAnswer]:
    return Call("POST", "/v1/pairings", _parser(PairingAnswer), request.model_dump())


def revoke(name: str) -> Call[None]:
    return Call("DELETE", f"/v1/pairings/{_segment(name)}", lambda answer: None)


class RobotCalls:
    def __init__(self, name: str) -> None:
        self._path = f"/v1/robots/{_segment(name)}"
        self.status = Call("GET", self._path, _STATUS)
        self.goals = Call("GET", f"{self._path}/goals", _GOALS)
        self.map_png = Call("GET", f"{self._path}/map.png", bytes)
        self.pause = Call("POST", f"{self._path}/pause", _STATUS)
        self.continue_ = Call("POST", f"{self._path}/continue", _STATUS)
        self.stop = Call("POST", f"{self._path}/stop", _STATUS)
        self.resume = Call("POST", f"{self._path}/resume", _STATUS)
        self.telemetry_path = f"{self._path}/telemetry"

    def set_controller(self, name: str) -> Call[RobotStatus]:
        return Call("PUT", f"{self._path}/controller", _STATUS, {"name": name})

    def cap_speed(self, max_mps: float | None) -> Call[RobotStatus]:
        return Call("PUT", f"{self._path}/speed-cap", _STATUS, {"max_mps": max_mps})

    def go_to(self, x: float, y: float, yaw: float | None, options: GoalOptions) -> tuple[str, Call[Goal]]:
        """The id is chosen here, so that the goal can be cancelled even if the answer never comes."""
        goal_id = options.get("id") or secrets.token_hex(6)
        try:
            request = GoalRequest.model_validate({"x": x, "y": y, "yaw": yaw, **options, "id": goal_id})
        except ValidationError as error:
            raise PilotageError(f"invalid goal: {describe_invalid(error.errors())}") from None
        return goal_id, Call("POST", f"{self._path}/goals", _GOAL, request.model_dump(exclude_unset=True))

    def goal(self, method: Literal["GET", "DELETE"], goal_id: str) -> Call[Goal]:
        return Call(method, f"{self._path}/goals/{_segment(goal_id)}", _GOAL)


def has_succeeded(goal: Goal) -> bool:
    """False while it is under way. Raises if it ended in any other way."""
    if goal.finished and goal.state != "succeeded":
        raise GoalError(goal)
    return goal.finished


def may_leave_goal_running(error: BaseException) -> bool:
    """True but for the service's own word that the goal has ended or was refused."""
    refused = isinstance(error, ServiceError) and error.reason is not None
    return not (refused or isinstance(error, GoalError))


def connection_settings(url: str, token: str | None) -> dict[str, Any]:
    """Arguments for either httpx client."""
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or base.userinfo or (base.port or 0) > 65535:
        raise PilotageError(f"the service's URL must look like {DEFAULT_URL}")
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise PilotageError("the token must be one line of ASCII")
    return {
        "base_url": base,
        "headers": {"Authorization": f"Bearer {token}"} if token else {},
        "timeout": TIMEOUT_S,
        "trust_env": not _is_this_machine(base.host),
        "verify": tls_context(base) or True,
        "limits": httpx.Limits(keepalive_expiry=2),  # well before the service closes an idle connection
    }


def tls_context(url: httpx.URL) -> ssl.SSLContext | None:
    """Trusts the authority in SSL_CERT_FILE, also on this machine, where proxy settings are ignored."""
    return httpx.create_ssl_context() if url.scheme == "https" else None


@contextmanager
def reaching(url: httpx.URL) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        cause = str(error) or type(error).__name__
        raise ServiceError(f"no answer from {url} ({cause}); is `pilotage serve` running there?") from error


def _segment(name: str) -> str:
    """Quoting is not enough: servers decode %2F, and clients resolve `..`, before choosing the route."""
    try:
        return quote(_NAME.validate_python(name), safe="")
    except ValidationError:
        raise PilotageError(
            f"{name!r:.80} is not a name: up to 64 letters, digits, '_', '.' or '-'"
        ) from None


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
