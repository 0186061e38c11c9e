// Which part of the map is on screen. Places are in metres from the map's home; y is up.

import { clamp } from "./page.js";

const SCALES = [0.5, 600];
const CLOSEST_FIT = 120;

export class Viewport {
  x = 0;
  y = 0;
  /** Pixels a metre. */
  scale = 80;
  /** "fit" keeps the whole map in view, "follow" the robot, and "free" is the user's. */
  mode = "fit";
  /** Counts changes. */
  version = 0;
  #canvas;

  constructor(canvas) {
    this.#canvas = canvas;
  }

  get size() {
    return [this.#canvas.clientWidth, this.#canvas.clientHeight];
  }

  toScreen([x, y]) {
    const [width, height] = this.size;
    return [width / 2 + (x - this.x) * this.scale, height / 2 - (y - this.y) * this.scale];
  }

  toPlace([left, top]) {
    const [width, height] = this.size;
    return [this.x + (left - width / 2) / this.scale, this.y - (top - height / 2) / this.scale];
  }

  /** Makes a context draw in metres. */
  enter(context) {
    context.transform(this.scale, 0, 0, -this.scale, ...this.toScreen([0, 0]));
  }

  follow() {
    this.mode = "follow";
    this.#set(this.x, this.y, Math.max(this.scale, CLOSEST_FIT));
  }

  pan(right, down) {
    this.mode = "free";
    this.#set(this.x - right / this.scale, this.y + down / this.scale, this.scale);
  }

  /** The place under `pixel` stays there, unless the view follows the robot. */
  zoom(factor, pixel = this.size.map((side) => side / 2)) {
    const scale = clamp(this.scale * factor, ...SCALES);
    if (this.mode === "follow") return this.#set(this.x, this.y, scale);
    const [x, y] = this.toPlace(pixel);
    this.mode = "free";
    this.#set(x + ((this.x - x) * this.scale) / scale, y + ((this.y - y) * this.scale) / scale, scale);
  }

  /** Moves a `share` of the way to where the mode wants to be. Returns whether there is more to go. */
  approach(share, robot, places, [top, bottom]) {
    let [x, y, scale] = [...robot, this.scale];
    if (this.mode === "free") return false;
    if (this.mode === "fit") {
      const [width, height] = this.size;
      const [[left, right], [low, high]] = [0, 1].map((axis) => {
        const values = places.map((place) => place[axis]);
        return [Math.floor(2 * Math.min(...values)) / 2, Math.ceil(2 * Math.max(...values)) / 2];
      });
      scale = clamp(
        Math.min(width / (right - left), (height - top - bottom) / (high - low)),
        SCALES[0],
        CLOSEST_FIT,
      );
      [x, y] = [(left + right) / 2, (low + high) / 2 + (top - bottom) / 2 / scale];
    }
    if (Math.hypot(x - this.x, y - this.y) * scale < 0.5 && Math.abs(scale / this.scale - 1) < 0.002)
      return false;
    this.#set(
      this.x + share * (x - this.x),
      this.y + share * (y - this.y),
      this.scale * (scale / this.scale) ** share,
    );
    return true;
  }

  #set(x, y, scale) {
    Object.assign(this, { x, y, scale, version: this.version + 1 });
  }
}
