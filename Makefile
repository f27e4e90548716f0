# The system's Python, if it will do: it is built with optimisations that pyenv's builds leave out.
SUITABLE := import ensurepip, sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell /usr/bin/python3 -c '$(SUITABLE)' 2>/dev/null && echo /usr/bin/python3 || echo python3)
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
# A process for each core. System tests spend much of their time waiting, so they take more.
TEST_PROCESSES ?= auto
SYSTEM_TEST_PROCESSES ?= 5
LOWEST_SYSTEM_TESTS := cli end_to_end feed_socket live_bus live_socket metrics mqtt redis stopping workers
PYTEST := $(BIN)/pytest -q

# Without cached bytecode, every process that a test starts would compile Cutcard again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install run test test-system test-databases test-lowest bench chaos lint format messages wheel-check
.PHONY: ci ci-tests ci-lint

help: ## List these tasks
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: $(INSTALLED) ## Start the demo, with no service needed (PORT=8000)
	@exec $(BIN)/cutcard demo $(if $(PORT),--port $(PORT))

test: test-databases ## Run the tests on throwaway PostgreSQL, then on SQLite those whose SQL differs
	$(PYTEST) -n $(TEST_PROCESSES) --dist worksteal --ignore tests/system
	$(PYTEST) -n $(TEST_PROCESSES) --dist worksteal --ignore tests/system --sqlite -m both_databases

test-system: $(INSTALLED) ## Run the tests that start real processes: commands, servers and a browser
	$(PYTEST) -n $(SYSTEM_TEST_PROCESSES) --dist loadgroup tests/system

test-databases: $(INSTALLED)
	@$(BIN)/python -m tests.support.migrated sqlite & sqlite=$$!; \
	$(BIN)/python -m tests.support.migrated postgres && wait $$sqlite

test-lowest: ## Run the tests in a throwaway environment, with the oldest dependencies allowed
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && bin="$$folder/bin" && \
	$(PYTHON) -m venv "$$folder" && "$$bin/pip" install --quiet uv && \
	"$$bin/uv" pip compile --quiet --python "$$bin/python" --resolution lowest-direct pyproject.toml -o "$$folder/lowest.txt" && \
	"$$bin/uv" pip install --python "$$bin/python" --constraint "$$folder/lowest.txt" --editable '.[dev]' && \
	"$$bin/pytest" -q -n $(TEST_PROCESSES) --dist worksteal --ignore tests/system && \
	"$$bin/pytest" -q -n $(SYSTEM_TEST_PROCESSES) --dist loadgroup $(LOWEST_SYSTEM_TESTS:%=tests/system/test_%.py)

bench: $(INSTALLED) ## Measure Cutcard beside its baselines, in about twelve minutes (BENCH_JSON=file)
	@$(PIP_INSTALL) --editable '.[bench]'
	$(BIN)/python -m benchmarks $(SUITES) $(if $(BENCH_JSON),--json '$(BENCH_JSON)')

chaos: $(INSTALLED) ## Break real processes and check the guarantees (SEED="1 2", FAULTS=40, WITHOUT=gate)
	$(BIN)/python -m tests.system.chaos --seed $(or $(SEED),1) --faults $(or $(FAULTS),40) $(WITHOUT:%=--without %)

lint: $(INSTALLED) ## Check style, types, layers, migrations and translations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cutcard makemigrations --check --dry-run
	$(BIN)/python -m tools.messages --check

format: $(INSTALLED) ## Fix what ruff can
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

messages: $(INSTALLED) ## Update and compile the translations, and list what they lack (LOCALE=de adds one)
	$(BIN)/python -m tools.messages $(LOCALE)

wheel-check: $(INSTALLED) ## Run the demo from a wheel and from a git URL, in a new environment
	$(BIN)/python -m tests.system.wheel_check

ci: $(INSTALLED) ## Run everything that CI runs
	$(MAKE) --jobs 3 ci-tests ci-lint wheel-check

ci-tests:
	$(MAKE) test
	$(MAKE) test-system

# No check of lint's has a time limit, so it can make do with the moments in which the tests wait.
ci-lint:
	nice -n 19 $(MAKE) lint

install: $(INSTALLED) ## Set up .venv, which every other task does if it must

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Cutcard needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv; the first time takes a minute or two."
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@
