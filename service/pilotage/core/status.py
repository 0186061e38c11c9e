"""A navigator's state, as people and programs are told it."""

import math

import numpy as np

from pilotage.core.navigator import Navigator
from pilotage.mapping.depth_scale import describe_floor_ratio
from pilotage_protocol.plan import PLAN_LIFETIME_S
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Latency, Pose, RobotState, RobotStatus


def state_of(navigator: Navigator, now_s: float) -> tuple[RobotState, Reason | None]:
    mission, board = navigator.mission, navigator.board
    if mission.stop:
        return "stopped", mission.stop.reason
    if not mission.connected:
        return "disconnected", Reason.DISCONNECTED
    if board.steering and board.decision:
        return "driving" if board.decision.plan.moves else "waiting", board.decision.reason or Reason.MANUAL
    if mission.paused:
        return "paused", Reason.PAUSED
    state: RobotState = "waiting" if mission.target else "idle"
    if board.belief is None or now_s - board.belief.frame.received_s > PLAN_LIFETIME_S:
        return state, Reason.NO_FRAMES
    if board.map and board.map.floor_ratio is not None:
        return state, Reason.DEPTH_SCALE
    if mission.target is None:
        return state, Reason.NO_FLOOR if board.map and not board.map.layers.floor_seen else Reason.NO_GOAL
    if board.decision and board.decision.plan.moves:
        return "driving", board.decision.reason
    return state, (board.decision and board.decision.reason) or Reason.PLANNING


def status_of(
    navigator: Navigator,
    now_s: float,
    *,
    name: str,
    rates_hz: dict[str, float],
    latency_ms: Latency | None,
    dropped_frames: int,
) -> RobotStatus:
    """The keyword arguments are what only the driver knows."""
    mission, belief, pose = navigator.mission, navigator.board.belief, navigator.board.pose
    chart = navigator.board.map
    state, reason = state_of(navigator, now_s)
    spread = floor_detail = None
    if chart and chart.floor_ratio is not None:
        floor_detail = describe_floor_ratio(chart.floor_ratio, navigator.setup.camera)
    if belief:
        turn = navigator.board.map_from_local.matrix()[:3, :3]
        spread = [math.sqrt(variance) for variance in np.diag(turn @ belief.pose_covariance @ turn.T)]
    return RobotStatus(
        name=name,
        connected=mission.connected,
        state=state,
        reason=reason,
        detail=mission.stop.detail if mission.stop else floor_detail,
        tracking=belief.tracking if belief else "lost",
        pose=Pose(x=pose.x, y=pose.y, yaw=pose.yaw) if pose else None,
        pose_std=Pose(x=spread[0], y=spread[1], yaw=spread[2]) if spread else None,
        pose_age_s=now_s - belief.frame.received_s if belief else None,
        map_id=navigator.setup.map_id,
        localised=belief is not None and belief.tracking != "lost",
        goal=mission.current,
        controller=navigator.controller_name,
        speed_cap_mps=navigator.board.speed_cap_mps,
        drift_m=chart.drift_m if chart else None,
        mount_error=belief.mount_error if belief else None,
        rates_hz=rates_hz,
        latency_ms=latency_ms,
        dropped_frames=dropped_frames,
    )
