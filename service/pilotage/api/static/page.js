// What every part of the page needs. Text from the service goes in as textContent, never as markup.

export const $ = (id) => document.getElementById(id);

/** As in the style sheets: the width below which a phone's layout is used. */
export const NARROW_PX = 620;

const style = getComputedStyle(document.documentElement);

/** The colours in page.css, by name. */
export const palette = new Proxy(
  {},
  { get: (known, name) => (known[name] ??= style.getPropertyValue(`--${name}`).trim()) },
);

export function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Leaves equal text alone, so that it stays selected and is not read out again. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Clears a canvas at the screen's resolution, for drawing in CSS pixels. */
export function freshContext(canvas) {
  const ratio = Math.min(devicePixelRatio, 2);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(ratio, ratio);
  return Object.assign(context, {
    lineJoin: "round",
    lineCap: "round",
    font: `500 11px ${style.fontFamily}`,
  });
}

/** Fills a path if `fillStyle` is given, and strokes it if `strokeStyle` is. */
export function paint(context, path, { dashes = [], ...look }) {
  context.save();
  Object.assign(context, look).setLineDash(dashes);
  if (look.fillStyle) context.fill(path, "evenodd");
  if (look.strokeStyle) context.stroke(path);
  context.restore();
}

export function polylines(lines) {
  const path = new Path2D();
  for (const line of lines) line.forEach(([x, y], index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

let toastTimer;

export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 6000);
}
