# Where that Python is missing, any other one says so.
PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
BIN := .venv/bin

.PHONY: install run test lint test-cuda

install: .venv/installed

.venv/created: .python-version
	@$(PYTHON) scripts/check_platform.py
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/installed: .venv/created pyproject.toml
	$(BIN)/pip install --upgrade torch --editable '.[dev]'
	@touch $@

run: install
	@exec $(BIN)/c2t-bot

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-cuda: install
	$(BIN)/python -m scripts.check_gpu
