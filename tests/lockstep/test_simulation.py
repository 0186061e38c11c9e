import math

import pytest

from pilotage.core.journal import Began
from pilotage.core.orders import RefusedError, Resume, Stop
from pilotage.formats.scene import Floor, Scene, Shape
from pilotage.frame import Frame
from pilotage.lockstep.replay import replay
from pilotage.lockstep.simulation import Delays, Simulation
from pilotage.motion import commanded_motion
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.errors import PilotageError

HALL = Scene(
    name="hall",
    floor=Floor(bounds=(-1, -2, 5, 2)),
    shapes=(
        Shape(centre=(2, 2, 1), size=(6, 0.1, 2)),
        Shape(centre=(2, -2, 1), size=(6, 0.1, 2)),
        Shape(centre=(5, 0, 1), size=(0.1, 4, 2)),
    ),
)


def driving(seed=0, motion_noise=1.0, **options):
    simulation = Simulation(SimulatedRobot(HALL, (0, 0, 0), seed=seed, motion_noise=motion_noise), **options)
    simulation.submit(3.5, 0.5, id="far")
    simulation.run(20, until=lambda: simulation.robot.travelled_m > 0.8)
    assert simulation.robot.travelled_m > 0.8
    return simulation


def test_a_goal_is_reached_and_each_frame_is_sampled():
    simulation = driving()
    goal = simulation.wait("far")
    assert goal.state == "succeeded" and math.dist(simulation.robot.pose[:2], (3.5, 0.5)) < 0.2
    assert len(simulation.samples) == math.ceil(simulation.clock.now_s * 10)
    assert max(math.dist(sample.truth[:2], sample.estimate[:2]) for sample in simulation.samples) < 0.05


def test_the_seed_decides_the_run():
    assert driving(seed=1).plans == driving(seed=1).plans != driving(seed=2).plans


def test_frames_report_what_the_wheels_did_and_how_late_plans_are():
    simulation = driving(motion_noise=0)
    header = simulation.navigator.board.frame.header
    before, after = simulation.samples[header.sequence - 5].truth, simulation.samples[header.sequence].truth
    motion = commanded_motion(header.applied, header.stamp_ns - 500_000_000, header.stamp_ns)
    assert math.hypot(motion.x, motion.y) == pytest.approx(math.dist(before[:2], after[:2]), abs=1e-4)
    assert motion.yaw == pytest.approx(after.yaw - before.yaw, abs=1e-6)
    delays = Delays()
    assert header.latency_s == pytest.approx(delays.uplink + delays.filter + delays.control + delays.downlink)
    assert header.odometry is None and header.pose is None and header.reference_pose is None


def test_control_reads_the_map_of_the_frame_before():
    journal = []
    driving(journal=journal.append)
    reads = [entry.read for entry in journal if isinstance(entry, Began) and entry.stage == "control"]
    assert {read.belief - read.map for read in reads} == {1}


def test_the_wheels_stop_when_frames_do():
    simulation = driving()
    simulation.tamper = lambda frame: None
    simulation.run(0.5)
    halted = simulation.robot.pose
    assert simulation.wait("far").reason == "no_frames"
    assert simulation.robot.pose == halted


def test_a_stop_reaches_the_wheels_without_waiting_for_a_frame():
    simulation = driving()
    simulation.order(Stop())
    simulation.run(simulation.delays.downlink)
    assert not any(simulation.onboard.command)


def test_a_journal_replays_to_the_same_plans_and_a_gap_is_noticed():
    journal = []
    simulation = driving(journal=journal.append, odometry=True)
    simulation.order(Stop())
    with pytest.raises(RefusedError):
        simulation.submit(1, 1)
    simulation.order(Resume())
    simulation.submit(1, 1)
    simulation.delays = Delays(filter=0.13, map=0.25, route=0.4)
    simulation.run(2)
    assert replay(journal) == simulation.plans
    with pytest.raises(PilotageError, match="gaps"):
        replay(entry for entry in journal if not (isinstance(entry, Frame) and entry.header.sequence == 3))
    with pytest.raises(PilotageError, match="set-up"):
        replay(journal[1:])
