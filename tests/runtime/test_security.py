"""Keys and tokens, forced on over loopback."""

import os
import shutil
import ssl
import subprocess
from argparse import Namespace
from dataclasses import replace

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pilotage.cli.main import main
from pilotage.cli.remote import url_and_token
from pilotage.runtime.keys import Keyring
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_client import PilotageError, Robot, RobotError
from pilotage_protocol.pairing import Pairing
from tests.support.services import Process, ServiceThread
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def secure(data):
    with ServiceThread(secure=True, data_dir=data) as service:
        service.http.headers["Authorization"] = f"Bearer {(data / 'keys/token').read_text().strip()}"
        yield service


@pytest.fixture
def shell(secure, data, capsys):
    def run(*arguments, status=0):
        url = [] if arguments[0] == "token" else ["--url", secure.url]
        assert main([*arguments, *url, "--data", str(data)]) == status
        out, err = capsys.readouterr()
        return (err if status else out).strip()

    return run


def parked(*address, **options):
    return Robot(*address, body=STANDARD_BODY, camera=STANDARD_CAMERA, drive=lambda command: None, **options)


def test_a_paired_robot_joins_until_its_key_is_revoked(secure, shell, name, caplog):
    pairing = shell("pair", name)
    with parked(pairing=f"\ufeff {pairing[:70]}\r\n{pairing[70:]}\r\n") as robot:
        wait_for(lambda: robot.connected)
        goal = secure.post(f"{name}/goals", x=1, y=0)
        assert "revoke" in shell("pair", name, status=1)
        shell("pair", name, "--revoke")
        assert secure.get(f"{name}/goals/{goal['id']}")["state"] == "failed"
        wait_for(lambda: robot.stopped)
    with parked(pairing=pairing) as robot:
        wait_for(lambda: "revoked or replaced" in caplog.text)
        assert not robot.connected
    assert name not in secure.http.get("/v1/pairings").json()
    assert pairing[-72:-8] not in caplog.text


def test_each_handshake_sees_what_others_did_to_the_keys_folder(secure, shell, data, name, caplog):
    pairing, file = shell("pair", name), data / "keys/robots.json"
    paired = file.read_text()
    Keyring(data / "keys").bind(name, None)
    with parked(pairing=pairing) as robot:
        wait_for(lambda: "it is not paired" in caplog.text or "revoked or replaced" in caplog.text)
        file.write_text("{")
        with parked(pairing=pairing):
            wait_for(lambda: "is damaged" in caplog.text)
        assert not robot.connected
        file.write_text(paired)
        wait_for(lambda: robot.connected)


def test_a_robot_without_the_right_keys_is_told_so(secure, shell, name, caplog):
    elsewhere = replace(Pairing.parse(shell("pair", name)), service_key=bytes(range(32)))
    with parked(secure.stream, name=name), parked(pairing=elsewhere.text()):
        wait_for(lambda: "needs the string" in caplog.text and "from this service" in caplog.text)
    assert secure.http.get(f"/v1/robots/{name}").status_code == 404


def test_a_key_is_good_for_its_own_name_only(secure, shell, name):
    shell("pair", f"{name}-other")
    pairing = Pairing.parse(shell("pair", name))
    with pytest.raises(RobotError, match="is for a robot named"):
        parked(name="other", pairing=pairing.text())
    with parked(pairing=replace(pairing, name=f"{name}-other").text()) as robot:
        wait_for(lambda: robot.stopped)
    assert secure.http.get(f"/v1/robots/{name}-other").status_code == 404


def test_the_pairing_holds_the_address_that_is_asked_for(secure, shell, name):
    port = secure.stream.rpartition(":")[2]
    assert Pairing.parse(shell("pair", name, "--address", "base.local")).address == f"tcp://base.local:{port}"
    assert Pairing.parse(shell("pair", name, "--address", "[::1]:7")).address == "tcp://[::1]:7"
    assert "not an address" in shell("pair", name, "--address", "a b", status=1)
    assert "name" in shell("pair", "../up", status=1)


def test_a_damaged_pairing_is_refused_and_not_quoted():
    text = Pairing("r", "tcp://127.0.0.1:1", bytes(32), b"\xab" * 32).text()
    for damaged in text[:-1], text.replace("abab", "abac", 1), "":
        with pytest.raises(PilotageError, match="damaged") as error:
            Pairing.parse(damaged)
        assert "abab" not in str(error.value) + repr(Pairing.parse(text))


def test_a_pairing_in_the_wrong_place_is_not_quoted(capsys):
    text = Pairing("r", "tcp://127.0.0.1:1", bytes(32), b"\xab" * 32).text()
    for address, options in (text, {}), (text[:-1], {"name": "r"}), (None, {"name": text, "pairing": text}):
        with pytest.raises(RobotError, match="pass it as pairing=") as error:
            parked(address, **options)
        assert "abab" not in str(error.value)
    for option in ["--connect"], ["--name"], []:
        assert main(["sim", *option, text]) == 1
        complaint = capsys.readouterr().err
        assert "--pairing" in complaint and "abab" not in complaint


def test_every_request_but_the_public_ones_needs_the_token(secure, shell):
    reader = {"Authorization": f"Bearer {shell('token', '--read-only')}"}
    with httpx.Client(base_url=secure.url, trust_env=False) as stranger:
        for path, methods in stranger.get("/openapi.json").json()["paths"].items():
            for method in () if path in ("/livez", "/readyz") else methods:
                for token in "", "Bearer", "Bearer wrong", "Bearer \xe9".encode("latin-1"):
                    answer = stranger.request(method, path, headers={"Authorization": token})
                    assert (answer.status_code, answer.json()["reason"]) == (401, "unauthorised")
                if method != "get":
                    assert stranger.request(method, path, headers=reader).json()["reason"] == "read_only"
        assert stranger.get("/readyz").status_code == 200
        assert stranger.get("/v1/robots", headers=reader).status_code == 200
    assert secure.http.post("/v1/stop", headers={"Origin": "http://other.example"}).status_code == 403


def test_the_token_on_disk_goes_only_to_where_its_service_listens(tmp_path):
    def destination(url):
        return url_and_token(Namespace(url=url, token=None, data=tmp_path))

    with ServiceThread(secure=True, data_dir=tmp_path) as own:
        token, port = Keyring(tmp_path / "keys").token, httpx.URL(own.url).port
        assert destination(own.url) == destination(f"localhost:{port}") == (own.url, token)
        for other in f"127.0.0.1:{port - 1}", f"[::1]:{port}", f"127.0.0.2:{port}", f"example.test:{port}":
            assert destination(other) == (other, None)
    assert destination(own.url) == (own.url, None)


def test_a_websocket_needs_a_token_and_its_own_origin(secure, shell, name):
    url = f"ws{secure.url[4:]}/v1/robots/{name}/telemetry"
    offer = ["pilotage", f"bearer.{shell('token', '--read-only')}"]
    with parked(pairing=shell("pair", name)) as robot:
        wait_for(lambda: robot.connected)
        for options, code in ({}, 401), ({"subprotocols": offer, "origin": "http://other.example"}, 403):
            with pytest.raises(InvalidStatus, match=str(code)):
                connect(url, proxy=None, **options)
        with connect(url, proxy=None, subprotocols=offer, origin=secure.url) as socket:
            assert socket.subprotocol == "pilotage"


@pytest.mark.slow
def test_a_simulated_robot_drives_on_its_pairing_alone(secure, shell, name):
    with Process("sim", env=os.environ | {"PILOTAGE_PAIRING": shell("pair", name)}):
        secure.wait_for_status(name, reason="no_goal")
        goal = secure.post(f"{name}/goals", x=0, y=0, yaw=1, frame="robot")
        assert secure.wait_for_end(name, goal)["state"] == "succeeded"


def test_a_wrong_method_is_told_all_the_right_ones(secure):
    assert secure.http.patch("/v1/pairings").headers["Allow"] == "GET, POST"


def test_pairing_may_come_before_the_secure_service(tmp_path, capsys):
    def pair(*arguments):
        assert main(["pair", *arguments, "--url", plain.url, "--data", str(tmp_path)]) == 0
        return capsys.readouterr().out

    with ServiceThread() as plain:
        assert "--stream tcp://0.0.0.0:5555" in plain.http.get("/v1/pairings").json()["detail"]
        pairings = [pair("beside")]
    pairings.append(pair("before"))
    pair("revoked")
    pair("revoked", "--revoke")
    assert Keyring(tmp_path / "keys").robot_keys().keys() == {"beside", "before"}
    with ServiceThread(secure=True, data_dir=tmp_path) as later:
        for pairing in pairings:
            with parked(later.stream, pairing=pairing) as robot:
                wait_for(lambda: robot.connected)


def test_keys_are_private_and_outlast_the_service(tmp_path):
    first = Keyring(tmp_path)
    first.bind("r", "ab" * 32)
    (tmp_path / "token").write_bytes(f"\ufeff{first.token}\r\n".encode())
    (tmp_path / "token").chmod(0o644)
    assert vars(Keyring(tmp_path)) == vars(first)
    assert os.name == "nt" or {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize("file", ["token", "read-token", "service.key", "robots.json"])
def test_an_emptied_key_file_opens_no_door(tmp_path, file):
    Keyring(tmp_path)
    (tmp_path / file).write_text("")
    with pytest.raises(PilotageError, match=file):
        Keyring(tmp_path)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_with_a_given_certificate(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with ServiceThread(tls_cert=cert, tls_key=key) as service:
        trust = ssl.create_default_context(cafile=cert)
        assert httpx.get(f"{service.url}/readyz", verify=trust, trust_env=False).url.scheme == "https"
    with pytest.raises(PilotageError, match="TLS certificate"), ServiceThread(tls_cert=key):
        pass
