// The last minute of speed, tracking, latency and rates.

import { $, freshContext, paint, palette, polylines, write } from "./page.js";

const SPAN_S = 60;
const LEAST_SPAN_S = 10;
const PERIOD_S = 0.25;
const GAP_S = 2;
const TRACKING_TONES = { good: "good", degraded: "warn", lost: "bad" };

/** Each has a main series, a faint one behind it, and the least value that its axis reaches. */
const CHARTS = {
  speed: ({ belief, plan, setup }) => ({
    values: [belief?.forward_mps, plan?.command[0]].map((speed) => speed && Math.abs(speed)),
    least: setup.body.max_speed_mps,
    colour: "good",
    figure: [2, "m/s"],
    note: `commanded ${Math.abs(plan?.command[0] ?? 0).toFixed(2)}`,
  }),
  tracking: ({ status: { status } }) => ({
    values: [status.pose_std && 100 * Math.max(status.pose_std.x, status.pose_std.y, status.drift_m ?? 0)],
    least: 5,
    colour: "doubt",
    figure: [1, "cm"],
    note: `tracking ${status.tracking}`,
    tone: TRACKING_TONES[status.tracking],
  }),
  latency: ({ status: { status } }) => ({
    values: [status.latency_ms?.p50, status.latency_ms?.p99],
    least: 10,
    colour: "valid",
    figure: [1, "ms"],
    note: status.latency_ms ? `p99 ${status.latency_ms.p99.toFixed(0)} ms` : "",
  }),
  rates: ({ status: { status } }) => ({
    values: [status.rates_hz.control, status.rates_hz.frames],
    least: 12,
    colour: "blind",
    figure: [0, "Hz"],
    note: ["frames", "map", "route"]
      .map((stage) => `${stage} ${status.rates_hz[stage].toFixed(0)}`)
      .join(" · "),
  }),
};

export class Charts {
  #samples = [];

  reset() {
    this.#samples = [];
  }

  update(latest) {
    const { time } = latest.status;
    if (time - this.#samples.at(-1)?.time < PERIOD_S) return;
    const readings = Object.fromEntries(Object.entries(CHARTS).map(([id, read]) => [id, read(latest)]));
    this.#samples = [...this.#samples.filter((sample) => sample.time > time - SPAN_S), { time, readings }];
    for (const [id, { values, figure, note, tone }] of Object.entries(readings)) {
      const [, number, small, canvas] = $(id).children;
      write(number, `${values[0]?.toFixed(figure[0]) ?? "–"} ${figure[1]}`);
      write(small, note);
      small.dataset.tone = tone ?? "";
      draw(
        canvas,
        this.#samples.map((sample) => ({ age_s: time - sample.time, ...sample.readings[id] })),
      );
    }
  }
}

function draw(canvas, samples) {
  const context = freshContext(canvas);
  const [width, height] = [canvas.clientWidth - 1, canvas.clientHeight - 1];
  const { least, colour } = samples.at(-1);
  const most = 1.1 * Math.max(least, ...samples.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const left = ({ age_s }) => width * (1 - age_s / Math.max(samples[0].age_s, LEAST_SPAN_S));
  const stretches = (series) => {
    const lines = [];
    samples.forEach((sample, index) => {
      if (!index || samples[index - 1].age_s - sample.age_s > GAP_S) lines.push([]);
      lines.at(-1).push([left(sample), height * (1 - (sample.values[series] ?? 0) / most)]);
    });
    return lines;
  };

  samples.forEach((sample, index) => {
    if (!index || !["warn", "bad"].includes(sample.tone)) return;
    context.fillStyle = `${palette[sample.tone]}40`;
    const [from, to] = [samples[index - 1], sample].map(left).map(Math.round);
    context.fillRect(from, 0, to - from, height);
  });
  const fade = context.createLinearGradient(0, 0, 0, height);
  fade.addColorStop(0, `${palette[colour]}48`);
  fade.addColorStop(1, `${palette[colour]}06`);
  const areas = stretches(0).map((line) => [[line[0][0], height], ...line, [line.at(-1)[0], height]]);
  paint(context, polylines(areas), { fillStyle: fade });
  paint(context, polylines(stretches(1)), { strokeStyle: `${palette.muted}70`, lineWidth: 1 });
  paint(context, polylines(stretches(0)), { strokeStyle: palette[colour], lineWidth: 1.5 });
}
