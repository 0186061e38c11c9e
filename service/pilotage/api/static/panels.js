// The parts of the page that are words, pictures and settings.

import { $, element, write } from "./page.js";
import { explain } from "./words.js";

const MOST_EVENTS = 60;
const ROUTINE = new Set([null, "no_goal", "planning", "settling", "guard", "looking", "no_safe_motion"]);

const fixed = (value, digits) => value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");

/** Without a `status`, there is nothing to press. */
export function showState({ tone, headline, sentence }, status) {
  $("state").dataset.tone = tone;
  write($("headline"), headline);
  write($("explanation"), sentence);
  const { state, goal } = status ?? {};
  write($("goal"), Number.isFinite(goal?.distance_m) ? `${goal.distance_m.toFixed(1)} m to go` : "");
  $("resume").hidden = state !== "stopped";
  $("continue").hidden = state !== "paused";
  $("pause").hidden = goal?.state !== "active";
  $("cancel").hidden = !goal;
}

/** An idle robot is shown with how its `lastGoal` ended. */
export function showStatus(status, body, lastGoal) {
  const hasEnded = status.reason === "no_goal" && ["succeeded", "failed"].includes(lastGoal?.state);
  const words = explain(hasEnded ? lastGoal.reason : status.reason, status.detail);
  if (hasEnded && lastGoal.state === "failed")
    words.headline = `Goal failed: ${words.headline.toLowerCase()}`;
  showState(words, status);
  const { pose } = status;
  write(
    $("pose"),
    pose
      ? `x ${fixed(pose.x, 2)}    y ${fixed(pose.y, 2)}    yaw ${fixed((pose.yaw * 180) / Math.PI, 0)}°`
      : "–",
  );
  $("cap").max = body.max_speed_mps;
  if (!$("controller").dataset.editing) $("controller").value = status.controller;
  if (!$("cap").dataset.editing) $("cap").value = status.speed_cap_mps ?? body.max_speed_mps;
  showCap();
}

/** The top of the slider is no cap at all. */
export function chosenCap() {
  const { valueAsNumber, max, step } = $("cap");
  return valueAsNumber + Number(step) / 2 < Number(max) - Number(step) / 4 ? valueAsNumber : null;
}

export function showCap() {
  write($("cap-value"), chosenCap() === null ? "none" : `${chosenCap().toFixed(2)} m/s`);
}

export function showPicture({ type, jpeg }) {
  $(type).hidden = !jpeg;
  if (jpeg) $(type).src = `data:image/jpeg;base64,${jpeg}`;
}

export function showOptions(select, names) {
  if (names.join() === [...select.options].map(({ value }) => value).join()) return;
  select.replaceChildren(...names.map((name) => new Option(name, name)));
}

/** `before` is the robot's status in the last event that had one. */
export function showEvent(event, before) {
  const [tone, text] = event.goal ? describeGoal(event.goal) : describeChange(event.status, before);
  if (!text || text === $("events").querySelector("span")?.textContent) return;
  const item = element("li");
  const time = new Date(1000 * event.time).toLocaleTimeString([], { hourCycle: "h23" });
  item.dataset.tone = tone;
  item.append(element("span", { textContent: text }), element("time", { textContent: time }));
  $("events").prepend(item);
  $("events").children[MOST_EVENTS]?.remove();
}

function describeChange({ reason, detail, connected }, before) {
  if (reason === "no_frames" && connected && !before?.connected) return ["good", "Connected"];
  if (ROUTINE.has(reason) || (reason === before?.reason && detail === before.detail)) return [];
  const { tone, headline } = explain(reason);
  return [tone, detail ? `${headline}: ${detail}` : headline];
}

function describeGoal(goal) {
  const place = `(${fixed(goal.x, 1)}, ${fixed(goal.y, 1)})`;
  return (
    {
      active: ["", `Heading for ${place}`],
      queued: ["", `Queued ${place}`],
      succeeded: ["good", `Arrived at ${place}`],
      failed: ["bad", `Gave up on ${place}: ${explain(goal.reason).headline.toLowerCase()}`],
      cancelled: ["", `Cancelled ${place}`],
    }[goal.state] ?? []
  );
}
