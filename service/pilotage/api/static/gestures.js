// What pointers mean on the map.
//
// A click sends a goal. Holding first, or Shift, makes a drag give its heading. Dragging the goal moves it.
// Any other drag pans, and two fingers or the wheel zoom.

const SLOP_PX = 6;
const HOLD_MS = 400;
const AIM_PX = 16;

const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);

/** `map` has a `viewport`, `isOnGoal(pixel)`, `sketch(goal or null)`, `send(goal)` and `redraw()`. */
export function followGestures(canvas, map) {
  const pointers = new Map();
  let gesture = null;
  let holdTimer;

  function sketch(pixel) {
    const [x, y] = map.viewport.toPlace(gesture.kind === "carry" ? pixel : gesture.start);
    const [right, up] = [pixel[0] - gesture.start[0], gesture.start[1] - pixel[1]];
    const aimed = gesture.kind === "aim" && Math.hypot(right, up) > AIM_PX;
    gesture.goal = { x, y, yaw: aimed ? Math.atan2(up, right) : null };
    map.sketch(gesture.goal);
  }

  function abandon() {
    clearTimeout(holdTimer);
    gesture = null;
    map.sketch(null);
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.ctrlKey) return;
    const start = [event.offsetX, event.offsetY];
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, start);
    if (pointers.size > 1) return abandon();
    gesture = { kind: event.shiftKey ? "aim" : "press", start, began: event.timeStamp };
    holdTimer = setTimeout(() => sketch(pointers.get(event.pointerId)), HOLD_MS);
  });

  canvas.addEventListener("pointermove", (event) => {
    const [before, pixel] = [pointers.get(event.pointerId), [event.offsetX, event.offsetY]];
    if (!before) return;
    pointers.set(event.pointerId, pixel);
    if (gesture?.kind === "press") {
      if (distance(pixel, gesture.start) < SLOP_PX) return;
      clearTimeout(holdTimer);
      if (map.isOnGoal(gesture.start)) gesture.kind = "carry";
      // By the events' own times: on a busy page the timer may come first, and a pan must not become a goal.
      else if (event.timeStamp - gesture.began > HOLD_MS) gesture.kind = "aim";
      else abandon();
    }
    if (gesture) return sketch(pixel);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other)
      map.viewport.zoom(Math.max(distance(pixel, other), 1) / Math.max(distance(before, other), 1), other);
    else map.viewport.pan(pixel[0] - before[0], pixel[1] - before[1]);
    map.redraw();
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (gesture) {
      sketch([event.offsetX, event.offsetY]);
      map.send(gesture.goal);
    }
    abandon();
  });

  canvas.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    abandon();
  });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      map.viewport.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)), [
        event.offsetX,
        event.offsetY,
      ]);
      map.redraw();
    },
    { passive: false },
  );
}
