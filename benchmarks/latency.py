"""From a frame's arrival, still encoded, to its command leaving: 640x480 at 30 Hz, while touring a house.

The figures are the service's own, read from its status each time that they cover a fresh set of frames.
The simulated robot shares the machine, and takes its share of the cores.

With `--dashboards` or `--record`, it drives once without and once with them, and compares the medians.
"""

import argparse
import itertools
import statistics
import time
from contextlib import suppress

from dashboards import open_dashboards
from live_service import LiveService

from pilotage.cli.console import add_json_option, progress_bar, show
from pilotage.runtime.meters import LATENCY_WINDOW_FRAMES
from pilotage.sim.houses import generate_house
from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_client import ServiceError

RATE_HZ = 30
POLL_S = 0.2
CAMERA = STANDARD_CAMERA.model_copy(
    update={"width": 640, "height": 480, "fx": 384.0, "fy": 384.0, "cx": 319.5, "cy": 239.5}
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=3, help=f"of {LATENCY_WINDOW_FRAMES} frames each")
    parser.add_argument("--seed", type=int, default=1, help="for the house and the noise")
    parser.add_argument("--dashboards", type=int, default=0, help="how many are open in the second drive")
    parser.add_argument("--record", action="store_true", help="record the second drive")
    add_json_option(parser)
    options = parser.parse_args()
    result = measure(options, dashboards=0, record=False)
    if options.dashboards or options.record:
        watched = measure(options, options.dashboards, options.record)
        result |= {f"watched_{name}": value for name, value in watched.items()}
        result["added_share_of_p50"] = watched["p50_ms"] / result["p50_ms"] - 1
    show(result, options.json)


def measure(options: argparse.Namespace, dashboards: int, record: bool) -> dict[str, float]:
    house = generate_house(options.seed)
    truth = SimulatedRobot(house, house.tasks[0].start, camera=CAMERA, seed=options.seed)
    places = itertools.cycle(task.goal for task in house.tasks)
    polls_per_window = round(LATENCY_WINDOW_FRAMES / RATE_HZ / POLL_S)
    polls, statuses = options.windows * polls_per_window, []

    with LiveService(record=record) as service, LiveRobot(truth, service.stream, frame_rate_hz=RATE_HZ):
        robot = service.robot("sim")
        with open_dashboards(service.url, "sim", dashboards) as traffic, progress_bar("driving") as advance:
            for poll in range(polls):
                if not statuses or statuses[-1].goal is None:
                    with suppress(ServiceError):
                        robot.go_to(*next(places))
                time.sleep(POLL_S)
                statuses.append(robot.status())
                advance(poll + 1, polls)

    windows = [status.latency_ms for status in statuses[polls_per_window - 1 :: polls_per_window]]
    return traffic | {
        "p50_ms": statistics.median(window.p50 for window in windows),
        "p99_ms": statistics.median(window.p99 for window in windows),
        "worst_p50_ms": max(window.p50 for window in windows),
        "worst_p99_ms": max(window.p99 for window in windows),
        "frames_hz": statistics.mean(status.rates_hz["frames"] for status in statuses),
        "control_hz": statistics.mean(status.rates_hz["control"] for status in statuses),
        "dropped_frames": statuses[-1].dropped_frames,
        "driving_share": statistics.mean(status.state == "driving" for status in statuses),
        "travelled_m": truth.travelled_m,
        "collisions": truth.contacts,
        "service_cpu_s": service.cpu_s,
        "service_peak_memory_mb": service.peak_memory_mb,
    }


if __name__ == "__main__":
    main()
