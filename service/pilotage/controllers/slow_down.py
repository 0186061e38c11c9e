"""The obvious alternative to avoiding poor places, for comparison: plain MPC that slows in them."""

import math
from dataclasses import replace

from pilotage.controllers.interface import Situation, Trajectory
from pilotage.controllers.mpc import Mpc
from pilotage.planning.margins import MARGIN_M, creep_mps


class SlowDown(Mpc):
    def plan(self, situation: Situation) -> Trajectory:
        spread_m = math.sqrt(situation.pose_covariance[:2, :2].trace())
        wary_mps = max(
            situation.body.max_speed_mps * MARGIN_M / max(spread_m, MARGIN_M), creep_mps(situation.body)
        )
        return super().plan(replace(situation, speed_limit_mps=min(situation.speed_limit_mps, wary_mps)))
