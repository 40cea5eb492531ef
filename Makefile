PYTHON ?= python3
BIN := .venv/bin
# Another installer, such as `uv pip`, which is several times as fast.
PIP ?= $(BIN)/pip
# The lock holds the releases that the tests were run with.
INSTALL := VIRTUAL_ENV=.venv $(PIP) install --quiet --constraint requirements.lock
# Another index for torch, such as that of its small build for CPUs; see docs/clusters.md.
TORCH_INDEX ?=
IS_CURRENT := -c 'import sys; sys.exit(sys.version_info < (3, 14))'
# The papers' pages name the command for their tables, which take hours.
# docs/performance.md names the commands for its other tables.
BENCHMARKS ?= stages units
PEERS := .venv/peers
export PEER_PYTHON ?= $(abspath $(PEERS))/bin/python

.PHONY: run test test-cluster test-gpu lint format bench lock

run: .venv/.installed
	$(BIN)/augbench run config.yaml

test: lint
	$(BIN)/pytest -n auto --dist worksteal

# Needs root and SLURM's packages; see docs/clusters.md.
test-cluster: .venv/.slurm
	tests/cluster.sh $(BIN)/pytest -m cluster tests/test_cluster.py

# With the Python whose torch suits the GPU, as in `make test-gpu PYTHON=.venv/bin/python`.
# It installs and downloads nothing; see docs/clusters.md.
test-gpu: export PYTHONPATH := workflow_scripts$(if $(PYTHONPATH),:$(PYTHONPATH))
test-gpu: export HF_HUB_OFFLINE = 1
test-gpu:
	$(PYTHON) -c 'from augbench.engines.hardware import choose_device; choose_device("cuda")'
	$(PYTHON) -m pytest -m gpu
	$(PYTHON) -m benchmarks.gpu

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
bench: .venv/.installed $(PEER_PYTHON)
	$(INSTALL) --editable '.[bench]'
	set -e; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name; done

# Needs uv, which resolves for every platform and Python at once.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.14 --upgrade \
		--no-annotate --custom-compile-command 'make lock' --quiet --output-file requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) $(IS_CURRENT) || { echo "augbench needs Python 3.14 or later, and $(PYTHON) is not." \
		"Install it, and name it as in: make run PYTHON=python3.14"; exit 1; }
	@$(BIN)/python $(IS_CURRENT) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(if $(TORCH_INDEX),$(INSTALL) --no-deps --index-url '$(TORCH_INDEX)' torch)
	$(INSTALL) --editable .
	touch $@

$(abspath $(PEERS))/bin/python: | .venv/.installed
	$(BIN)/python -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement benchmarks/peers.txt || { rm -r $(PEERS); exit 1; }

.venv/.testable: .venv/.installed
	$(INSTALL) --editable '.[test]'
	touch $@

.venv/.slurm: .venv/.testable
	$(INSTALL) --editable '.[slurm]'
	touch $@
