// The quick layer of the map: the robot, where it has been, and where it means to go.

import { paint, palette, polylines } from "./page.js";

const SIGMAS_FOR_95_PERCENT = 2.448;
const VIEW_REACH_M = 2.6;
const ARROW = [
  [0.62, 0],
  [-0.42, 0.46],
  [-0.18, 0],
  [-0.42, -0.46],
  [0.62, 0],
];

function circle(radius) {
  const path = new Path2D();
  path.arc(0, 0, radius, 0, 2 * Math.PI);
  return path;
}

function at(context, { x, y, yaw }, draw) {
  context.save();
  context.translate(x, y);
  context.rotate(yaw ?? 0);
  draw();
  context.restore();
}

/** The context draws in metres, of which a screen's `pixel` is so many. */
export function drawIntentions(context, pixel, { trail, route, valid, rejected, plan }) {
  const line = (lines, strokeStyle, width, look) =>
    paint(context, polylines(lines), { strokeStyle, lineWidth: width * pixel, ...look });
  line([trail], `${palette.obstacle}80`, 1.8, { dashes: [0, 5 * pixel] });
  line([route], `${palette.route}26`, 9);
  line([route], palette.route, 2.5);
  for (const path of rejected) line([path], `${palette.rejected}c0`, 1.2);
  for (const path of valid) line([path], `${palette.valid}c0`, 1.2);
  line([plan], palette.unseen, 5.5, { globalAlpha: 0.5 });
  line([plan], palette.plan, 3);
}

export function drawView(context, pose, camera, pan_rad) {
  at(context, pose, () =>
    at(context, { x: camera.forward_m, y: camera.left_m, yaw: camera.yaw_rad + pan_rad }, () => {
      const light = context.createRadialGradient(0, 0, 0, 0, 0, VIEW_REACH_M);
      light.addColorStop(0, "#cfe6ff38");
      light.addColorStop(1, "#cfe6ff00");
      const wedge = polylines([[[0, 0]]]);
      wedge.arc(
        0,
        0,
        VIEW_REACH_M,
        -Math.atan2(camera.width - camera.cx, camera.fx),
        Math.atan2(camera.cx, camera.fx),
      );
      paint(context, wedge, { fillStyle: light });
    }),
  );
}

export function drawRobot(context, pixel, pose, body) {
  const radius_m = Math.max(body.radius_m, 7 * pixel);
  const outline = body.footprint_m
    ? polylines([[...body.footprint_m, body.footprint_m[0]]])
    : circle(radius_m);
  at(context, pose, () => {
    paint(context, outline, { fillStyle: palette.panel, strokeStyle: palette.plan, lineWidth: 2 * pixel });
    context.scale(radius_m, radius_m);
    paint(context, polylines([ARROW]), { fillStyle: palette.plan });
  });
}

/** Where the robot's edge may be: its body, grown by the 95% ellipse of its position. */
export function drawDoubt(context, pixel, { x, y }, [[xx, xy], [, yy]], radius_m) {
  const [mean, spread] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
  const [major, minor] = [mean + spread, mean - spread].map(
    (variance) => radius_m + SIGMAS_FOR_95_PERCENT * Math.sqrt(Math.max(variance, 0)),
  );
  const ellipse = new Path2D();
  ellipse.ellipse(x, y, major, minor, Math.atan2(2 * xy, xx - yy) / 2, 0, 2 * Math.PI);
  paint(context, ellipse, { fillStyle: `${palette.doubt}40`, strokeStyle: palette.doubt, lineWidth: pixel });
}

export function drawGoal(context, pixel, goal) {
  const radius_m = Math.max(goal.tolerance_m ?? 0, 11 * pixel);
  const look = { strokeStyle: palette.goal, lineWidth: 2 * pixel };
  at(context, goal, () => {
    paint(context, circle(radius_m), { fillStyle: `${palette.goal}30`, ...look });
    paint(context, circle(4 * pixel), { fillStyle: palette.goal });
    if (goal.yaw === null) return;
    const [tip, barb] = [radius_m + 24 * pixel, 7 * pixel];
    paint(
      context,
      polylines([
        [
          [radius_m, 0],
          [tip, 0],
        ],
        [
          [tip - barb, barb],
          [tip, 0],
          [tip - barb, -barb],
        ],
      ]),
      look,
    );
  });
}
