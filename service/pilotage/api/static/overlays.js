// Fields that can be laid over the map, and their legend.

import { $, write } from "./page.js";
import { NO_VALUE, heatMap, placement, region } from "./rasters.js";

const CONTOURS = 14;

const OVERLAYS = {
  cost_to_go: {
    meaning: "cost to the goal",
    ramp: [
      [222, 214, 96],
      [58, 168, 128],
      [36, 116, 142],
      [58, 70, 136],
      [62, 30, 98],
    ],
    raster: (message) => message.cost_m,
    most: (raster) => raster.step * (NO_VALUE - 1),
    label: (most) => `${most.toFixed(0)} m`,
    contoured: true,
  },
  trackability: {
    meaning: "expected error, at worst",
    ramp: [
      [22, 96, 104],
      [60, 132, 104],
      [204, 168, 66],
      [222, 108, 62],
      [206, 58, 92],
    ],
    raster: (message) => message.error_m,
    most: (raster, setup) => 2 * setup.margin_m,
    label: (most) => `${(100 * most).toFixed(0)} cm`,
  },
};

export const chosenOverlay = () => document.querySelector("[name=overlay]:checked").value;

/** Shows the legend, and returns what the map needs to draw the overlay, if there is anything. */
export function prepareOverlay(latest, home) {
  const name = chosenOverlay();
  const overlay = OVERLAYS[name];
  $("overlay-key").hidden = !overlay;
  if (!overlay) return null;
  const raster = latest[name] && overlay.raster(latest[name]);
  const most = raster && overlay.most(raster, latest.setup);
  $("overlay-ramp").style.background =
    `linear-gradient(to right, ${overlay.ramp.map((stop) => `rgb(${stop})`)})`;
  write($("overlay-low"), raster ? "0" : "");
  write($("overlay-meaning"), raster ? overlay.meaning : "shown once there is a goal");
  write($("overlay-high"), raster ? overlay.label(most) : "");
  if (!raster) return null;
  const contours = new Path2D();
  for (let index = 1; overlay.contoured && index < CONTOURS; index++) {
    contours.addPath(region(raster, home, (value) => (index * most) / CONTOURS - value));
  }
  return { image: heatMap(raster, overlay.ramp, most), matrix: placement(raster, home), contours };
}
