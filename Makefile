PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: help demo test lint lab bench deb install uninstall

help:
	@echo "make demo              dry run on the bundled recording"
	@echo "make test              unit, property and simulation tests"
	@echo "make lint              ruff, mypy and the import rules"
	@echo "make lab               scenarios on a real kernel in QEMU (root)"
	@echo "make bench TRACES=DIRS the figures of docs/benchmarks.md, from long and short traces"
	@echo "make deb               a Debian package, in dist/"
	@echo "make install           the service, from a private virtual environment (root)"
	@echo "make uninstall         remove that again (root)"

# pip, because a venv that failed for want of python3-venv already has a python.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra, so that the demo installs no more than it needs.
$(VENV)/.%-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

demo: $(VENV)/.analysis-installed
	$(BIN)/wifiadapt --config packaging/config.toml --dry-run examples/lab-session.csv
	@echo
	$(BIN)/wifiadapt --config packaging/paper.toml --dry-run examples/lab-session.csv

test: $(VENV)/.test-installed
	$(BIN)/pytest

lint: $(VENV)/.test-installed $(VENV)/.lint-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab:
	$(PYTHON) -m tests.lab $(ARGS)

bench: $(VENV)/.test-installed
	$(BIN)/python -m tests.bench $(TRACES) $(ARGS)

deb:
	packaging/build-deb

install:
	PYTHON=$(PYTHON) packaging/install

uninstall:
	packaging/uninstall
