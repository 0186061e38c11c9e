"""What a set of navigation episodes adds up to."""

from collections import Counter
from collections.abc import Sequence

from pilotage.evaluation.episode import Episode, Trial
from pilotage.evaluation.statistics import Estimate, pooled_mean, proportion


def estimates_of(episodes: Sequence[Episode]) -> dict[str, Estimate]:
    frames = [len(episode.truth) for episode in episodes]
    return {
        "success_rate": proportion(sum(episode.success for episode in episodes), len(episodes)),
        "spl": pooled_mean([episode.spl for episode in episodes], 1),
        "location_error_m": pooled_mean([episode.location_errors_m.sum() for episode in episodes], frames),
        "angle_error_deg": pooled_mean([episode.angle_errors_deg.sum() for episode in episodes], frames),
        "violation_rate": pooled_mean([episode.violations.sum() for episode in episodes], frames),
        "duration_s": pooled_mean([episode.duration_s for episode in episodes], 1),
    }


def summary_of(episodes: Sequence[Episode]) -> dict[str, object]:
    estimates = estimates_of(episodes)
    return {
        "tasks": len(episodes),
        **{name: estimate.value for name, estimate in estimates.items()},
        "collisions": sum(episode.contacts > 0 for episode in episodes),
        "false_successes": sum(episode.false_success for episode in episodes),
        "failures": dict(Counter(episode.outcome for episode in episodes if not episode.success)),
        "ci95": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
    }


def row_of(trial: Trial, episode: Episode) -> dict[str, str | float]:
    return {
        "scene": trial.scene.name,
        "task": trial.task_number,
        "seed": trial.seed,
        "outcome": episode.outcome,
        "success": int(episode.success),
        "spl": episode.spl,
        "duration_s": episode.duration_s,
        "travelled_m": episode.travelled_m,
        "shortest_m": episode.shortest_m,
        "distance_m": episode.distance_m,
        "contacts": episode.contacts,
        "least_clearance_m": min(episode.clearance_m),
        "violation_rate": float(episode.violations.mean()),
        "location_error_m": float(episode.location_errors_m.mean()),
        "angle_error_deg": float(episode.angle_errors_deg.mean()),
        "lost_frames": episode.lost_frames,
        "held_by": ", ".join(f"{reason} {held_s:.1f} s" for reason, held_s in episode.held_s.items()),
    }
