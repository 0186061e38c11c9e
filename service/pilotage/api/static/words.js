// Every reason that the service gives, as a tone, a headline and a sentence.

const REASONS = {
  no_goal: ["", "Ready", "Click anywhere on the map to send the robot there."],
  paused: ["warn", "Paused", "The robot stands still and keeps its goals until you continue."],
  stopped: ["bad", "Stopped", "Someone pressed stop. After it is released, nothing moves until a new goal."],
  stopped_on_robot: [
    "bad",
    "Stopped on the robot",
    "Its own program stopped it. Check it before you release the stop.",
  ],
  disconnected: [
    "bad",
    "Robot offline",
    "It said goodbye or fell silent. Without commands, its wheels stop.",
  ],
  no_frames: ["bad", "No camera frames", "The robot is connected, but no usable picture is arriving."],
  link_too_slow: ["bad", "Link too slow", "Commands reach the robot too late to drive on."],
  tracking_lost: ["bad", "Lost", "What the camera sees does not match the map."],
  no_floor: ["warn", "No floor in view", "Check the camera's height, pitch and depth scale."],
  depth_scale: [
    "bad",
    "Depth looks wrong",
    "The floor seems much too near or too far. Check the depth scale and height.",
  ],
  map_full: ["bad", "Map full", "The map has reached the service's limit of memory."],
  planning: ["good", "Planning", "Working out a route."],
  looking: ["good", "Looking", "Moving to see floor that it has to cross."],
  avoiding_blind_spot: [
    "blind",
    "Going round a blind spot",
    "The camera went blind on the short way, so it takes a longer one.",
  ],
  avoiding_poor_view: ["blind", "Going round a poor view", "The short way shows too little to track by."],
  crossing_blind_spot: [
    "blind",
    "Crossing a blind spot",
    "There is no better way, so it goes on by dead reckoning.",
  ],
  crossing_poor_view: ["blind", "Crossing a poor view", "There is little to track by, and no better way."],
  backing_out: [
    "blind",
    "Blind: backing out",
    "The camera sees nothing here, so it reverses along its own track.",
  ],
  too_uncertain: ["bad", "Too unsure of its position", "It cannot safely go on, or claim to have arrived."],
  manual: ["good", "Driving by hand", "The guard still keeps it on floor that it has seen to be clear."],
  guard: [
    "warn",
    "Held back by the guard",
    "It must be able to stop within space that it has seen to be clear.",
  ],
  no_safe_motion: ["warn", "No safe move", "Every plan comes too close to an obstacle."],
  settling: ["good", "Arriving", "Coming to rest at the goal."],
  dwelling: ["good", "Waiting at the goal", "It was asked to stay a while."],
  arrived: ["good", "Arrived", "At rest at the goal. Click the map for another."],
  goal_blocked: ["bad", "Goal blocked", "Obstacles leave the robot no room there."],
  goal_too_far: ["bad", "Goal too far", "Choose a nearer one."],
  no_route: ["bad", "No route", "Every way to the goal is closed or too narrow."],
  no_progress: ["bad", "No progress", "The robot got no nearer for too long."],
  stalled: ["bad", "Stalled", "Commands produce no motion: the wheels are blocked, or the camera is stuck."],
  timed_out: ["bad", "Timed out", "The goal's time ran out."],
  cancelled: ["", "Cancelled", "Someone cancelled the goal."],
  replaced: ["", "Replaced", "A newer goal took its place."],
  earlier_goal_failed: ["warn", "An earlier goal failed", "The goals queued behind it were dropped."],
  internal_error: ["bad", "Stopped by a fault", "Part of the service failed. Its log has the details."],
  shutdown: ["bad", "Shutting down", "The service is ending, and has stopped the robot."],
};
const DRIVING = ["good", "Driving", "Choosing among fresh plans at every frame."];

/** No reason means that the robot drives freely. */
export function explain(reason, detail) {
  const [tone, headline, sentence] = reason
    ? (REASONS[reason] ?? ["warn", reason.replaceAll("_", " "), ""])
    : DRIVING;
  return { tone, headline, sentence: detail ? `${sentence} “${detail}”` : sentence };
}
