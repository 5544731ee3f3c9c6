PYTHON ?= python3
BIN := .venv/bin
PACKAGES := scrapegate checks resources pipeline_assets
export MODEL_VENV ?= .venv-model

.PHONY: demo test test-slow test-cluster test-model lint constraints

demo: .venv/installed
	$(BIN)/scrapegate demo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

# The tests marked `slow`, which include Dagster's UI and daemon in Chromium.
test-slow: .venv/installed-dev
	$(BIN)/pytest --exitfirst -m slow

# Starts PostgreSQL, Redis, an S3 server and two workers on loopback, and stops them afterwards.
test-cluster: .venv/installed-dev
	$(BIN)/pytest --exitfirst tests/cluster/test_deployment.py

# Serves a small language model on loopback. With DATA=FOLDER it also measures it on the product pages there.
test-model: .venv/installed-dev $(MODEL_VENV)/installed
	$(BIN)/pytest tests/real_model/test_server.py
	$(if $(DATA),$(BIN)/python -m benchmarks.model_anchor $(DATA))

lint: .venv/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. Upgrade first, and run the tests.
constraints: .venv/installed-dev
	$(BIN)/pip list --format=freeze --exclude scrapegate --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@ .venv/installed

$(MODEL_VENV)/installed: tests/real_model/requirements.txt
	$(PYTHON) -m venv $(MODEL_VENV)
	$(MODEL_VENV)/bin/pip install --quiet --requirement $<
	HF_HUB_DISABLE_TELEMETRY=1 $(MODEL_VENV)/bin/hf download HuggingFaceTB/SmolLM2-360M-Instruct \
		--include '*.json' --include '*.safetensors' --include '*.txt'
	touch $@
