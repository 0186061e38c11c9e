import pytest

from pilotage.cli.demo_house import START, TOUR, demo_house
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.reasons import Reason


@pytest.mark.slow
def test_the_tours_second_leg_goes_blind_backs_out_and_goes_round():
    simulation = Simulation(SimulatedRobot(demo_house(), START))
    assert simulation.go_to(*TOUR[0]).state == "succeeded"
    first_leg = len(simulation.samples)
    assert simulation.go_to(*TOUR[1]).state == "succeeded"
    reasons = [sample.reason for sample in simulation.samples]
    assert first_leg < reasons.index(Reason.BACKING_OUT) < reasons.index(Reason.AVOIDING_BLIND_SPOT)
    assert max(sample.truth.x for sample in simulation.samples[first_leg:]) > 9.5
    assert simulation.robot.contacts == 0
