"""Long runs of the real service. `make soak` shows what they print."""

import itertools
import math
import random
import statistics
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from pilotage.formats.scene import Walker
from pilotage.sim.flaws import Flaws
from pilotage.sim.houses import generate_house
from pilotage.sim.robot import Pose, SimulatedRobot
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import SILENCE_S, Heartbeat
from pilotage_protocol.plan import PLAN_LIFETIME_S, Plan
from tests.support.rig import START, Rig, frozen
from tests.support.robots import ROOM, Peer
from tests.support.services import ServiceProcess

pytestmark = pytest.mark.soak

LINKS = [{}, {"delay_s": 0.04, "jitter_s": 0.025}, {"bits_per_s": 5e6}, {"bits_per_s": 2e7, "delay_s": 0.08}]
FLAWS = [
    {"pitch_error_rad": math.radians(3)},
    {"exposure_swing": 0.3},
    {"hole_share": 0.1},
    {"flying_pixels": True},
    {"phantom_share": 0.1},
]


class Episode:
    """An operator sends the robot through a house, and sends it again whenever a fault has ended its goal."""

    def __init__(self, seed, data, stack):
        self.dice, self.data, self.stack = random.Random(seed), data, stack
        house = generate_house(100 + seed)
        self.task = house.tasks[0]
        x, y = self.task.goal
        walkers = (Walker(route=((x, y), self.task.start[:2]), speed_mps=0.5, loop=True),)
        house = house.model_copy(update={"walkers": walkers * (seed % 5 == 0)})
        flaws = Flaws(**dict(item for flaw in self.dice.sample(FLAWS, 2) for item in flaw.items()))
        truth = SimulatedRobot(house, self.task.start, seed=seed, flaws=flaws)
        service = stack.enter_context(ServiceProcess("--data", data))
        self.rig = stack.enter_context(Rig(service, "rover", truth, **self.dice.choice(LINKS)))
        self.faults, self.ends = Counter(), []

    def run(self):
        rig, faults = (
            self.rig,
            self.dice.choices([self.hold, self.cut, self.freeze, self.step, self.kill], k=4),
        )
        while not self.ends or self.ends[-1] in ("disconnected", "shutdown"):
            goal = self.send_off()
            while faults and not rig.service.get(f"rover/goals/{goal['id']}")["finished_at"]:
                time.sleep(self.dice.uniform(1, 3))
                fault, began_s = faults.pop(), time.monotonic()
                self.faults[fault.__name__] += 1
                if fault() > SILENCE_S:
                    rig.service.wait_for_status("rover", connected=True)
                    time.sleep(1)
                    assert not rig.moved_since(began_s + PLAN_LIFETIME_S)
            state, reason = rig.end_of(goal)
            assert reason
            self.ends.append(reason)
        return state

    def send_off(self):
        """From where the robot truly stands, since a service that was killed has a new map."""
        self.rig.service.wait_for_status("rover", connected=True, reason="no_goal")
        x, y, yaw = self.rig.robot.pose
        ahead = Pose(yaw=-yaw).moved(self.task.goal[0] - x, self.task.goal[1] - y, 0)
        return self.rig.service.post("rover/goals", x=ahead.x, y=ahead.y, frame="robot", timeout_s=100)

    def hold(self):
        return self._outage(self.rig.relay.held(*self.dice.choice([(), ["up"], ["down"]])))

    def cut(self):
        return self._outage(self.rig.relay.cut())

    def freeze(self):
        return self._outage(frozen(self.rig.service.process))

    def step(self):
        self.rig.clock_error_s += self.dice.choice([60, 3600] if self.rig.clock_error_s < 60 else [-60])
        return 0

    def kill(self):
        old = self.rig.service
        old.process.kill()
        old.process.wait()
        self.rig.service = self.stack.enter_context(ServiceProcess("--data", self.data, stream=old.stream))
        return math.inf

    def _outage(self, outage):
        with outage:
            time.sleep(duration_s := self.dice.choice([0.3, 0.8, 1.2, 3, 5]))
        return duration_s


@pytest.mark.parametrize("seed", range(10))
def test_a_live_episode_with_mixed_faults(seed, tmp_path):
    with ExitStack() as stack:
        episode = Episode(seed, tmp_path, stack)
        state, rig = episode.run(), episode.rig
        error_m = math.dist(rig.robot.pose[:2], episode.task.goal)
        assert all(goal["finished_at"] and goal["reason"] for goal in rig.service.get("rover/goals"))
    held_s = max(
        after.at_s - given.frame_s for given, after in itertools.pairwise(rig.log) if any(given.command)
    )
    print(f"{seed}: {dict(episode.faults)} {episode.ends}, {error_m:.2f} m off, obeyed until {held_s:.3f} s")
    assert rig.robot.contacts == 0
    assert state != "succeeded" or error_m <= 0.15
    assert held_s <= PLAN_LIFETIME_S


def test_memory_is_flat_over_an_hour_parked_with_1000_goals_and_a_viewer_that_never_reads(tmp_path):
    """The hour passes on the robot's clock, at five frames a second."""
    robot = SimulatedRobot(ROOM, (0, 0, 0))
    views = [
        (encode_depth(depth), encode_colour(colour)) for depth, colour in (robot.observe() for _ in range(97))
    ]
    with ServiceProcess("--data", tmp_path) as service, Peer(service, "parked") as peer:
        peer.hello()
        sizes_kb, url = [], f"ws{service.url[4:]}/v1/robots/parked/telemetry"
        with connect(url, proxy=None, max_queue=1, ping_interval=None, close_timeout=0):
            for index in range(18_001):
                header = peer.header(stamp_ns=(index + 1) * 2 * 10**8)
                peer.send(header, *views[index % len(views)])
                peer.expect(Plan, where=lambda plan, sent=header: plan.frame_stamp_ns == sent.stamp_ns)
                if index % 18 == 17:
                    peer.send(Heartbeat())
                    service.post("parked/goals", x=0, y=0)
                if index % 1800 == 0:
                    sizes_kb.append(
                        int(subprocess.check_output(f"ps -o rss= -p {service.process.pid}".split()))
                    )
        assert Counter(goal["state"] for goal in service.get("parked/goals"))["succeeded"] > 900
    print("resident kB, every six minutes:", sizes_kb)
    assert max(sizes_kb[1:]) < 1.05 * sizes_kb[1]


@pytest.mark.parametrize("outage", ["cut", "held"])
def test_the_stopping_distance_with_the_link_lost_at_full_speed(service, name, outage):
    """The simulated base has no inertia, so the distance for braking is added from its stated limit."""
    distances_m, times_s = [], []
    for seed in range(5):
        with Rig(service, f"{name}-{seed}", SimulatedRobot(ROOM, START, seed=seed), frame_rate_hz=30) as rig:
            body = rig.robot.body
            rig.set_off(speed_mps=0.98 * body.max_speed_mps)
            before_m = rig.robot.travelled_m  # as of the latest frame, so never too late
            with getattr(rig.relay, outage)():
                lost_s = time.monotonic()
                time.sleep(1)
                distances_m.append(rig.robot.travelled_m - before_m)
                times_s.append(
                    next(g.at_s for g in rig.log if g.at_s > lost_s and not any(g.command)) - lost_s
                )
    braking_m = body.max_speed_mps**2 / (2 * body.max_accel_mps2)
    print(f"zeros after {min(times_s):.3f} to {max(times_s):.3f} s and {min(distances_m):.3f} to", end=" ")
    print(f"{max(distances_m):.3f} m; braking adds {braking_m:.2f} m")
    assert max(times_s) <= PLAN_LIFETIME_S
    assert statistics.median(distances_m) <= PLAN_LIFETIME_S * body.max_speed_mps
