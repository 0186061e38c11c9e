// Rasters from the service, and smooth outlines of the regions in them.

export const NO_VALUE = 255;

/** Replaces each of a message's rasters by one whose `levels` are bytes. */
export async function unpack(message) {
  for (const raster of Object.values(message).filter((part) => part?.levels)) {
    const packed = Uint8Array.from(atob(raster.levels), (character) => character.charCodeAt(0));
    const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
    raster.levels = new Uint8Array(await new Response(stream).arrayBuffer());
  }
}

/** From (column, row) to metres from `home`, which keeps numbers small enough for a canvas. */
export function placement({ origin, cell_m }, home) {
  return new DOMMatrix()
    .translate(origin.x - home.x, origin.y - home.y)
    .rotate((origin.yaw * 180) / Math.PI)
    .scale(cell_m);
}

/** Rounds the corners of a raster of ones and zeros. */
export function softened(raster) {
  const { columns, levels: sharp } = raster;
  const blur = (cells, by) =>
    cells.map((level, at) => (2 * level + (cells[at - by] ?? 0) + (cells[at + by] ?? 0)) / 4);
  return { ...raster, levels: blur(blur(Float32Array.from(sharp), 1), columns) };
}

/** The region where `depth(value)` is positive, by marching squares. */
export function region(raster, home, depth) {
  const { columns, rows, levels, step } = raster;
  const width = columns + 2; // A border of outside cells closes every outline.
  const depths = new Float32Array(width * (rows + 2)).fill(-1);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      depths[(row + 1) * width + column + 1] = depth(levels[row * columns + column] * step);
    }
  }

  // An edge between two cells is numbered 2 * cell for the one to its right, and one more for the one above.
  const following = new Map();
  for (let cell = 0; cell < depths.length - width - 1; cell++) {
    const first = depths[cell] > 0;
    if (
      first === depths[cell + 1] > 0 &&
      first === depths[cell + width] > 0 &&
      first === depths[cell + width + 1] > 0
    )
      continue;
    const inside = [cell, cell + 1, cell + width + 1, cell + width].map((corner) => depths[corner] > 0);
    const edges = [2 * cell, 2 * cell + 3, 2 * (cell + width), 2 * cell + 1];
    for (let side = 0; side < 4; side++) {
      if (!inside[side] || inside[(side + 1) % 4]) continue;
      let exit = side + 1;
      while (!inside[(exit + 1) % 4]) exit++;
      following.set(edges[side], edges[exit % 4]);
    }
  }

  const outline = new Path2D();
  for (let [edge] of following) {
    const loop = [];
    while (following.has(edge)) {
      const [cell, upward, next] = [edge >> 1, edge & 1, following.get(edge)];
      const share = depths[cell] / (depths[cell] - depths[cell + (upward ? width : 1)]);
      loop.push([
        (cell % width) - 1 + (upward ? 0 : share),
        Math.floor(cell / width) - 1 + (upward ? share : 0),
      ]);
      following.delete(edge);
      edge = next;
    }
    const after = (index) =>
      loop.at(index).map((value, axis) => (value + loop[(index + 1) % loop.length][axis]) / 2);
    outline.moveTo(...after(-1));
    loop.forEach((point, index) => outline.quadraticCurveTo(...point, ...after(index)));
  }
  const placed = new Path2D();
  placed.addPath(outline, placement(raster, home));
  return placed;
}

/** A pixel for each cell, coloured along a ramp of [red, green, blue] stops that ends at the value `most`. */
export function heatMap({ columns, rows, levels, step }, ramp, most) {
  const shades = Array.from({ length: NO_VALUE }, (_, level) => {
    const along = Math.min((level * step) / most, 0.999) * (ramp.length - 1);
    const [low, high] = ramp.slice(Math.floor(along));
    return [...low.map((channel, index) => channel + (along % 1) * (high[index] - channel)), 255];
  });
  const image = new ImageData(columns, rows);
  levels.forEach((level, cell) => level === NO_VALUE || image.data.set(shades[level], 4 * cell));
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
