PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
	--constraint infra/constraints.txt --editable
# A folder of real tables for the benchmarks; without one they use synthetic tables.
DATA ?=
FOLDER := $(if $(DATA),--data "$(DATA)")

.PHONY: demo test lint lint-infra bench bench-gate stress pins

demo: $(VENV)/installed
	$(BIN)/whydrift demo

# Idle threads must not spin, since two processes share the cores.
test: $(VENV)/installed-dev
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/installed-dev build/typed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs actionlint, check-jsonschema and Docker Compose, but no Docker engine.
COMPOSE ?= docker compose
lint-infra:
	actionlint infra/github-actions.yml
	check-jsonschema --builtin-schema vendor.github-workflows infra/github-actions.yml
	check-jsonschema --builtin-schema vendor.gitlab-ci infra/gitlab-ci.yml
	POSTGRES_PASSWORD=x PREFECT_PASSWORD=x $(COMPOSE) --file infra/compose.yaml config --quiet

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.speed $(FOLDER)
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.commands check $(FOLDER)
	$(BIN)/python -m benchmarks.commands flow $(FOLDER)
	$(BIN)/python -m benchmarks.flows
	$(BIN)/python -m benchmarks.report
	$(BIN)/python -m benchmarks.record
	$(BIN)/python -m benchmarks.scale $(FOLDER)

stress: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.stress

bench-gate: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.gate $(FOLDER)
	$(BIN)/python -m benchmarks.gate.fresh $(FOLDER)

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --python-version 3.11 \
		--no-header --no-annotate --output-file infra/constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/installed: pyproject.toml infra/constraints.txt | $(BIN)/uv
	$(INSTALL) .
	@touch $@

$(VENV)/installed-dev: pyproject.toml infra/constraints.txt | $(BIN)/uv
	$(INSTALL) ".[dev]"
	@touch $@

# mypy names modules by their path, so it reads the packages through their installed layout.
build/typed:
	mkdir -p $@/whydrift
	for package in explainers monitoring flows; do ln -s ../../../$$package $@/whydrift/; done
