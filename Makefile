PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin

.PHONY: run test test-encoder lint

run: .venv/.installed  ## Train on the bundled sample, under Prefect
	$(BIN)/nerloom run pipeline_config.yaml

test: .venv/.installed-dev  ## Run the tests
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-encoder: .venv-encoder/.installed  ## Run the tests that need torch and download a small model
	.venv-encoder/bin/python -m pytest tests/encoder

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
	$(BIN)/python -m pip install --quiet --editable '.[dev,dask,spacy]'
	@touch $@ .venv/.installed

# Apart, so that `make test` runs without torch.
.venv-encoder/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-encoder
	.venv-encoder/bin/python -m pip install --quiet hypothesis pytest --editable '.[encoder]'
	@touch $@
