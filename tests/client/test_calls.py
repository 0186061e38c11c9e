"""What the HTTP clients put on the wire, and how they take answers that the real service would not give."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from pilotage_client import Client, PilotageError, ServiceError

GOAL = {"id": "g", "x": 1, "y": 2, "yaw": None, "tolerance_m": 0.15, "state": "active", "created_at": 0}


class Recorder(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        status, body = self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST = do_DELETE = answer  # noqa: N815


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.reply = [], (200, json.dumps(GOAL))
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def deaf_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


def test_a_goal_carries_the_token_and_only_what_was_given(server):
    with Client(f"{server.url}/behind/a/proxy/", "secret\r\n") as client:
        goal = client.robot("rover").go_to(np.float32(1), -2, queue=True)
    (request,) = server.requests
    assert request.path == "/behind/a/proxy/v1/robots/rover/goals"
    assert request.headers["Authorization"] == "Bearer secret"
    assert json.loads(request.body) == {"x": 1, "y": -2, "yaw": None, "queue": True, "id": goal.id}


def test_loopback_needs_no_scheme_and_ignores_proxies(server, deaf_url, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, deaf_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Client(server.url.removeprefix("http://")) as client:
        assert client.robot("rover").goal("g").status().state == "active"


def test_a_newer_service_may_add_fields(server):
    server.reply = 200, json.dumps({**GOAL, "novelty": 1})
    with Client(server.url) as client:
        assert client.robot("rover").goal("g").status().x == 1


@pytest.mark.parametrize("reply", [(200, "<html>"), (502, "<html>"), (404, '{"detail": "Not Found"}')])
def test_an_unexpected_answer_is_named_and_the_goal_is_not_left_running(server, reply):
    server.reply = reply
    with Client(server.url) as client, pytest.raises(ServiceError, match=f"unexpected answer .{reply[0]}"):
        client.robot("rover").go_to(1, 2, id="g")
    assert [request.command for request in server.requests] == ["POST", "DELETE"]


def test_an_absent_service_is_named(deaf_url):
    with Client(deaf_url) as client, pytest.raises(ServiceError, match=f"no answer from {deaf_url}"):
        client.robots()


@pytest.mark.parametrize("name", ["", "..", "a/goals", "a?b", "a#b", "a%2Fb", "a\n", "x" * 65, None])
def test_a_name_cannot_choose_another_route(server, name):
    with Client(server.url) as client:
        with pytest.raises(PilotageError, match="not a name"):
            client.robot(name).stop()
        with pytest.raises(PilotageError, match="not a name"):
            client.robot("rover").goal(name).cancel()
    assert server.requests == []


@pytest.mark.parametrize("changes", [{"x": float("nan")}, {"tolerance_m": 0}, {"tolerance": 1}])
def test_a_bad_goal_is_named_and_not_sent(server, changes):
    with Client(server.url) as client, pytest.raises(PilotageError, match=f"goal: {next(iter(changes))}"):
        client.robot("rover").go_to(**{"x": 1, "y": 2, **changes})
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("", None),
        ("tcp://127.0.0.1:1", None),
        ("127.0.0.1:port", None),
        ("127.0.0.1:99999", None),
        ("http://me:secret@127.0.0.1:1", None),
        ("127.0.0.1:1", "secret\nHost: x"),
    ],
)
def test_bad_settings_are_named_without_showing_secrets(url, token):
    with pytest.raises(PilotageError, match="token" if token else "URL") as raised:
        Client(url, token)
    assert "secret" not in str(raised.value)
