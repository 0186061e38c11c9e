"""Which robots may join a secure service. A robot's secret key is made by the caller, and never sent."""

from fastapi import APIRouter, Request

from pilotage.api.inputs import TheFleet, body_schema, read_body
from pilotage.core.orders import RefusedError
from pilotage.runtime.fleet import Fleet
from pilotage.runtime.keys import Keyring
from pilotage.runtime.stream import public_key_of
from pilotage_protocol.messages import Name
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import PairingAnswer, PairingRequest, Problem

MAX_PAIRINGS = 10_000

router = APIRouter(
    prefix="/v1/pairings", tags=["pairings"], responses={"4XX": {"model": Problem, "description": "Refused"}}
)


@router.get("")
async def list_pairings(fleet: TheFleet) -> list[Name]:
    return sorted(_keyring(fleet).robot_keys())


@router.post("", status_code=201, openapi_extra=body_schema(PairingRequest))
async def pair(request: Request, fleet: TheFleet) -> PairingAnswer:
    """Binds the key to the name. The name's earlier key is revoked, unless a robot is connected with it."""
    wish, keyring = await read_body(request, PairingRequest), _keyring(fleet)
    if wish.name in fleet.robots and fleet.robots[wish.name].peer:
        raise RefusedError(Reason.NAME_IN_USE, f"{wish.name} is connected; revoke its key first")
    if keyring.name_of(wish.public_key) not in (None, wish.name):
        raise RefusedError(Reason.NAME_IN_USE, "that key is bound to another name")
    if len(keyring.robot_keys()) >= MAX_PAIRINGS:
        raise RefusedError(Reason.INVALID_REQUEST, f"{MAX_PAIRINGS} robots are paired already")
    keyring.bind(wish.name, wish.public_key)
    return PairingAnswer(address=fleet.stream.address, service_key=public_key_of(keyring))


@router.delete("/{name}", status_code=204)
async def revoke(name: str, fleet: TheFleet) -> None:
    """A robot that is connected with the key halts at once."""
    keyring = _keyring(fleet)
    if name not in keyring.robot_keys():
        raise RefusedError(Reason.NOT_FOUND, f"no robot named {name[:64]!r} is paired")
    keyring.bind(name, None)
    if robot := fleet.robots.get(name):
        robot.disconnect("its key was revoked")


def _keyring(fleet: Fleet) -> Keyring:
    if fleet.stream.keyring is None:
        detail = (
            "the service listens only on loopback, where robots need no pairing; "
            "for robots elsewhere, start it with --stream tcp://0.0.0.0:5555"
        )
        raise RefusedError(Reason.NOT_FOUND, detail)
    return fleet.stream.keyring
