PYTHON ?= python3
BIN := .venv/bin
# The release that the tests and the published figures were run with.
TORCH ?= torch==2.13.0
# docs/performance.md names those that need SetFit or take much longer.
BENCHMARKS ?= edits vectors generation encoder logistic mlp networks preprocessing leaks commands study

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
	$(BIN)/python docs/reference.py

# glibc would hand large arrays back after each step, which costs some peers a third of their time.
bench: export MALLOC_MMAP_MAX_ = 0
bench: export MALLOC_TRIM_THRESHOLD_ = 4294967296
bench: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	set -e; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name; done

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' --editable .
	touch $@

.venv/.testable: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
