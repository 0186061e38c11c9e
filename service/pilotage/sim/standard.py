"""The standard robot, and how it errs."""

import math

from pilotage_protocol.hardware import Body, Camera

STANDARD_BODY = Body(drive="differential", radius_m=0.2, height_m=0.45, max_speed_mps=0.6, max_turn_radps=1.5)
STANDARD_CAMERA = Camera(
    width=320,
    height=240,
    fx=192.0,
    fy=192.0,
    cx=159.5,
    cy=119.5,
    height_m=0.4,
    forward_m=0.1,
    pitch_rad=0.17,
)
FRAME_RATE_HZ = 10.0

NOISE_STEP_S = 0.1
TRAVEL_NOISE_M = 0.02
TURN_NOISE_RAD = math.radians(2.86)

ODOMETRY_SCALE = 1.02
ODOMETRY_DRIFT_RAD_PER_M = math.radians(2.0)
ODOMETRY_NOISE_SHARE = 0.1
