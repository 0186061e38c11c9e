"""Stand-ins for open dashboards, in a process of their own.

They ask of the service all that the page does with an overlay on. They draw nothing, since that is the work
of the viewer's machine.
"""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import get_args

from websockets.sync.client import connect

from pilotage_client import Client
from pilotage_protocol.telemetry import Topic

RATE_HZ = 10
SURVEY_S = 1.5


@contextmanager
def open_dashboards(url: str, name: str, count: int) -> Iterator[dict[str, float]]:
    """Yields figures of what the worst served of them received, which are filled in on leaving."""
    traffic: dict[str, float] = {}
    if not count:
        yield traffic
        return
    ended, ending = multiprocessing.Pipe(duplex=False)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        watching = process.submit(_watch_together, url, name, count, ended)
        with ending:
            yield traffic
        traffic["rounds_hz"], traffic["megabits_per_s"] = watching.result()


def _watch_together(url: str, name: str, count: int, ended: Connection) -> tuple[float, float]:
    with ThreadPoolExecutor(count) as threads:
        return min(threads.map(lambda _: _watch(url, name, ended), range(count)))


def _watch(url: str, name: str, ended: Connection) -> tuple[float, float]:
    query = f"topics={','.join(get_args(Topic))}&rate_hz={RATE_HZ}&paced=true"
    address = f"ws{url.removeprefix('http')}/v1/robots/{name}/telemetry?{query}"
    with Client(url) as client, connect(address, proxy=None) as socket:
        rounds = size = 0
        began_s = surveyed_s = time.monotonic()
        while not ended.poll():
            size += len(socket.recv(decode=False))
            rounds += 1
            socket.send("")
            if time.monotonic() > surveyed_s + SURVEY_S:
                surveyed_s = time.monotonic()
                client.robots()
        elapsed_s = time.monotonic() - began_s
    return rounds / elapsed_s, 8e-6 * size / elapsed_s
