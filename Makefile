PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# One thread for each worker, since their libraries would otherwise compete for the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: all lint check test test-all

all: $(READY)
	$(BIN)/robust-sgd reproduce

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

check: lint
	$(PYTEST) -m "not slow and not thorough"

test: lint
	$(PYTEST) -m "not thorough"

test-all: lint
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[trainers]'
	-$(BIN)/playwright install $(PLAYWRIGHT_FLAGS) firefox webkit # their tests are skipped where this fails
	$(PYTEST)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) scripts/check_platform.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
