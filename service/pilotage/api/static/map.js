// The live map: keeps what there is to draw, and draws it only while something changes.

import { drawDoubt, drawGoal, drawIntentions, drawRobot, drawView } from "./figures.js";
import { followGestures } from "./gestures.js";
import { drawGround, traceBlindSpots, traceMap } from "./ground.js";
import { chosenOverlay, prepareOverlay } from "./overlays.js";
import { $, NARROW_PX, freshContext } from "./page.js";
import { Viewport } from "./viewport.js";

const TRAIL_STEP_M = 0.08;
const TRAIL_POINTS = 1500;
const GRAB_PX = 20;
const ROBOT_EASE_MS = 60;
const VIEW_EASE_MS = 220;

const turnBetween = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));

export class LiveMap {
  viewport = new Viewport($("map"));
  #send;
  #latest;
  /** The first pose. Everything is drawn relative to it. */
  #home;
  #ground;
  #groundVersion;
  #pose;
  #trail;
  #sketch = null;
  #drawnAt = 0;
  #requested = false;

  /** `send` is given each goal that the user makes, in the map frame. */
  constructor(send) {
    this.#send = send;
    this.reset();
    followGestures($("map"), this);
    const tools = {
      "zoom-in": () => this.viewport.zoom(1.4),
      "zoom-out": () => this.viewport.zoom(1 / 1.4),
      fit: () => (this.viewport.mode = "fit"),
      follow: () => this.viewport.follow(),
    };
    for (const [id, act] of Object.entries(tools)) {
      $(id).addEventListener("click", () => {
        act();
        this.redraw();
      });
    }
    new ResizeObserver(() => this.#changeGround({})).observe($("map"));
  }

  reset() {
    this.#latest = {};
    this.#home = this.#pose = null;
    this.#ground = {};
    this.#trail = [];
    this.viewport.mode = "fit";
    this.#changeGround({});
  }

  /** `latest` has the last message of each topic, and `fresh` names those that have just come. */
  update(latest, fresh) {
    if (!latest.belief) return;
    const isFirst = !this.#home;
    const changed = (topic) => latest[topic] && (isFirst || fresh.has(topic));
    this.#latest = latest;
    this.#home ??= latest.belief.pose;
    if (changed("map")) this.#changeGround({ map: traceMap(latest.map, latest.setup, this.#home) });
    if (changed("trackability"))
      this.#changeGround({ blindSpots: traceBlindSpots(latest.trackability, this.#home) });
    if (changed(chosenOverlay())) this.changeOverlay();
    const { x, y } = this.#near(latest.belief.pose);
    const [lastX, lastY] = this.#trail.at(-1) ?? [Infinity, 0];
    if (Math.hypot(x - lastX, y - lastY) > TRAIL_STEP_M)
      this.#trail = [...this.#trail.slice(-TRAIL_POINTS), [x, y]];
    this.redraw();
  }

  changeOverlay() {
    this.#changeGround({ overlay: prepareOverlay(this.#latest, this.#home) });
  }

  isOnGoal([left, top]) {
    if (!this.#goal) return false;
    const [goalLeft, goalTop] = this.viewport.toScreen([this.#goal.x, this.#goal.y]);
    return Math.hypot(left - goalLeft, top - goalTop) < GRAB_PX;
  }

  sketch(goal) {
    this.#sketch = goal;
    this.redraw();
  }

  send({ x, y, yaw }) {
    if (this.#home)
      this.#send({ x: x + this.#home.x, y: y + this.#home.y, yaw, map_id: this.#latest.setup.map_id });
  }

  redraw() {
    if (!this.#requested) requestAnimationFrame((now) => this.#draw(now));
    this.#requested = true;
  }

  get #goal() {
    const goal = this.#latest.status?.status.goal;
    return goal && this.#near(goal);
  }

  #near(pose) {
    return { ...pose, x: pose.x - this.#home.x, y: pose.y - this.#home.y };
  }

  #changeGround(parts) {
    Object.assign(this.#ground, parts);
    this.#groundVersion = null;
    this.redraw();
  }

  #draw(now) {
    const { viewport } = this;
    this.#requested = false;
    if (this.#home && this.#animate(now - this.#drawnAt)) this.redraw();
    this.#drawnAt = now;
    for (const mode of ["fit", "follow"]) $(mode).setAttribute("aria-pressed", viewport.mode === mode);
    if (this.#groundVersion !== viewport.version) {
      this.#groundVersion = viewport.version;
      drawGround(freshContext($("ground")), viewport, this.#home ?? { x: 0, y: 0 }, this.#ground);
    }
    const context = freshContext($("map"));
    viewport.enter(context);
    if (this.#home) this.#drawFigures(context, 1 / viewport.scale);
  }

  /** Glides the robot and the view towards where they belong. Returns whether they are still on their way. */
  #animate(elapsed_ms) {
    const share = (ease_ms) => 1 - Math.exp(-elapsed_ms / ease_ms);
    const target = this.#near(this.#latest.belief.pose);
    const pose = (this.#pose ??= target);
    const [dx, dy, turn] = [target.x - pose.x, target.y - pose.y, turnBetween(pose.yaw, target.yaw)];
    const part = share(ROBOT_EASE_MS);
    this.#pose = { x: pose.x + part * dx, y: pose.y + part * dy, yaw: pose.yaw + part * turn };

    const robot = [this.#pose.x, this.#pose.y];
    const marks = [this.#pose, this.#goal].filter(Boolean).flatMap(({ x, y }) => [
      [x - 0.5, y - 0.5],
      [x + 0.5, y + 0.5],
    ]);
    const places = [...marks, ...(this.#ground.map?.corners ?? [])];
    const insets = this.viewport.size[0] < NARROW_PX ? [120, 90] : [40, 10];
    const viewMoves = !this.#sketch && this.viewport.approach(share(VIEW_EASE_MS), robot, places, insets);
    return viewMoves || Math.hypot(dx, dy) * this.viewport.scale > 1 || Math.abs(turn) > 0.02;
  }

  #drawFigures(context, pixel) {
    const { belief, plan, rollouts, setup } = this.#latest;
    const near = (path = []) => path.map(([x, y]) => [x - this.#home.x, y - this.#home.y]);
    drawView(context, this.#pose, setup.camera, belief.pan_rad);
    drawIntentions(context, pixel, {
      trail: this.#trail,
      route: near(plan?.route),
      plan: near(plan?.path),
      valid: rollouts?.valid.map(near) ?? [],
      rejected: rollouts?.rejected.map(near) ?? [],
    });
    for (const goal of [this.#goal, this.#sketch]) if (goal) drawGoal(context, pixel, goal);
    drawDoubt(context, pixel, this.#pose, belief.covariance, setup.body.radius_m);
    drawRobot(context, pixel, this.#pose, setup.body);
  }
}
