import re
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from pilotage.api import map_picture
from pilotage_protocol.messages import Goodbye
from pilotage_protocol.plan import Plan
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Goal, GoalRequest, Problem, RobotStatus
from tests.support.robots import Peer, images
from tests.support.waiting import wait_for


@pytest.fixture
def robot(peer, service):
    """The path of a parked robot that has seen the room, and whose heartbeats go on by themselves."""
    wait_for(lambda: peer.frame() and service.get(peer.name)["rates_hz"]["map"] > 1)
    done = threading.Event()

    def beat():
        while not done.wait(0.2):
            peer.beat()

    heart = threading.Thread(target=beat)
    heart.start()
    yield f"/v1/robots/{peer.name}"
    done.set()
    heart.join()


def refusal(answer):
    return answer.status_code, Problem(**answer.json()).reason


def picture(answer):
    return cv2.imdecode(np.frombuffer(answer.raise_for_status().content, np.uint8), cv2.IMREAD_COLOR)[
        ..., ::-1
    ]


def test_the_reference_is_local_and_declares_the_token(service):
    page = service.http.get("/docs")
    assert page.headers["Content-Security-Policy"] == service.http.get("/").headers["Content-Security-Policy"]
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert "static/swagger-ui-bundle.js" in links
    assert all(link.startswith("static/") and service.http.get(link).is_success for link in links)
    schemes = service.http.get("/openapi.json").json()["components"]["securitySchemes"]
    assert schemes["token"]["scheme"] == "bearer"


def test_health_and_documentation(service):
    for path in ("/livez", "/readyz", "/docs", "/"):
        assert service.http.get(path, follow_redirects=True).status_code == 200
    post = service.http.get("/openapi.json").json()["paths"]["/v1/robots/{name}/goals"]["post"]
    assert post["requestBody"]["content"]["application/json"]["schema"]["required"] == ["x", "y"]
    assert post["responses"].keys() == {"201", "4XX"}


def test_the_manual_explains_every_reason_and_field():
    manual = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
    names = [*Reason, *RobotStatus.model_fields, *Goal.model_fields, *GoalRequest.model_fields]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_a_goal_as_curl_posts_it_is_accepted_listed_and_cancelled(service, robot):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = service.http.post(f"{robot}/goals", content='{"x":1,"y":-0.5}', headers=form)
    goal = Goal(**answer.json())
    assert (answer.status_code, goal.x, goal.y, goal.state) == (201, 1, -0.5, "active")
    assert goal.created_at == pytest.approx(time.time(), abs=60)
    assert service.http.get(robot).json()["goal"]["id"] == goal.id
    cancelled = service.http.delete(f"{robot}/goals/{goal.id}").json()
    assert cancelled["state"] == "cancelled"
    assert service.http.get(f"{robot}/goals").json() == [cancelled]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "must be JSON"),
        (b"{x: 1, y: 2}", "must be JSON"),
        (b"\xff\xfe\xfd", "must be JSON"),
        (b"[" * 10_000, "must be JSON"),
        (b"[1, 2]", "dictionary"),
        (b'{"x": 1}', "y: Field required"),
        (b'{"x": NaN, "y": 0}', "x: "),
        (b'{"x": 1e999, "y": 0}', "x: "),
        (b'{"x": true, "y": 0}', "x: "),
        (b'{"x": 1, "y": 0, "tolerance_m": -1}', "tolerance_m: "),
        (b'{"x": 1, "y": 0, "speed": 2}', "speed: "),
        (b'{"x": 1, "y": 0, "\\ud800": 2}', "string"),
        (b'{"x": 1, "y": 0, "id": "../stop"}', "id: "),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_a_malformed_goal_names_its_fault_and_changes_nothing(service, peer, body, cause):
    answer = service.http.post(f"/v1/robots/{peer.name}/goals", content=body)
    assert refusal(answer) == (422, "invalid_request")
    assert cause in answer.json()["detail"]
    assert service.get(f"{peer.name}/goals") == []


def test_a_goal_from_a_file_saved_on_windows(service, robot):
    answer = service.http.post(f"{robot}/goals", content='\ufeff{\r\n"x": 1,\r\n"y": 0}\r\n'.encode())
    assert answer.status_code == 201


def test_a_huge_body_is_refused(service, robot):
    assert refusal(service.http.post(f"{robot}/goals", content=b" " * 100_000)) == (413, "invalid_request")


def test_what_does_not_exist(service, robot, name):
    answer = service.http.get("/v1/robots/nobody")
    assert refusal(answer) == (404, "not_found")
    assert name in answer.json()["detail"]
    assert refusal(service.http.get(f"{robot}/goals/none")) == (404, "not_found")
    assert refusal(service.http.delete(f"{robot}/goals/none")) == (404, "not_found")
    assert refusal(service.http.get("/v2")) == (404, "not_found")
    assert refusal(service.http.get(f"{robot}/stop")) == (405, "invalid_request")


def test_impossible_and_conflicting_goals(service, robot):
    def post(**body):
        return service.http.post(f"{robot}/goals", json={"x": 1, "y": 0} | body)

    assert refusal(post(x=900)) == (422, "goal_too_far")
    assert refusal(post(x=1.15, y=0.7, tolerance_m=0.05)) == (422, "goal_blocked")
    assert refusal(post(map_id="elsewhere")) == (409, "wrong_map")
    assert post(id="once").json()["created_at"] == post(id="once").json()["created_at"]
    assert refusal(post(id="once", x=1.1)) == (409, "id_in_use")


def test_an_absent_robot_takes_no_goal(service, peer):
    peer.send(Goodbye())
    service.wait_for_status(peer.name, connected=False)
    answer = service.http.post(f"/v1/robots/{peer.name}/goals", json={"x": 1, "y": 0})
    assert refusal(answer) == (409, "disconnected")


def test_only_resume_releases_a_stop(service, robot, name):
    goal = service.post(f"{name}/goals", x=1, y=0)
    statuses = service.http.post("/v1/stop").json()
    assert {status["state"] for status in statuses} == {"stopped"}
    assert service.get(f"{name}/goals/{goal['id']}")["state"] == "cancelled"
    assert service.post(f"{name}/continue")["state"] == "stopped"
    assert refusal(service.http.post(f"{robot}/goals", json={"x": 1, "y": 0})) == (409, "stopped")
    status = service.post(f"{name}/resume")
    assert (status["state"], status["goal"]) == ("idle", None)


def test_a_goal_times_out_though_no_frame_comes(service, robot, name):
    assert (
        service.wait_for_end(name, service.post(f"{name}/goals", x=1, y=0, timeout_s=0.1))["reason"]
        == "timed_out"
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.org"},
        {"Host": "localhost.example.org:8000", "Origin": "http://localhost.example.org:8000"},
    ],
    ids=str,
)
def test_a_page_from_elsewhere_cannot_drive(service, peer, headers):
    answer = service.http.post(f"/v1/robots/{peer.name}/goals", json={"x": 1, "y": 0}, headers=headers)
    assert refusal(answer) == (403, "invalid_request")
    assert service.get(f"{peer.name}/goals") == []


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8000"])
def test_the_services_own_pages_can(service, host):
    answer = service.http.get("/v1/robots", headers={"Host": host, "Origin": f"http://{host}"})
    assert (answer.status_code, answer.headers["X-Frame-Options"]) == (200, "DENY")


def test_the_map_is_drawn_in_the_map_frame(service, name):
    """The robot faces north, far from the origin, so the post ahead on its left is to the north-west."""
    with Peer(service, name) as peer:
        peer.hello(start=(1000.0, -2000.0, np.pi / 2))
        empty = picture(service.http.get(f"/v1/robots/{name}/map.png"))

        def drawn():
            peer.frame()
            peer.expect(Plan)
            pixels = picture(service.http.get(f"/v1/robots/{name}/map.png"))[:-40]
            return (pixels == map_picture.ROUTE).all(axis=2).any() and [pixels]

        service.post(f"{name}/goals", x=1001, y=-1998)
        [pixels] = wait_for(drawn)

    def places(colour):
        return np.argwhere((pixels == colour).all(axis=2))[:, ::-1] * (1, -1)

    robot = places(map_picture.ROBOT).mean(axis=0)
    to_goal = places(map_picture.GOAL).mean(axis=0) - robot
    pixels_per_m = np.linalg.norm(to_goal) / np.hypot(1, 2)
    assert to_goal / pixels_per_m == pytest.approx((1, 2), abs=0.05)
    obstacles_m = (places(map_picture.OBSTACLE) - robot) / pixels_per_m
    assert np.linalg.norm(obstacles_m - (-0.7, 1.2), axis=1).min() < 0.1
    assert np.linalg.norm(obstacles_m - (0.7, 1.2), axis=1).min() > 0.5
    assert not (empty[:-40] == map_picture.OBSTACLE).all(axis=2).any()


def test_the_camera_picture_is_colour_or_else_depth(service, peer):
    path = f"/v1/robots/{peer.name}/camera.jpg"
    assert refusal(service.http.get(path)) == (404, "no_frames")
    peer.frame()
    peer.expect(Plan)
    sent = cv2.imdecode(np.frombuffer(images()[1], np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert np.abs(picture(service.http.get(path)).astype(int) - sent).mean() < 3

    peer.send(peer.header(), images()[0], b"")
    peer.expect(Plan)
    red, _, blue = picture(service.http.get(path))[-10, 160].astype(int)
    assert red > blue + 100, "the floor close by is red"
