PYTHON ?= python3
BIN := .venv/bin
PINS := pyproject.toml nix/constraints.txt
# Agents inherit Tripod's environment, and their own `make` must not take itself for part of this one.
TRIPOD := env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u MAKEOVERRIDES -u DIR -u ARGS $(BIN)/tripod

.PHONY: run demo test lint bench

run: .venv/.run
	@folder="$$DIR"; exec $(TRIPOD) $(ARGS) -- "$${folder:-.}"

demo: .venv/.run
	@exec $(TRIPOD) demo $(ARGS)

test: export TRIPOD_CACHE ?= $(CURDIR)/.cache
test: lint
	$(BIN)/python -m features.support.browser
	$(TRIPOD) install claude pi opencode
	$(BIN)/python -m features.support.jujutsu
	$(BIN)/pytest -n 2 $(ARGS)

bench: export TRIPOD_CACHE ?= $(CURDIR)/.cache
bench: .venv/.test
	$(BIN)/python -m features.support.browser
	$(TRIPOD) install opencode
	$(BIN)/python -m features.bench $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tripod needs Python 3.11 or newer: make PYTHON=/path/to/python3")'
	@# Debian's Python has no ensurepip until python3-venv is installed.
	@$(PYTHON) -m venv .venv || { echo "On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	@touch $@

.venv/.run: .venv/.created $(PINS)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c nix/constraints.txt -e .
	@touch $@

.venv/.test: .venv/.created $(PINS)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c nix/constraints.txt -e '.[test]'
	@touch $@ .venv/.run
