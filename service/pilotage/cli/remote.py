"""What the commands that talk to a running service share."""

import argparse
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pilotage.cli.console import Subparsers, add_json_option, show
from pilotage_protocol.addresses import DEFAULT_URL
from pilotage_protocol.errors import PilotageError

if TYPE_CHECKING:
    import httpx

    from pilotage_client.client import Client, RemoteRobot
    from pilotage_protocol.schemas import Goal, RobotStatus


def add_command(
    subparsers: Subparsers,
    name: str,
    summary: str,
    run: Callable[["Client", argparse.Namespace], None],
    chooses_robot: bool = True,
) -> argparse.ArgumentParser:
    def run_connected(options: argparse.Namespace) -> None:
        from pilotage_client.client import Client

        with Client(*url_and_token(options)) as client:
            run(client, options)

    parser = subparsers.add_parser(name, help=summary, description=summary)
    if chooses_robot:
        parser.add_argument("--robot", metavar="NAME", help="needed only to choose among several")
    parser.add_argument("--url", default=DEFAULT_URL, help="of the service (default: %(default)s)")
    parser.add_argument("--token", help="default: PILOTAGE_TOKEN, or that of the service on this machine")
    add_data_option(parser)
    add_json_option(parser)
    parser.set_defaults(run=run_connected)
    return parser


def add_data_option(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("PILOTAGE_DATA_DIR") or None
    parser.add_argument(
        "--data", metavar="DIR", type=Path, default=default, help="the service's, for its keys"
    )


def parse_url(url: str) -> "httpx.URL":
    from pilotage_client.calls import connection_settings

    parsed: httpx.URL = connection_settings(url, None)["base_url"]
    return parsed


def port_of(url: "httpx.URL") -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def url_and_token(options: argparse.Namespace) -> tuple[str, str | None]:
    """The token on the disk goes only to where its service listens: other loopback ports may be tunnels."""
    from pilotage.runtime.addresses import is_loopback
    from pilotage.runtime.keys import keys_folder, read_token, token_file, url_file

    if token := options.token or os.environ.get("PILOTAGE_TOKEN"):
        return options.url, token
    url, folder = parse_url(options.url), keys_folder(options.data)
    with suppress(
        OSError, ValueError, PilotageError
    ):  # The service may need none, and a stop must get through.
        own = parse_url(url_file(folder, port_of(url)).read_text("utf-8").strip())
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(own.host, own.host)
        if is_loopback(host) and url.scheme == own.scheme and url.host in (host, own.host, "localhost"):
            # localhost is two addresses, and a tunnel may hold the other. A certificate needs the name kept.
            exact = url if url.scheme == "https" else url.copy_with(host=host)
            return str(exact), read_token(token_file(folder))
    return options.url, None


def chosen_robot(client: "Client", options: argparse.Namespace) -> "RemoteRobot":
    if options.robot is not None:
        return client.robot(options.robot)
    known = client.robots()
    names = [status.name for status in known if status.connected] or [status.name for status in known]
    if not names:
        raise PilotageError("no robot has connected to the service")
    if len(names) > 1:
        raise PilotageError(f"choose a robot with --robot: {', '.join(names)}")
    return client.robot(names[0])


def show_goal(goal: "Goal", options: argparse.Namespace) -> None:
    print(goal.model_dump_json() if options.json else _describe_goal(goal))


def show_status(status: "RobotStatus", options: argparse.Namespace) -> None:
    print(status.model_dump_json() if options.json else _describe_status(status))


def show_statuses(statuses: Sequence["RobotStatus"], options: argparse.Namespace) -> None:
    if options.json:
        show({"robots": [status.model_dump(mode="json") for status in statuses]}, as_json=True)
    else:
        print("\n".join(map(_describe_status, statuses)) or "no robot has connected to the service")


def _describe_goal(goal: "Goal") -> str:
    reason = f" ({goal.reason})" if goal.reason else ""
    distance = "" if goal.distance_m is None else f", {goal.distance_m:.2f} m away"
    return f"goal {goal.id} at ({goal.x:.2f}, {goal.y:.2f}): {goal.state}{reason}{distance}"


def _describe_status(status: "RobotStatus") -> str:
    reason = f" ({status.reason})" if status.reason else ""
    lines = [f"{status.name}: {status.state}{reason}"]
    if status.detail:
        lines.append("".join(c if c.isprintable() else " " for c in status.detail))  # a robot chose the words
    if pose := status.pose:
        lines.append(f"at ({pose.x:.2f}, {pose.y:.2f}), yaw {pose.yaw:.2f}, tracking {status.tracking}")
    if status.goal:
        lines.append(_describe_goal(status.goal))
    if latency := status.latency_ms:
        timing = f"latency {latency.p50:.1f} ms (99th percentile {latency.p99:.1f})"
        lines.append(f"{status.controller}, {timing}, {status.dropped_frames} frames dropped")
    return "\n  ".join(lines)
