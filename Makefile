PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := pip install --quiet --disable-pip-version-check -c constraints.txt
INSTALL := $(BIN)/$(PIP_INSTALL)
# The newest Python that all dependencies have wheels for.
NEWEST := 3.14
INSTALLED := pyproject.toml constraints.txt hatch_build.py $(wildcard streams/pagetide/page/native/*)

.PHONY: setup demo test test-long test-newest test-oldest lint chaos bench

setup: .venv/dev

.venv/ready: $(INSTALLED)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pagetide needs Python 3.11 or later: run make with PYTHON=python3.11")'
	@echo "Installing pagetide into .venv ..." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) -e .
	@$(BIN)/python -m compileall -q streams
	@touch $@

.venv/dev: .venv/ready
	@echo "Installing the tools for tests ..." >&2
	@$(INSTALL) -e '.[dev]'
	@touch $@

demo: .venv/ready
	@$(BIN)/pagetide demo

# Most of the time goes on waiting for brokers and workers, so three run at once even on two cores.
test: setup
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m 'not browser' --ignore tests/chaos

# The rest. The round of faults runs alone, since its input grows for as long as it takes.
test-long: setup
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m browser
	$(BIN)/pytest tests/chaos

# The parts that a new Python is likeliest to break: TLS, the worker, and the engine's results.
test-newest: .venv/newest/ready
	.venv/newest/bin/pytest streams tests/model tests/change tests/page/readers/test_visible.py tests/page/test_kernel.py \
		tests/engine/state/test_formats.py tests/kafka/test_config.py tests/kafka/worker/test_security.py

.venv/newest/ready: $(INSTALLED)
	@if command -v python$(NEWEST) >/dev/null && python$(NEWEST) -c '' 2>/dev/null; then \
		python$(NEWEST) -m venv --clear $(@D); \
	elif command -v micromamba >/dev/null; then \
		rm -rf $(@D) && micromamba create -q -y -p "$(CURDIR)/$(@D)" -c conda-forge python=$(NEWEST) pip; \
	else \
		echo "This needs python$(NEWEST) on the PATH, or micromamba to install it." >&2; exit 1; \
	fi
	@$(@D)/bin/$(PIP_INSTALL) -e '.[dev]'
	@touch $@

# Each dependency at the lowest version that pyproject.toml allows.
test-oldest: .venv/oldest/ready
	.venv/oldest/bin/pytest --numprocesses 3 --dist loadfile -m 'not kafka and not browser' \
		streams tests/page tests/fetching tests/delivery tests/sources tests/rules

.venv/oldest/ready: $(INSTALLED) tests/support/lowest.py
	@$(PYTHON) -m venv --clear $(@D)
	@$(PYTHON) tests/support/lowest.py >$(@D)/lowest.txt
	@$(@D)/bin/pip install --quiet --disable-pip-version-check -c $(@D)/lowest.txt -e '.[dev]'
	@touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: setup
	$(BIN)/python -m tests.support.fuzz_kernel 30000
	$(BIN)/python -m tests.chaos

# make bench PAGES=folder runs on your own fetch events, and otherwise on simulated pages.
bench: setup
	$(BIN)/python -m benchmarks.engine $(PAGES)
	$(BIN)/python -m benchmarks.browser
	$(BIN)/python -m benchmarks.collector
	$(BIN)/python -m benchmarks.fetcher
	$(BIN)/python -m benchmarks.limits
	$(BIN)/python -m benchmarks.readers
	$(BIN)/python -m benchmarks.rules $(PAGES)
	$(BIN)/python -m benchmarks.sites
	$(BIN)/python -m benchmarks.worker $(PAGES)
