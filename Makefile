# Needs only Python 3.11 or later. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-floors lint benchmark examples

demo: .venv/core
	$(BIN)/costeval run configs/*.yaml
	@echo "Open reports/index.html in a browser."

test: .venv/test
	$(BIN)/pytest -n auto

# The tests again with the oldest libraries, beside the tools that forecasters keep in the same environment.
test-floors:
	$(PYTHON) -m venv .venv/floors
	.venv/floors/bin/pip install --quiet --constraint .ci/floors.txt --editable ".[test]" statsforecast mlflow
	.venv/floors/bin/pytest -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy configs/generate.py
	$(BIN)/mypy schemas/generate.py
	$(BIN)/lint-imports

benchmark: .venv/dev
	$(BIN)/python -m benchmarks

# Everything that is generated and committed.
examples: .venv/test
	$(BIN)/python configs/generate.py
	$(BIN)/python schemas/generate.py
	rm -rf .venv/example
	$(BIN)/costeval run configs/demand.yaml --as-of 2026-07-01 --out .venv/example
	cp .venv/example/demand/latest/report.html reports/example.html

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q costeval
	touch $@

.venv/test .venv/dev: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q costeval
	touch $@
