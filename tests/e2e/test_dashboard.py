"""The dashboard in headless Chromium."""

import json
import math
import os
import shutil
import signal
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from pilotage_protocol.messages import RobotStop
from tests.support.relay import Relay
from tests.support.robots import Peer, live_robot
from tests.support.services import Api, Process, ServiceThread
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

BROWSERS = os.environ.get("PILOTAGE_BROWSER"), "chromium", "chromium-browser", "google-chrome"
FOLLOWING_PX_PER_M = 120
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, filter(None, BROWSERS))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH; set PILOTAGE_BROWSER")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def dashboard(browser, url, **options):
    """Fails on a script error, a breach of the page's own policy, or a request to anywhere else."""
    faults, home = [], "/".join(url.split("/")[:3])
    with browser.new_page(**{"viewport": {"width": 1200, "height": 760}} | options) as page:
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith((home, "data:")) or faults.append(request))
        page.goto(url)
        yield page
    assert not faults


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pixel_of(page, pose, x, y):
    """For a robot at rest: following it puts it in the middle."""
    press(page, "Follow the robot")
    page.wait_for_timeout(2000)
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    left, top = middle(page, "#map")
    return left + (x - pose["x"]) * FOLLOWING_PX_PER_M, top - (y - pose["y"]) * FOLLOWING_PX_PER_M


def place_of(thing):
    return thing["x"], thing["y"]


def comes_to_rest(place):
    def is_still():
        before = place()
        time.sleep(0.6)
        return math.dist(before, place()) < 0.01

    return wait_for(is_still, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_in_the_demo_stop_halts_the_robot_and_a_click_sends_it_off(browser):
    with Process("demo", "--http", "127.0.0.1:0", "--json") as demo:
        api, url = Api(), demo.wait_for_line(r"Dashboard: +(\S+)")[1]
        api.open(url, None)
        api.post("sim/pause")
        with dashboard(browser, url) as page:
            headline, start = page.locator("#headline"), place_of(api.get("sim")["pose"])
            press(page, "Continue")
            wait_for(lambda: math.dist(place_of(api.get("sim")["pose"]), start) > 0.6)
            press(page, "Stop")
            expect(headline).to_have_text("Stopped")
            assert comes_to_rest(lambda: place_of(api.get("sim")["pose"]))
            assert api.get("sim/goals")[-1]["reason"] == "stopped"

            pixel = pixel_of(page, api.get("sim")["pose"], 8.8, 6.2)
            page.mouse.click(*pixel)
            expect(page.locator("#toast")).to_contain_text("the robot is stopped")
            press(page, "Release stop")
            expect(page.locator("#resume")).to_be_hidden()
            page.mouse.click(*pixel)
            for overlay, meaning in ("Cost-to-go", "cost to the goal"), ("Trackability", "expected error"):
                page.get_by_text(overlay).click()
                expect(page.locator("#overlay-key")).to_contain_text(meaning)
            expect(headline).to_have_text("Arrived")
            assert math.dist(place_of(api.get("sim/goals")[-1]), (8.8, 6.2)) < 0.08
            assert math.dist(place_of(api.get("sim")["pose"]), (8.8, 6.2)) < 0.25
            assert all(
                page.eval_on_selector_all("#pictures img", "all => all.map((img) => img.naturalWidth)")
            )
        demo.process.send_signal(signal.SIGINT)
        assert json.loads(demo.finish()[1])["collisions"] == 0


def test_driving_by_hand_ends_on_release_and_with_the_link(browser, service, name):
    with live_robot(service, name) as live, Relay(service.url) as link:
        service.wait_for_status(name, reason="no_goal")
        with dashboard(browser, f"{link.stream.replace('tcp', 'http')}/?robot={name}") as page:
            left, top = middle(page, "#stick")

            def push():
                expect(page.locator("#link")).to_have_text("Live")
                start_m, deadline_s = live.robot.pose.x, time.monotonic() + 60
                while live.robot.pose.x < start_m + 0.15:
                    assert time.monotonic() < deadline_s
                    if page.locator("#stick.held").count() == 0:  # A loaded machine is a slow link too.
                        page.mouse.up()
                        page.mouse.move(left, top - 40)
                        page.mouse.down()
                    time.sleep(0.1)

            push()
            page.mouse.up()
            assert comes_to_rest(lambda: live.robot.pose[:2])
            push()
            with link.held():
                assert comes_to_rest(lambda: live.robot.pose[:2])
                rest = live.robot.pose[:2]
                expect(page.locator("#headline")).to_have_text("No link to the service")
            expect(page.locator("#link")).to_have_text("Live")
            time.sleep(1)
            assert math.dist(live.robot.pose[:2], rest) < 0.01


def test_gestures_and_settings(browser, service, name):
    with live_robot(service, name):
        pose = service.wait_for_status(name, reason="no_goal")["pose"]
        service.post(f"{name}/pause")
        with dashboard(browser, f"{service.url}/?robot={name}") as page:
            expect(page.locator("#headline")).to_have_text("Paused")

            mouse = page.context.new_cdp_session(page)

            def drag(start, right, down, held_s=0.0):
                """With stated times, which a loaded machine cannot stretch into a hold."""
                end, now_s = (start[0] + right, start[1] + down), time.time()
                steps = ("Pressed", start, -held_s), ("Moved", end, 0), ("Released", end, 0)
                for kind, (x, y), after_s in steps:
                    event = {"type": f"mouse{kind}", "x": x, "y": y, "timestamp": now_s + after_s}
                    mouse.send("Input.dispatchMouseEvent", event | {"button": "left", "clickCount": 1})

            pixel = pixel_of(page, pose, 1.5, -0.5)
            drag(pixel, 0, -60, held_s=1)
            goal = wait_for(lambda: service.get(name)["goal"])
            assert (*place_of(goal), goal["yaw"]) == pytest.approx((1.5, -0.5, math.pi / 2), abs=0.08)
            expect(page.locator("#goal")).not_to_be_empty()
            drag(pixel, FOLLOWING_PX_PER_M, 0)
            moved = wait_for(lambda: service.get(f"{name}/goals")[1:])
            assert place_of(moved[0]) == pytest.approx((2.5, -0.5), abs=0.08)

            left, top = middle(page, "#map")
            page.mouse.move(left, top)
            page.mouse.wheel(0, math.log(2) / 0.0015)  # Halves the scale.
            page.evaluate("new Promise(requestAnimationFrame)")
            drag((left, top), -FOLLOWING_PX_PER_M / 2, 0)
            page.mouse.click(left, top)
            panned = wait_for(lambda: service.get(f"{name}/goals")[2:])
            assert [place_of(goal) for goal in panned] == [pytest.approx((1, 0), abs=0.08)]

            page.get_by_label("Controller").select_option("mpc")
            page.get_by_label("Speed cap").fill("0.25")
            service.wait_for_status(name, controller="mpc", speed_cap_mps=0.25)
            page.get_by_label("Speed cap").press("End")
            service.wait_for_status(name, speed_cap_mps=None)
            page.keyboard.press("Escape")
            service.wait_for_status(name, state="stopped")


def test_a_phone_keeps_stop_in_view_and_a_robots_words_stay_text(browser, service, name):
    words = "<img src=x> & bumper"
    with Peer(service, name) as peer, Peer(service, f"{name}-b") as other:
        peer.hello(stop=RobotStop(number=1, reason=words))
        other.hello()
        with dashboard(browser, f"{service.url}/?robot={name}", **PHONE) as page:
            expect(page.locator("#explanation")).to_contain_text(words)
            expect(page.locator("#events")).to_contain_text(words)
            page.get_by_label("Robot", exact=True).select_option(other.name)
            expect(page.locator("#headline")).to_have_text("Robot offline")
            page.locator("#events").scroll_into_view_if_needed()
            expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
            page.locator("#stop").tap()
            service.wait_for_status(other.name, state="stopped")


def test_a_secure_service_asks_for_a_token(browser, tmp_path):
    with ServiceThread(secure=True, data_dir=tmp_path) as service, dashboard(browser, service.url) as page:
        keyring = service.fleet.stream.keyring
        page.get_by_label("Token").fill(keyring.read_token)
        press(page, "Connect")
        expect(page.locator("#headline")).to_have_text("Waiting for a robot")
        expect(page.locator("#view-only")).to_be_visible()
        expect(page.locator("#stop")).to_be_disabled()


def test_a_secure_demo_prints_an_address_that_opens_it(browser):
    with Process("demo", "--http", "127.0.0.1:0", env=os.environ | {"PILOTAGE_SECURE": "1"}) as demo:
        with dashboard(browser, demo.wait_for_line(r"Dashboard: +(\S+#token=\S+)")[1]) as page:
            press(page, "Stop")
            expect(page.locator("#headline")).to_have_text("Stopped")
            assert "token" not in page.url
        demo.process.terminate()
        demo.finish()
