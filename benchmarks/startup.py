"""Seconds from starting `pilotage serve` until it is ready, with an empty kernel cache and a full one."""

import argparse
import statistics
import tempfile
from pathlib import Path

from live_service import LiveService

from pilotage.cli.console import add_json_option, show

WARM_STARTS = 5


def start(cache: Path) -> LiveService:
    with LiveService(cache) as service:
        return service


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_json_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (start(Path(cache)) for _ in range(1 + WARM_STARTS))
    result = {
        "cold_s": cold.ready_s,
        "cold_cpu_s": cold.cpu_s,
        "cold_peak_memory_mb": cold.peak_memory_mb,
        "warm_median_s": statistics.median(service.ready_s for service in warm),
        "warm_slowest_s": max(service.ready_s for service in warm),
        "warm_peak_memory_mb": max(service.peak_memory_mb for service in warm),
    }
    show(result, options.json)


if __name__ == "__main__":
    main()
