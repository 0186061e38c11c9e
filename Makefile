PYTHON ?= python3
BIN := .venv/bin
# A range would take a build of several gigabytes.
TORCH := torch==2.13.0

.PHONY: demo test test-slow soak lint bench

demo: .venv/installed-plain
	$(BIN)/pilotage demo

test: .venv/installed-all
	$(BIN)/pytest -m "not slow and not soak"

test-slow: .venv/installed-all
	$(BIN)/pytest -m "slow and not soak"

soak: .venv/installed-all
	$(BIN)/pytest -m soak --timeout 3600 -rP

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# RECORDINGS names TUM folders, on which tracking is timed beside Open3D.
bench: .venv/installed-bench
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/latency.py --dashboards 5 --record
	$(BIN)/python benchmarks/fleet.py
	$(BIN)/python benchmarks/planning.py
	$(if $(RECORDINGS),$(BIN)/python benchmarks/tracking.py $(RECORDINGS))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-plain: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-all: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e ".[dev,torch,mujoco,realsense,cluster]" $(TORCH)
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e ".[$*]"
	touch $@
