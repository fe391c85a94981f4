PYTHON ?= python3
BIN := .venv/bin
PINS := pyproject.toml nix/constraints.txt
# Agents inherit Tripod's environment, and their own `make` must not take itself for part of this one.
TRIPOD := env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u MAKEOVERRIDES -u DIR -u ARGS $(BIN)/tripod

PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
PINNED := -c nix/constraints.txt
CACHE := $(or $(TRIPOD_CACHE),$(CURDIR)/.cache)

.PHONY: run demo check coverage bundles test test-slow test-all test-others lint lint-python bench bump browser other-browsers agents programs others wheel

run: .venv/.run
	@folder="$$DIR"; exec $(TRIPOD) $(ARGS) -- "$${folder:-.}"

demo: .venv/.run
	@exec $(TRIPOD) demo $(ARGS)

check coverage bundles test test-slow test-all test-others lint bench bump browser other-browsers agents programs others: export TRIPOD_CACHE := $(CACHE)

test: CHOSEN := not slow
test-slow: CHOSEN := slow
test test-all: CHECKS := lint
test: BROWSERS := browser
test-slow test-all: BROWSERS := other-browsers
test-slow test-all: OTHERS := others
test test-slow test-all: .venv/.test
	@$(MAKE) --no-print-directory -j3 $(BROWSERS) agents wheel programs $(OTHERS) $(CHECKS)
	$(BIN)/pytest -n 3 --dist worksteal -m '$(CHOSEN)' $(ARGS)

test-others: browser agents others
	$(BIN)/pytest features/others $(ARGS)

others: .venv/.test
	$(BIN)/python -m features.others.install

bench: browser
	$(TRIPOD) install claude pi opencode codex gemini sandbox
	$(BIN)/python -m features.bench $(ARGS)

bump: .venv/.run
	$(BIN)/python nix/bump.py "$$PIN"

check: lint-python
	$(BIN)/pytest -n 2 -m 'not slow and not integration' features/unit $(ARGS)

coverage: .venv/.test
	$(BIN)/coverage erase
	COVERAGE_PROCESS_START=$(CURDIR)/pyproject.toml COVERAGE_FILE=$(CURDIR)/.coverage $(MAKE) --no-print-directory test-all
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: lint-python agents
	$(BIN)/python -m features.lint.javascript
	$(BIN)/python -m features.lint.bundles --check

lint-python: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bundles: agents
	$(BIN)/python -m features.lint.bundles

browser programs: .venv/.test
	$(BIN)/python -m features.support.$@

# After Chromium, since apt does one thing at a time.
other-browsers: browser
	$(BIN)/python -m features.support.other_browsers

agents: .venv/.test
	$(TRIPOD) install claude pi opencode codex gemini sandbox

# From the sdist, so that a file missing from either shows.
wheel: .venv/.test
	rm -rf dist
	$(BIN)/hatchling build -t sdist
	$(PIP) wheel --no-deps --no-build-isolation -w dist dist/*.tar.gz
	$(PYTHON) -m venv --clear --without-pip "$(CACHE)/wheel"
	$(PIP) --python "$(CACHE)/wheel" install $(PINNED) --no-compile dist/*.whl

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tripod needs Python 3.11 or newer: make PYTHON=/path/to/python3")'
	@# Debian's Python has no ensurepip until python3-venv is installed.
	@$(PYTHON) -m venv .venv || { echo "On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	@touch $@

.venv/.run: .venv/.created $(PINS)
	$(PIP) install $(PINNED) -e .
	@touch $@

.venv/.test: .venv/.created $(PINS)
	$(PIP) install $(PINNED) -e '.[test]'
	@touch $@ .venv/.run
