"""How many robots one service can drive at 30 Hz and 320x240, and how it behaves with more.

A drive through a house is recorded in lockstep. Each robot then plays its frames, already encoded, and sets
its goals, so the service does all the work of driving and the robots take little of the machine.
"""

import argparse
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
from live_service import LiveService

from pilotage.cli.console import add_json_option, show
from pilotage.core.journal import Entry, Ordered, Setup
from pilotage.core.orders import Submit
from pilotage.frame import Frame
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.houses import generate_house
from pilotage.sim.robot import SimulatedRobot
from pilotage_client import Client, ServiceError
from pilotage_client.channel import Channel
from pilotage_client.flow import Flow
from pilotage_client.pace import Pace
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import Ack, FrameHeader, Hello
from pilotage_protocol.plan import Plan
from pilotage_protocol.wire import decode_from_service, encode

RATE_HZ = 30
KEPT_SHARE = 0.95
"""A robot keeps its rate if this share of its frames is answered."""


class Drive(NamedTuple):
    setup: Setup
    frames: list[tuple[FrameHeader, bytes, bytes]]
    goals: dict[int, tuple[float, float]]
    """By the index of the frame before which each was set."""


def record(seed: int, duration_s: float) -> Drive:
    frames: list[tuple[FrameHeader, bytes, bytes]] = []
    goals: dict[int, tuple[float, float]] = {}

    def note(entry: Entry) -> None:
        if isinstance(entry, Frame):
            frames.append((entry.header, encode_depth(entry.depth), encode_colour(entry.colour)))
        elif isinstance(entry, Ordered) and isinstance(entry.order, Submit):
            goals[len(frames)] = entry.order.request.x, entry.order.request.y

    house = generate_house(seed)
    robot = SimulatedRobot(house, house.tasks[0].start, seed=seed)
    simulation = Simulation(robot, frame_rate_hz=RATE_HZ, journal=note)
    for task in itertools.cycle(house.tasks):
        if (left_s := duration_s - len(frames) / RATE_HZ) < 0.1:
            break
        simulation.go_to(*task.goal, timeout_s=left_s)
    return Drive(simulation.navigator.setup, frames, goals)


def play(drive: Drive, service: LiveService, name: str, begin_ns: int) -> list[float]:
    """The age of each frame that was answered, when its plan arrived."""
    setup, flow, pace, ages_s = drive.setup, Flow(), Pace(drive.setup.camera), {}
    shift_ns = begin_ns - drive.frames[0][0].stamp_ns

    def listen(until_ns: int) -> None:
        left_ns = 1
        while left_ns > 0:
            left_ns = max(until_ns - time.monotonic_ns(), 0)
            for message in map(decode_from_service, channel.receive(left_ns * 1e-9)):
                if isinstance(message, Ack) and (sent_ns := flow.acknowledge(message.sequence)):
                    pace.note_frame(sent_ns, time.monotonic_ns())
                elif isinstance(message, Plan) and flow.admit(message, time.monotonic_ns()):
                    ages_s.setdefault(message.frame_stamp_ns, flow.latency_s)

    with closing(Channel(service.stream)) as channel, Client(service.url) as client:
        hello = Hello(name=name, run_id="played", body=setup.body, camera=setup.camera, start=setup.start)
        while not channel.send([encode(hello)]):
            time.sleep(0.01)
        for index, (header, *images) in enumerate(drive.frames):
            listen(stamp_ns := header.stamp_ns + shift_ns)
            now_ns = time.monotonic_ns()
            if now_ns - stamp_ns < 10**9 // RATE_HZ and pace.has_room(flow.in_flight_ns, now_ns):
                applied = tuple((at_ns + shift_ns, command) for at_ns, command in header.applied)
                header = header.model_copy(update={"stamp_ns": stamp_ns, "applied": applied})
                if channel.send([encode(header), *images]):
                    flow.sent(header, now_ns)
            if index in drive.goals:
                with suppress(ServiceError):
                    client.robot(name).go_to(*drive.goals[index])
        listen(time.monotonic_ns() + 10**8)
    return list(ages_s.values())


def measure(drive: Drive, count: int) -> dict[str, float]:
    with LiveService() as service, ThreadPoolExecutor(count) as pool:
        begin_ns, apart_ns = time.monotonic_ns() + 10**9, 10**9 // RATE_HZ // count
        runs = [pool.submit(play, drive, service, f"r{n}", begin_ns + n * apart_ns) for n in range(count)]
        waits_s, working = [], []
        time.sleep(1.5)
        while not any(run.done() for run in runs):
            asked_s = time.perf_counter()
            statuses = service.client.robots()
            waits_s.append(time.perf_counter() - asked_s)
            working += [status.goal is not None for status in statuses]
            time.sleep(0.1)
        ages_s = [run.result() for run in runs]
    thirds = [np.array_split(ages, 3) for ages in ages_s]
    return {
        "slowest_hz": min(map(len, ages_s)) / len(drive.frames) * RATE_HZ,
        "early_age_p50_ms": 1e3 * np.median(np.concatenate([third[0] for third in thirds])),
        "late_age_p50_ms": 1e3 * np.median(np.concatenate([third[2] for third in thirds])),
        "age_p99_ms": 1e3 * np.percentile(np.concatenate(ages_s), 99),
        "status_p50_ms": 1e3 * np.median(waits_s),
        "status_p99_ms": 1e3 * np.percentile(waits_s, 99),
        "share_with_goal": np.mean(working),
        "service_cpu_s": service.cpu_s,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--robots", type=int, nargs="+", default=[1, 4, 5, 6, 8, 12, 16], help="counts to try"
    )
    parser.add_argument("--seconds", type=float, default=20, help="for each count")
    parser.add_argument("--seed", type=int, default=1, help="for the house and the noise")
    add_json_option(parser)
    options = parser.parse_args()
    drive = record(options.seed, options.seconds)
    figures = {count: measure(drive, count) for count in sorted(options.robots)}
    result = {
        f"{count}_robots_{name}": float(value) for count in figures for name, value in figures[count].items()
    }
    short = (count for count in figures if figures[count]["slowest_hz"] < KEPT_SHARE * RATE_HZ)
    show(result | {"saturates_at": next(short, None)}, options.json)


if __name__ == "__main__":
    main()
