PYTHON ?= python3
BIN := .venv/bin
PACKAGES := scrapegate checks resources pipeline_assets

.PHONY: demo test test-slow test-cluster lint constraints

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
