"""deploy/: each file by its own checker, and the containers' commands as plain processes on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from pilotage.jit import cache_folder
from tests.support.services import Process
from tests.support.waiting import wait_for

CHECKOUT = Path(__file__).parents[2]
DEPLOY = CHECKOUT / "deploy"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="deploy/ is for Linux")]


def tool(name):
    """CI must have it."""
    if not shutil.which(name):
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"needs {name}; .ci/run says where it comes from")
    return name


def output_of(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize(
    "command",
    [
        "hadolint Dockerfile",
        "docker-compose --file compose.yaml config --quiet",
        "promtool check config --syntax-only prometheus.yml",
        "kubernetes-validate --strict kubernetes.yaml",
    ],
)
def test_its_checker_accepts_it(command):
    name, *arguments = command.split()
    output_of(tool(name), *arguments, cwd=DEPLOY)


@pytest.mark.parametrize("name", ["pilotage.service", "pilotage-robot.service"])
def test_a_unit_is_valid_and_its_command_is_understood(name, tmp_path):
    unit = (DEPLOY / name).read_text().replace("/opt/pilotage", sys.prefix)
    (tmp_path / name).write_text(unit)
    assert name not in output_of(tool("systemd-analyze"), "verify", tmp_path / name)
    program, command, *arguments = re.search("ExecStart=(.*)", unit)[1].split()
    usage = output_of(program, command, "--help")
    assert all(f"{option} " in usage for option in arguments[::2])


def test_each_pod_has_an_address_of_its_own_for_robots():
    pods, *services = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    selectors = [service["spec"]["selector"] for service in services if "type" in service["spec"]]
    names = [f"{pods['metadata']['name']}-{number}" for number in range(pods["spec"]["replicas"])]
    assert selectors == [{"statefulset.kubernetes.io/pod-name": name} for name in names]


def free_ports(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def install(instructions, source):
    source.mkdir()
    for *names, _ in (line.split() for line in instructions("COPY") if "--from" not in line):
        for name in names:
            (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, source / name)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"
    output_of("sh", "-c", instructions("RUN")[0], cwd=source, env=environment)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("installs", [False, pytest.param(True, marks=pytest.mark.soak)])
def test_the_composed_stack_runs_without_containers(tmp_path, installs):
    prometheus = tool("prometheus")
    http, stream, metrics = (f"127.0.0.1:{port}" for port in free_ports(3))

    def here(file):
        """The file, with this test's folders and addresses."""
        text = (DEPLOY / file).read_text().replace("\\\n", "").replace("$$", "$")
        text = re.sub(r"/(opt/pilotage|data|handover)\b", rf"{tmp_path}/\1", text)
        text = re.sub(r"(0\.0\.0\.0|127\.0\.0\.1|service):8000", http, text)
        text = re.sub(r"(0\.0\.0\.0|service):5555", stream, text)
        return text.replace("pilotage pair", f"pilotage pair --url http://{http}")

    def instructions(name):
        return re.findall(rf"^{name} (.*)", here("Dockerfile"), re.MULTILINE)

    for folder in ("data", "handover"):
        (tmp_path / folder).mkdir()
    environment = dict(
        word.replace("$PATH", os.defpath).split("=") for word in instructions("ENV")[0].split()
    )
    if installs:
        install(instructions, tmp_path / "src")
    else:
        environment |= {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "PILOTAGE_CACHE": str(cache_folder()),
        }
    environment["PILOTAGE_SECURE"] = "true"  # as listening on every interface would
    options = {"program": [], "cwd": tmp_path, "env": environment}
    health = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
    containers = yaml.safe_load(here("compose.yaml"))["services"]
    (tmp_path / "prometheus.yml").write_text(here("prometheus.yml"))

    serving_metrics = (
        f"--web.listen-address={metrics}",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=metrics",
    )

    def robots_in_prometheus():
        with suppress(httpx.TransportError, ValueError):
            query = {"query": '{__name__=~"pilotage_.*", robot="sim"}'}
            answer = httpx.get(f"http://{metrics}/api/v1/query", params=query, trust_env=False)
            return answer.json()["data"]["result"]

    assert subprocess.run(health, env=environment, capture_output=True).returncode != 0
    with Process(*json.loads(instructions("CMD")[0]), **options) as service:
        service.wait_for_line("INFO ready")
        output_of(*health, env=environment)
        output_of(*containers["pair"]["command"], env=environment)
        with (
            Process(*containers["sim"]["command"], **options) as robot,
            Process(*serving_metrics, program=[prometheus], cwd=tmp_path),
        ):
            robot.wait_for_line(": connected")
            assert wait_for(robots_in_prometheus)
        service.process.terminate()
        assert service.finish()[0] == 0
