PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.installed  ## Train on the bundled sample, under Prefect
	$(BIN)/nerloom run pipeline_config.yaml

test: .venv/.installed-dev  ## Run the tests
	$(BIN)/python -m pytest

lint: .venv/.installed-dev  ## Check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,dask]'
	@touch $@ .venv/.installed
