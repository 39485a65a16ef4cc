PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
LANGBOT := .venv/installed-langbot

.PHONY: run page packages types services compiled test lint lint-python lint-web bench chaos reference lock

run: page
	@exec $(BIN)/turnkeep serve $(ARGS)

page: $(INSTALLED)
	@$(BIN)/python scripts/build_page.py

packages:
	@$(PYTHON) scripts/build_page.py --packages

types: packages $(INSTALLED)
	$(BIN)/python scripts/write_openapi.py build/openapi.json
	npm run --silent types

services: build/services/bin/weed

build/services/bin/weed:
	micromamba create --yes --quiet --prefix "$(CURDIR)/build/services" --override-channels --channel conda-forge \
		postgresql pgvector seaweedfs

# Each worker of a first test run would otherwise compile every module for itself. `test` reports any fault.
compiled: $(LANGBOT)
	$(BIN)/pytest --collect-only -qq > /dev/null || true

test: page $(LANGBOT)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(ARGS)

lint: lint-python lint-web

lint-python: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: types
	npm run --silent lint

bench: page
	$(BIN)/python -m benchmarks $(ARGS)

reference: $(INSTALLED)
	$(BIN)/python scripts/write_reference.py

chaos: $(INSTALLED)
	$(BIN)/python -m chaos $(ARGS)

lock: $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirements requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@

$(LANGBOT): tests/langbot.lock | $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --requirements $<
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Turnkeep needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
