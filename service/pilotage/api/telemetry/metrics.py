"""Prometheus metrics, gathered when they are asked for."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from pilotage.api.telemetry.viewers import Audience
from pilotage.runtime.fleet import Fleet
from pilotage.runtime.meters import LATENCY_BOUNDS_S
from pilotage_protocol.schemas import RobotState, RobotStatus, Tracking

router = APIRouter(tags=["telemetry"])


class Exposition(Response):
    media_type = CONTENT_TYPE_LATEST


@router.get("/metrics", response_class=Exposition)
async def get_metrics(request: Request) -> Exposition:
    return Exposition(generate_latest(request.app.state.metrics))


def metrics_of(fleet: Fleet, audience: Audience) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_FleetCollector(fleet, audience))
    ProcessCollector(registry=registry)
    return registry


class _FleetCollector(Collector):
    def __init__(self, fleet: Fleet, audience: Audience) -> None:
        self._fleet, self._audience = fleet, audience
        self._endings: Counter[tuple[str, str, str]] = Counter()
        self._counted_id = fleet.events.latest_id

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("pilotage_ready", "Whether robots are accepted.", self._fleet.ready)
        yield GaugeMetricFamily("pilotage_viewers", "Open telemetry sockets.", self._audience.viewers)
        yield from _of_statuses([robot.driver.status() for robot in self._fleet.robots.values()])
        yield self._latency()
        yield self._goals()

    def _latency(self) -> Metric:
        metric = HistogramMetricFamily(
            "pilotage_latency_seconds", "From a frame's arrival to its command leaving.", labels=["robot"]
        )
        bounds = [*map(str, LATENCY_BOUNDS_S), "+Inf"]
        for name, robot in self._fleet.robots.items():
            meter = robot.driver.latency
            buckets = zip(bounds, itertools.accumulate(meter.counts), strict=True)
            metric.add_metric([name], list(buckets), meter.total_s)
        return metric

    def _goals(self) -> Metric:
        for event in self._fleet.events.after(self._counted_id):
            self._counted_id = event.id
            if event.goal and event.goal.finished:
                self._endings[event.robot, event.goal.state, str(event.goal.reason)] += 1
        metric = CounterMetricFamily("pilotage_goals", "Goals ended.", labels=["robot", "state", "reason"])
        for labels, count in list(self._endings.items()):
            if labels[0] in self._fleet.robots:
                metric.add_metric(labels, count)
            else:
                del self._endings[labels]
        return metric


def _of_statuses(statuses: list[RobotStatus]) -> list[Metric]:
    def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"pilotage_{name}", meaning, labels=["robot", *labels])

    connected = gauge("robot_connected", "Whether the robot is connected.")
    state = gauge("robot_state", "1 for the robot's state.", "state")
    tracking = gauge("robot_tracking", "1 for how well the robot tracks.", "tracking")
    drift = gauge("drift_meters", "The standard deviation of the position.")
    rates = gauge("rate_hertz", "Frames received, and steps of each stage.", "stage")
    dropped = CounterMetricFamily("pilotage_dropped_frames", "Frames never tracked.", labels=["robot"])
    for status in statuses:
        name = status.name
        connected.add_metric([name], status.connected)
        dropped.add_metric([name], status.dropped_frames)
        for each in get_args(RobotState):
            state.add_metric([name, each], status.state == each)
        for each in get_args(Tracking):
            tracking.add_metric([name, each], status.tracking == each)
        for stage, rate_hz in status.rates_hz.items():
            rates.add_metric([name, stage], rate_hz)
        if status.drift_m is not None:
            drift.add_metric([name], status.drift_m)
    return [connected, state, tracking, drift, rates, dropped]
