PYTHON ?= python3
BIN := .venv/bin
# The release that the tests and the published figures were run with.
TORCH ?= torch==2.13.0

.PHONY: run test test-cluster lint format bench

run: .venv/.installed
	$(BIN)/augbench run config.yaml

test: lint
	$(BIN)/pytest -n auto --dist worksteal

# Needs root and SLURM's packages; see docs/clusters.md.
test-cluster: .venv/.testable
	$(BIN)/pip install --quiet --editable '.[slurm]'
	tests/cluster.sh $(BIN)/pytest -m cluster tests/test_cluster.py

lint: .venv/.testable
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint --config output=.venv/lint

format: .venv/.testable
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules

bench: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.encoder
	$(BIN)/python -m benchmarks.mlp
	$(BIN)/python -m benchmarks.generation
	$(BIN)/python -m benchmarks.networks
	$(BIN)/python -m benchmarks.preprocessing
	$(BIN)/python -m benchmarks.leaks

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' --editable .
	touch $@

.venv/.testable: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
