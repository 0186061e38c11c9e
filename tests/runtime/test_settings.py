from pathlib import Path

import pytest

from pilotage.runtime.settings import load_settings
from pilotage_protocol.errors import PilotageError


def test_options_outrank_variables_which_outrank_the_file(tmp_path, monkeypatch):
    file = tmp_path / "settings.toml"
    file.write_text('http = "127.0.0.1:1"\nstream = "tcp://127.0.0.1:1"\nmax_robots = 3\n')
    monkeypatch.setenv("PILOTAGE_HTTP", "127.0.0.1:2")
    monkeypatch.setenv("PILOTAGE_STREAM", "tcp://127.0.0.1:2")
    settings = load_settings(file, http="127.0.0.1:3", stream=None)
    assert (settings.http, settings.stream, settings.max_robots) == ("127.0.0.1:3", "tcp://127.0.0.1:2", 3)


def test_variables_with_other_purposes_change_nothing(monkeypatch):
    plain = load_settings()
    monkeypatch.setenv("PILOTAGE_DATA", "/recordings")
    monkeypatch.setenv("PILOTAGE_CACHE", "/cache")
    assert load_settings() == plain
    assert plain.data_dir is None


def test_a_file_from_windows_reads_the_same(tmp_path):
    file = tmp_path / "settings.toml"
    file.write_bytes("\ufeff# logs\r\n\r\ndata_dir = 'caf\u00e9'\r\n".encode())
    assert load_settings(file).data_dir == Path("caf\u00e9")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("htpp = 1", "no setting 'htpp'.*http"),
        ("http =", "not TOML.*line 1"),
        ("max_robots = 0", "max_robots"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    file = tmp_path / "settings.toml"
    file.write_text(f"{text}\n")
    with pytest.raises(PilotageError, match=cause):
        load_settings(file)


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "[::]", "192.0.2.1", "[::ffff:192.0.2.1]"])
@pytest.mark.parametrize("setting", ["http", "stream"])
def test_beyond_loopback_nothing_turns_the_keys_off(setting, host):
    assert load_settings(secure=False, **{setting: f"{host}:8000"}).needs_keys
    assert not load_settings().needs_keys


@pytest.mark.parametrize("host", ["", "eth0", "127.0.0.1.example.org", "127.1"])
def test_a_host_that_could_mean_anything_is_refused(host):
    with pytest.raises(PilotageError, match="no IP address"):
        load_settings(stream=f"{host}:8000")


@pytest.mark.parametrize("address", ["8000", "127.0.0.1", "127.0.0.1:70000", "ipc://robots"])
def test_a_malformed_address_is_shown_an_example(address):
    with pytest.raises(PilotageError, match=r"like tcp://127\.0\.0\.1:PORT"):
        load_settings(stream=address)


def test_addresses_as_people_type_them():
    settings = load_settings(http="http://localhost:81/", stream="[::1]:82")
    assert (settings.http, settings.stream) == ("127.0.0.1:81", "tcp://[::1]:82")
