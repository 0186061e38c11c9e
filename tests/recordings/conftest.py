import functools
from dataclasses import replace

import pytest

from pilotage.core.orders import Continue, Pause
from pilotage.lockstep.recorder import recording
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.robot import SimulatedRobot
from tests.support.robots import ROOM


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """A simulation whose frames had reference poses, with its recording as `path`."""
    path = tmp_path_factory.mktemp("drive") / "drive.mcap"
    with recording(path) as journal:
        robot = SimulatedRobot(ROOM, (-1.0, 0.5, -0.2))
        simulation = Simulation(robot, journal=functools.partial(journal, "rover"))

        def with_reference(frame):
            header = frame.header.model_copy(update={"reference_pose": tuple(robot.pose)})
            return replace(frame, header=header)

        simulation.tamper = with_reference
        simulation.submit(2.5, -0.5)
        simulation.run(2.5)
        simulation.order(Pause())
        simulation.run(0.2)
        simulation.order(Continue())
        simulation.run(0.85)
    simulation.path = path
    return simulation
