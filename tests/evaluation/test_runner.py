import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pilotage.evaluation import runner
from pilotage_protocol.errors import PilotageError
from tests.evaluation import experiments
from tests.evaluation.experiments import SQUARES, Trial


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PILOTAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(runner, "cache_folder", lambda: tmp_path / "cache")


def runs(folder):
    return {int(path.stem): len(path.read_text()) for path in folder.glob("*.ran")}


def test_workers_have_one_thread_and_results_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "7")
    reports = []
    trials = [Trial(marks=tmp_path, number=number) for number in range(6)]
    results = SQUARES.run(trials, workers=2, progress=lambda *counts: reports.append(counts))
    assert [result.square for result in results] == [0, 1, 4, 9, 16, 25]
    assert all(result.process != os.getpid() and result.threads == "1" for result in results)
    assert reports == [(done, 6) for done in range(7)]
    assert (tmp_path / "warm").exists() and os.environ["OPENBLAS_NUM_THREADS"] == "7"


def test_an_episode_is_reused_only_for_the_same_trial_and_code(tmp_path, monkeypatch):
    first, second = Trial(marks=tmp_path, number=1), Trial(marks=tmp_path, number=2)
    SQUARES.run([first], workers=1)
    assert [result.square for result in SQUARES.run([second, first], workers=1)] == [4, 1]
    assert runs(tmp_path) == {1: 1, 2: 1}
    monkeypatch.setattr(runner, "code_version", lambda: "edited")
    SQUARES.run([first], workers=1)
    assert runs(tmp_path) == {1: 2, 2: 1}


def test_the_code_version_follows_the_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_SOURCES", (tmp_path,))
    (tmp_path / "stage").mkdir()
    versions = []
    for text in ("gain = 1", "gain = 2", "gain = 1"):
        (tmp_path / "stage" / "tuning.py").write_text(text)
        versions.append(runner.code_version.__wrapped__())
    assert versions[0] == versions[2] != versions[1]


def test_a_damaged_record_is_run_again(tmp_path):
    trials = [Trial(marks=tmp_path, number=3)]
    SQUARES.run(trials)
    (record,) = tmp_path.rglob("*.json")
    record.write_text('{"squ')
    assert SQUARES.run(trials)[0].square == 9


def test_a_crash_is_reported_and_costs_no_other_episode(tmp_path):
    trials = [Trial(marks=tmp_path, number=0, fate="raise"), Trial(marks=tmp_path, number=1)]
    for _ in range(2):
        with pytest.raises(PilotageError, match=r"1 of 2 episodes crashed.*number=0.*on purpose") as raised:
            SQUARES.run(trials, workers=1)
    assert "Traceback" in Path(str(raised.value).split(" is in ")[1]).read_text()
    assert runs(tmp_path) == {0: 2, 1: 1}


def test_a_dead_worker_is_reported(tmp_path):
    with pytest.raises(PilotageError, match="worker process died"):
        SQUARES.run([Trial(marks=tmp_path, number=number, fate="die") for number in range(2)], workers=2)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a process group")
def test_ctrl_c_ends_the_workers_quietly_and_keeps_what_is_done(tmp_path):
    command = [sys.executable, experiments.__file__, tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while len(runs(tmp_path)) < 4 and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        # The workers share this pipe, so it closes only when they too have ended.
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130
    assert len(list(tmp_path.rglob("*.json"))) == 2
