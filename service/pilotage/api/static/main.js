// Finds the robots, follows the chosen one, and joins the controls to the service.

import { order, request, robotPath } from "./api.js";
import { Charts } from "./charts.js";
import { Link } from "./link.js";
import { LiveMap } from "./map.js";
import { chosenOverlay } from "./overlays.js";
import { $, write } from "./page.js";
import { chosenCap, showCap, showEvent, showOptions, showPicture, showState, showStatus } from "./panels.js";
import { unpack } from "./rasters.js";
import { Stick } from "./stick.js";

const SURVEY_MS = 1500;
const EARLIER_EVENTS = 150;
const PICTURES = ["colour", "depth", "model"];

let name = new URLSearchParams(location.search).get("robot");
let link = null;
let isLive = false;
/** The last message of each topic. */
let latest = {};
let lastGoal = null;
let lastChange = null;
let lastEventId = 0;

const command = (failure, method, path, body) => order(failure, method, `${robotPath(name)}/${path}`, body);
const charts = new Charts();
const map = new LiveMap((goal) => isLive && command("The goal was not set", "POST", "goals", goal));
const stick = new Stick(() => {
  if (!isLive) return null;
  const { body } = latest.setup;
  const { status, time } = latest.status;
  const speed_mps = Math.min(body.max_speed_mps, status.speed_cap_mps ?? Infinity);
  return { path: robotPath(name), limits: [speed_mps, 0.7 * body.max_turn_radps], seenAt: time };
});

function setLive(live, label) {
  isLive = live;
  if (!live) stick.letGo();
  document.body.classList.toggle("offline", !live);
  $("link").dataset.tone = live ? "good" : "warn";
  write($("link"), label);
}

function showOffline() {
  setLive(false, "Reconnecting");
  const sentence = "What you see is old, and the robot may still be driving. Trying again.";
  showState({ tone: "bad", headline: "No link to the service", sentence });
}

function forget() {
  latest = {};
  lastGoal = null;
  stick.letGo();
  map.reset();
  charts.reset();
  for (const type of PICTURES) showPicture({ type });
}

function noteEvent(event) {
  showEvent(event, lastChange);
  lastEventId = event.id;
  const hasMovedOn =
    event.status &&
    (event.status.reason === "manual" || event.status.map_id !== (lastChange ?? event.status).map_id);
  lastChange = event.status ?? lastChange;
  lastGoal = hasMovedOn ? null : (event.goal ?? lastGoal);
}

async function receive(messages, isWanted) {
  await Promise.all(messages.map(unpack));
  if (!isWanted()) return;
  const setup = messages.find(({ type }) => type === "setup");
  if (setup && setup.map_id !== latest.setup?.map_id) forget();
  for (const message of messages) {
    latest[message.type] = message;
    if (PICTURES.includes(message.type)) showPicture(message);
    if (message.type === "event") noteEvent(message.event);
  }
  setLive(true, "Live");
  showStatus(latest.status.status, latest.setup.body, lastGoal);
  map.update(latest, new Set(messages.map(({ type }) => type)));
  charts.update(latest);
}

function unfollow() {
  link?.close();
  link = null;
}

function follow() {
  unfollow();
  const lost = () => {
    link = null;
    showOffline();
  };
  link = new Link(name, { after: lastEventId, extraTopic: chosenOverlay(), receive, lost });
}

/** Keeps the list of robots, and opens the link whenever it is down. */
async function survey() {
  const robots = await request("GET", "robots");
  const names = robots.map((robot) => robot.name);
  name ??= (robots.find((robot) => robot.connected) ?? robots[0])?.name;
  // Another robot never takes the place of the one that is being watched: the next click would move it.
  showOptions($("robots"), !name || names.includes(name) ? names : [name, ...names]);
  Object.assign($("robots"), { value: name, hidden: !name });
  $("stop-all").hidden = names.length < 2;
  if (link) return;

  const service = await request("GET", "service");
  showOptions($("controller"), service.controllers);
  for (const control of document.querySelectorAll("[data-orders]")) control.disabled = service.read_only;
  $("view-only").hidden = !service.read_only;
  $("stick").hidden = service.read_only;
  if (names.includes(name)) {
    lastEventId = Math.max(service.latest_event_id - EARLIER_EVENTS, 0);
    lastChange = null;
    $("events").replaceChildren();
    return follow();
  }
  setLive(false, "Connected");
  const sentence = "Start one with “pilotage sim” or “pilotage-robot realsense”. It will appear here.";
  showState({ tone: "", headline: `Waiting for ${name ?? "a robot"}`, sentence });
}

function stop(all) {
  stick.letGo();
  order("THE ROBOT MAY NOT HAVE STOPPED", "POST", all || !name ? "stop" : `${robotPath(name)}/stop`);
}

/** While a setting is being changed, statuses leave its control alone. */
function bindSetting(control, send) {
  control.addEventListener("input", () => (control.dataset.editing = "yes"));
  control.addEventListener("blur", () => delete control.dataset.editing);
  control.addEventListener("change", () => send().then(() => delete control.dataset.editing));
}

const CLICKS = {
  stop: () => stop(false),
  "stop-all": () => stop(true),
  resume: () => command("The stop was not released", "POST", "resume"),
  pause: () => command("The robot was not paused", "POST", "pause"),
  continue: () => command("The robot did not continue", "POST", "continue"),
  cancel: () => command("The goal was not cancelled", "DELETE", `goals/${latest.status.status.goal.id}`),
};
for (const [id, act] of Object.entries(CLICKS)) $(id).addEventListener("click", act);
// A finger that slides on the button, or a second finger beside the one on the stick, makes no click.
$("stop").addEventListener("pointerdown", (event) => event.pointerType === "touch" && stop(false));
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.repeat && !$("sign-in").open && stop(false),
);

bindSetting($("controller"), () =>
  command("The controller was not changed", "PUT", "controller", { name: $("controller").value }),
);
bindSetting($("cap"), () =>
  command("The speed was not capped", "PUT", "speed-cap", { max_mps: chosenCap() }),
);
$("cap").addEventListener("input", showCap);
$("overlays").addEventListener("change", () => {
  delete latest.cost_to_go;
  map.changeOverlay();
  if (link) follow();
});
$("robots").addEventListener("change", () => {
  name = $("robots").value;
  history.replaceState(null, "", `?${new URLSearchParams({ robot: name })}`);
  unfollow();
  setLive(false, "Connecting");
  showState({ tone: "", headline: "Connecting", sentence: "" });
  forget();
  survey().catch(showOffline);
});

for (;;) {
  if (!document.hidden && !$("sign-in").open) await survey().catch(() => link || showOffline());
  await new Promise((resolve) => setTimeout(resolve, SURVEY_MS));
}
