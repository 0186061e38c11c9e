import asyncio
import base64
import json
import logging
import math
import re
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import simplejpeg
from prometheus_client.parser import text_string_to_metric_families
from starlette.websockets import WebSocket
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pilotage.api import dashboard
from pilotage.api.telemetry import feed, rasters, viewers
from pilotage.runtime.logs import LOG_FILE, logger, logging_to
from pilotage.runtime.meters import LATENCY_WINDOW_FRAMES, LatencyMeter
from pilotage_client import AsyncClient, Client, ServiceError
from pilotage_protocol.plan import Plan
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Event
from pilotage_protocol.telemetry import Topic
from tests.support.robots import Peer, live_robot
from tests.support.services import Process, ServiceThread
from tests.support.waiting import wait_for

EVERYTHING = get_args(Topic)
FAR_OFF = 50_000.0, -7000.0
"""Where the room's origin is said to be, so that the map frame differs from the local one."""


@pytest.fixture
def client(service):
    with Client(service.url) as opened:
        yield opened


def watch(service, name, query="", **options):
    return connect(f"ws{service.url[4:]}/v1/robots/{name}/telemetry?{query}", proxy=None, **options)


def first(messages, condition):
    return next(message for message in islice(messages, 3000) if condition(message))


def value_at(raster, x, y):
    column, row = (round(offset / raster.cell_m) for offset in (x - raster.origin.x, y - raster.origin.y))
    return raster.values()[row, column]


def events_of(response):
    for line in response.iter_lines():
        if line.startswith("id: "):
            event_id = int(line[4:])
        elif line.startswith("data: "):
            event = Event.model_validate_json(line[6:])
            assert event.id == event_id
            yield event


def test_by_default_a_program_gets_the_status_the_plan_and_goal_events(service, name):
    with live_robot(service, name):
        service.wait_for_status(name, reason="no_goal")
        with watch(service, name) as viewer:
            goal, messages = service.post(f"{name}/goals", x=0.6, y=0), []
            while "succeeded" not in (
                states := [m["event"]["goal"]["state"] for m in messages if is_goal(m)]
            ):
                assert "failed" not in states
                messages.append(json.loads(viewer.recv(30)))
    assert {message["type"] for message in messages} == {"status", "plan", "event"}
    assert states == ["active", "succeeded"] and messages[-1]["event"]["goal"]["id"] == goal["id"]
    plan = first(messages, lambda message: message["type"] == "plan" and message["command"][0] > 0)
    assert math.dist(plan["route"][-1], (0.6, 0)) < 0.15 and plan["path"][-1][0] > plan["path"][0][0]


def is_goal(message):
    return message["type"] == "event" and message["event"]["type"] == "goal"


@pytest.mark.parametrize("most_cells", [rasters.MAX_SIDE, 70])
def test_every_topic_is_in_the_map_frame(service, client, name, monkeypatch, most_cells):
    monkeypatch.setattr(rasters, "MAX_SIDE", most_cells)
    (x, y), latest = FAR_OFF, {}
    with Peer(service, name) as peer, closing(client.telemetry(name, 30, EVERYTHING)) as messages:
        peer.hello(start=(x, y, 0))
        wait_for(lambda: peer.frame() and service.get(name)["rates_hz"]["map"] > 2)
        service.post(f"{name}/goals", x=x + 2.5, y=y)

        def is_complete(message):
            latest[message.type] = message
            if message.type == "status":
                peer.frame()
            return len(latest) == len(EVERYTHING) and latest["cost_to_go"].cost_m and latest["rollouts"].valid

        first(messages, is_complete)

    chart, costs = latest["map"], latest["cost_to_go"].cost_m
    assert max(chart.seen.rows, chart.seen.columns) <= most_cells
    assert (value_at(chart.seen, x + 2, y), value_at(chart.seen, x + 0.2, y + 1.5)) == (1, 0)
    assert (
        value_at(chart.clearance_m, x + 1.15, y + 0.65)
        < 0.06
        < value_at(chart.clearance_m, x + 1.15, y - 0.65)
    )
    assert value_at(chart.far_clearance_m, x + 4, y) < 0.1
    assert value_at(costs, x + 0.5, y) - value_at(costs, x + 2, y) == pytest.approx(1.5, abs=0.3)
    assert value_at(latest["trackability"].blinding, x + 1, y) == 0
    for start in latest["rollouts"].valid[0][0], (latest["belief"].pose.x, latest["belief"].pose.y):
        assert math.dist(start, FAR_OFF) < 0.3
    colour, depth, model = (
        simplejpeg.decode_jpeg(latest[kind].jpeg) for kind in ("colour", "depth", "model")
    )
    assert colour.shape == depth.shape == (240, 320, 3)
    assert depth[-10].mean() > depth[60].mean()
    shading = model[-30:].mean((0, 1)) / colour[-60:].mean((0, 1))
    assert shading.min() > 0.5 and np.ptp(shading) < 0.05


def test_a_robot_without_a_frame_has_no_pictures(client, peer):
    with closing(client.telemetry(peer.name, topics=EVERYTHING)) as messages:
        assert first(messages, lambda message: message.type == "depth").jpeg is None
        assert first(messages, lambda message: message.type == "status").status.pose is None


def test_viewers_share_one_encoding(service, peer, monkeypatch):
    made, make = [], feed._make
    monkeypatch.setattr(feed, "_make", lambda topic, *rest: made.append(topic) or make(topic, *rest))
    peer.frame()
    peer.expect(Plan)
    with (
        watch(service, peer.name, "topics=colour") as one,
        watch(service, peer.name, "topics=colour") as other,
    ):
        assert (text := one.recv(30)) == other.recv(30)
    assert made == ["colour"]
    assert simplejpeg.is_jpeg(base64.b64decode(json.loads(text)["jpeg"], validate=True))


def test_the_rate_is_a_limit(client, peer):
    with closing(client.telemetry(peer.name, rate_hz=4, topics=["status"])) as messages:
        times = [message.time for message in islice(messages, 5)]
    assert times[-1] - times[0] > 0.45


def test_a_slow_reader_skips_to_the_present_but_misses_no_event(service, client, peer):
    with closing(client.telemetry(peer.name, rate_hz=30, topics=["status", "event"])) as messages:
        next(messages)
        for order in ("pause", "continue", "stop"):
            peer.beat()
            time.sleep(0.1)
            service.post(f"{peer.name}/{order}")
        assert next(messages).status.state == "stopped"
        assert [message.event.status.state for message in islice(messages, 3)] == [
            "paused",
            "idle",
            "stopped",
        ]


def test_a_viewer_that_never_reads_holds_up_nobody(service, client, name, monkeypatch):
    sends, send_text = [], WebSocket.send_text

    async def note_send(self, text):
        sends.append(time.monotonic())
        await send_text(self, text * 30)  # Fills the system's buffers in a moment.
        sends.pop()

    with live_robot(service, name):
        service.wait_for_status(name, reason="no_goal")
        with watch(service, name, "topics=colour,depth", max_queue=1, max_size=None, close_timeout=0):
            with monkeypatch.context() as patch:
                patch.setattr(WebSocket, "send_text", note_send)
                wait_for(lambda: any(time.monotonic() - began_s > 0.5 for began_s in sends))
            goal = client.robot(name).go_to(0.4, 0)
            with closing(client.telemetry(name, topics=["status", "colour"])) as messages:
                first(messages, lambda message: message.type == "status" and not message.status.goal)
            assert goal.status().state == "succeeded" and sends
    wait_for(lambda: "pilotage_viewers 0.0" in service.http.get("/metrics").text)


def test_the_async_client_streams_and_sets(service, peer):
    async def program():
        async with AsyncClient(service.url) as client:
            await client.robot(peer.name).cap_speed(0.2)
            await client.robot(peer.name).set_controller("mpc")
            messages = client.telemetry(peer.name, topics=["status"])
            statuses = [(await anext(messages)).status for _ in range(2)]
            await messages.aclose()
            with pytest.raises(ServiceError, match="no robot 'nobody'"):
                await anext(client.telemetry("nobody"))
            return statuses[-1]

    status = asyncio.run(program())
    assert (status.speed_cap_mps, status.controller) == (0.2, "mpc")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rate_hz": 1000}, "rate_hz"),
        ({"rate_hz": math.nan}, "rate_hz"),
        ({"topics": ["maps"]}, "'cost_to_go'"),
    ],
)
def test_a_bad_subscription_names_its_fault(client, peer, options, cause):
    with pytest.raises(ServiceError, match=cause) as error:
        next(client.telemetry(peer.name, **options))
    assert (error.value.status_code, error.value.reason) == (422, Reason.INVALID_REQUEST)


def test_too_many_viewers_and_foreign_pages_are_refused(service, peer, monkeypatch):
    with pytest.raises(InvalidStatus, match="403"):
        watch(service, peer.name, origin="http://other.example")
    monkeypatch.setattr(viewers, "MAX_VIEWERS", 0)
    with pytest.raises(InvalidStatus, match="429"):
        watch(service, peer.name)


def test_the_event_stream_resumes_where_it_left_off(service, peer):
    def about_goals(response):
        return (event for event in events_of(response) if event.robot == peer.name and event.goal)

    with service.http.stream("GET", "/v1/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        goal = service.post(f"{peer.name}/goals", x=1, y=0)
        began = next(about_goals(response))
    assert (began.goal.id, began.goal.state) == (goal["id"], "active")
    service.post(f"{peer.name}/stop")
    for resumed in (
        {"params": {"after": began.id}},
        {"params": {"after": 0}, "headers": {"Last-Event-ID": str(began.id)}},
    ):
        with service.http.stream("GET", "/v1/events", **resumed) as response:
            assert next(about_goals(response)).goal.finished
    refused = service.http.get("/v1/events?after=soon")
    assert (refused.status_code, refused.json()["reason"]) == (422, "invalid_request")


def test_a_shutdown_ends_the_streams_cleanly(caplog):
    with ServiceThread() as service, Peer(service, "r") as peer:
        peer.hello()
        reader = Client(service.url)
        messages = reader.telemetry("r")
        next(messages)
        response = reader._http.send(reader._http.build_request("GET", "/v1/events"), stream=True)
    with reader, pytest.raises(ServiceError, match="no telemetry"):
        assert [event.status.reason for event in events_of(response)][-1] == Reason.SHUTDOWN
        list(messages)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_metrics_count_latencies_and_goals(service, peer):
    for _ in range(3):
        stamp_ns = peer.frame().stamp_ns
        peer.expect(Plan, where=lambda plan, stamp_ns=stamp_ns: plan.frame_stamp_ns == stamp_ns)
    service.post(f"{peer.name}/goals", x=1, y=0)
    service.post(f"{peer.name}/stop")
    for _ in range(2):  # A second scrape counts nothing again.
        values = {
            (
                sample.name,
                *(sample.labels[key] for key in sorted(sample.labels) if key != "robot"),
            ): sample.value
            for family in text_string_to_metric_families(service.http.get("/metrics").text)
            for sample in family.samples
            if sample.labels.get("robot") == peer.name
        }
        assert values["pilotage_goals_total", "stopped", "cancelled"] == 1
        assert values["pilotage_latency_seconds_count",] == 3 and values["pilotage_latency_seconds_sum",] > 0
        assert (values["pilotage_robot_state", "stopped"], values["pilotage_robot_state", "idle"]) == (1, 0)


def test_latency_percentiles_cover_the_last_window():
    meter, delays_s = LatencyMeter(), np.random.default_rng(0).exponential(np.linspace(0.1, 0.005, 2500))
    for delay_s in delays_s:
        meter.add(delay_s)
    expected = 1000 * np.percentile(delays_s[-LATENCY_WINDOW_FRAMES:], (50, 99), method="nearest")
    assert (meter.milliseconds().p50, meter.milliseconds().p99) == pytest.approx(expected, abs=0.01)
    assert meter.counts[0] == (delays_s <= 0.002).sum() and sum(meter.counts) == 2500


def test_json_logs_have_one_object_a_line(service, peer, tmp_path):
    with logging_to(tmp_path, "json"):
        goal = service.post(f"{peer.name}/goals", x=1, y=0)
        service.post(f"{peer.name}/stop")
        logger.error('two\n"lines"', exc_info=ValueError("why"))
    lines = [json.loads(line) for line in (tmp_path / LOG_FILE).read_text().splitlines()]
    expected = {"robot": peer.name, "goal": goal["id"], "state": "cancelled", "reason": "stopped"}
    assert any(expected.items() <= line.items() for line in lines)
    (error,) = (line for line in lines if line["level"] == "ERROR")
    assert (error["message"], error["traceback"]) == ('two\n"lines"', "ValueError: why")


def test_status_watch_shows_each_change(service, peer):
    with Process("status", "--watch", "--json", "--robot", peer.name, "--url", service.url) as command:
        states = (json.loads(line)["state"] for line in command.process.stdout)
        assert next(states) != "stopped"
        service.post(f"{peer.name}/stop")
        assert "stopped" in islice(states, 60)


def test_the_dashboard_needs_nothing_from_elsewhere(service):
    page = service.http.get("/")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert service.http.get("/", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
    assert service.http.get("/static/main.js").headers["content-type"].startswith("text/javascript")
    assert service.http.get("/static/app.py").status_code == 404


def test_the_dashboard_has_words_for_every_reason():
    words = (Path(dashboard.__file__).parent / "static/words.js").read_text("utf-8")
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text("utf-8")
    only_refusals = set(re.findall(r"^\| `(\w+)` \| \| \| x \|", manual, re.M))
    assert set(re.findall(r"^  (\w+): \[", words, re.M)) >= set(Reason) - only_refusals
