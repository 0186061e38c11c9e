// The slow layer of the map: floor, overlay, obstacles, blind spots and the grid.

import { NARROW_PX, paint, palette, polylines } from "./page.js";
import { placement, region, softened } from "./rasters.js";

const OBSTACLE_RADIUS_M = 0.042;
const LEAST_GRID_PX = 48;

export function traceMap({ seen, clearance_m, far_clearance_m }, setup, home) {
  const { radius_m, footprint_m } = setup.body;
  const tight_m =
    Math.max(radius_m, ...(footprint_m ?? []).map((corner) => Math.hypot(...corner))) + setup.margin_m;
  const obstacle_m = Math.min(Math.max(OBSTACLE_RADIUS_M, seen.cell_m / 2), tight_m);
  const matrix = placement(seen, home);
  return {
    floor: region(softened(seen), home, (share) => share - 0.45),
    tight: region(clearance_m, home, (clear_m) => tight_m - clear_m),
    obstacles: region(clearance_m, home, (clear_m) => obstacle_m - clear_m),
    glimpsed: region(far_clearance_m, home, (clear_m) => obstacle_m - clear_m),
    corners: [
      [0, 0],
      [seen.columns, 0],
      [0, seen.rows],
      [seen.columns, seen.rows],
    ]
      .map(([x, y]) => matrix.transformPoint({ x, y }))
      .map(({ x, y }) => [x, y]),
  };
}

export function traceBlindSpots({ blinding }, home) {
  return blinding.levels.includes(1) ? region(blinding, home, (blinds) => blinds - 0.4) : null;
}

export function drawGround(context, viewport, home, { map, overlay, blindSpots }) {
  const pixel = 1 / viewport.scale;
  context.save();
  viewport.enter(context);
  if (map) {
    paint(context, map.floor, { fillStyle: palette.floor });
    if (overlay) drawOverlay(context, overlay, map.floor, pixel);
    context.save();
    context.clip(map.floor, "evenodd");
    paint(context, map.tight, { fillStyle: palette.tight });
    context.restore();
  }
  context.restore();
  drawGrid(context, viewport, home);
  viewport.enter(context);
  if (blindSpots) drawHatched(context, blindSpots, viewport);
  if (!map) return;
  paint(context, map.glimpsed, { fillStyle: palette.glimpsed });
  paint(context, map.obstacles, { fillStyle: palette.obstacle });
}

/** Dim where the floor has not been seen. */
function drawOverlay(context, { image, matrix, contours }, floor, pixel) {
  for (const alpha of [0.16, 0.85]) {
    context.save();
    if (alpha > 0.5) context.clip(floor, "evenodd");
    context.save();
    context.transform(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f);
    Object.assign(context, { globalAlpha: alpha }).drawImage(image, -0.5, -0.5);
    context.restore();
    paint(context, contours, { strokeStyle: palette.unseen, globalAlpha: 0.25, lineWidth: pixel });
    context.restore();
  }
}

function drawHatched(context, path, viewport) {
  const pixel = 1 / viewport.scale;
  const [[left, top], [right, bottom]] = [viewport.toPlace([0, 0]), viewport.toPlace(viewport.size)];
  const stripes = [];
  for (let x = left - (top - bottom); x < right; x += 8 * pixel)
    stripes.push([
      [x, bottom],
      [x + top - bottom, top],
    ]);
  paint(context, path, {
    fillStyle: `${palette.blind}38`,
    strokeStyle: palette.blind,
    lineWidth: 1.5 * pixel,
  });
  context.save();
  context.clip(path, "evenodd");
  paint(context, polylines(stripes), { strokeStyle: `${palette.blind}90`, lineWidth: pixel });
  context.restore();
}

/** Lines at round map coordinates, with their values along the edges. */
function drawGrid(context, viewport, home) {
  const [width, height] = viewport.size;
  const decade_m = 10 ** Math.floor(Math.log10(LEAST_GRID_PX / viewport.scale));
  const square_m = [1, 2, 5, 10]
    .map((n) => n * decade_m)
    .find((side_m) => side_m * viewport.scale >= LEAST_GRID_PX);
  const [low, high] = [viewport.toPlace([0, height]), viewport.toPlace([width, 0])];
  const lines = [];
  context.fillStyle = `${palette.muted}a0`;
  [home.x, home.y].forEach((home_m, axis) => {
    context.textAlign = axis ? "right" : "center";
    for (
      let index = Math.ceil((low[axis] + home_m) / square_m);
      index * square_m < high[axis] + home_m;
      index++
    ) {
      const place_m = index * square_m - home_m;
      const at = Math.round(viewport.toScreen([place_m, place_m])[axis]) + 0.5;
      const label = `${Number((index * square_m).toPrecision(12))} m`;
      lines.push(
        axis
          ? [
              [0, at],
              [width, at],
            ]
          : [
              [at, 0],
              [at, height],
            ],
      );
      if (!axis) context.fillText(label, at, height - 7);
      else if (at < height - 24 && width > NARROW_PX) context.fillText(label, width - 6, at - 4);
    }
  });
  paint(context, polylines(lines), { strokeStyle: "#9db8e00f", lineWidth: 1 });
}
