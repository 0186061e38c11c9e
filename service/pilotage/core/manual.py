"""Driving by hand, under the guard."""

from pilotage.controllers.interface import Trajectory
from pilotage.core.board import Board, Decision
from pilotage.core.journal import Setup
from pilotage.core.situation import guarded, held_up, situation_of
from pilotage_protocol.reasons import Reason

STEERING_LIFETIME_S = 0.4
"""A `Steer` order lapses after this long, so that a lost link lets go."""


def steer(setup: Setup, board: Board) -> Decision:
    assert board.steering and board.belief
    if board.belief.frame.received_s > board.steering.until_s:
        return Decision.halt(board.belief.frame)
    wish = Trajectory.holding(board.steering.command)
    return held_up(board) or guarded(wish, Reason.MANUAL, situation_of(setup, board), board.belief.frame)
