// Hold-to-drive. An order lasts 0.4 s, so whatever ends this page, or its link, also ends the motion.

import { request } from "./api.js";
import { $, clamp, toast } from "./page.js";

const REPEAT_MS = 100;
const DEAD_ZONE = 0.15;
const KEY_SHARE = 0.6;
const KEYS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

const beyondDeadZone = (share) =>
  (Math.sign(share) * Math.max(Math.abs(share) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);

export class Stick {
  /** Right and up, from -1 to 1; null while it is not held. */
  #lean = null;
  #keys = new Set();
  #sending = false;
  #wake = () => {};
  #seat;

  /** `seat()` gives the robot's `path`, its `limits` of speed and turn rate, and `seenAt`; or null. */
  constructor(seat) {
    this.#seat = seat;
    const pad = $("stick");
    const lean = ({ clientX, clientY }) => {
      const { x, y, width } = pad.getBoundingClientRect();
      this.#hold(
        [clientX - x - width / 2, y + width / 2 - clientY].map((offset) =>
          clamp(offset / (0.4 * width), -1, 1),
        ),
      );
    };
    pad.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pad.setPointerCapture(event.pointerId);
      lean(event);
    });
    pad.addEventListener(
      "pointermove",
      (event) => this.#lean && pad.hasPointerCapture(event.pointerId) && lean(event),
    );
    pad.addEventListener("keydown", (event) => this.#key(event));
    pad.addEventListener("keyup", (event) => this.#key(event));
    pad.addEventListener("contextmenu", (event) => event.preventDefault());
    for (const ending of ["lostpointercapture", "blur"]) pad.addEventListener(ending, () => this.letGo());
    document.addEventListener("visibilitychange", () => this.letGo());
  }

  /** Driving starts again only with a fresh press. */
  letGo() {
    this.#keys.clear();
    this.#show(null);
    this.#wake();
  }

  #key(event) {
    // A key that is let go while Command is down is never reported on macOS.
    if (event.metaKey) return this.letGo();
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    if (event.repeat) return;
    this.#keys[event.type === "keydown" ? "add" : "delete"](event.key);
    if (this.#keys.size === 0) return this.letGo();
    this.#hold(
      [0, 1].map((axis) => [...this.#keys].reduce((sum, key) => sum + KEY_SHARE * KEYS[key][axis], 0)),
    );
  }

  #show(lean) {
    this.#lean = lean;
    $("stick").classList.toggle("held", lean !== null);
    $("knob").style.translate = lean ? `${30 * lean[0]}px ${-30 * lean[1]}px` : "";
  }

  #hold(lean) {
    if (!this.#seat()) return;
    this.#show(lean);
    if (!this.#sending) this.#drive(this.#seat().path);
  }

  /** One request at a time, so that none can arrive after the one that lets go. */
  async #drive(robot) {
    const steering = `${robot}/steering`;
    this.#sending = true;
    while (this.#lean) {
      try {
        const { path, limits, seenAt } = this.#seat();
        if (path !== robot) break;
        const [right, up] = this.#lean.map(beyondDeadZone);
        const pause = new Promise((resolve) => setTimeout((this.#wake = resolve), REPEAT_MS));
        await request("PUT", steering, {
          forward_mps: up * limits[0],
          turn_radps: -right * limits[1],
          seen_at: seenAt,
        });
        await pause;
      } catch (error) {
        this.letGo();
        toast(`Driving ended: ${error.message}.`);
      }
    }
    await request("DELETE", steering).catch(() => {}); // The last order lapses by itself.
    this.#sending = false;
    if (this.#lean) this.#hold(this.#lean);
  }
}
