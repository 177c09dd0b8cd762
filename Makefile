PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SAMPLE ?= parse_port
DEMO := .demo/$(SAMPLE)

.PHONY: run test test-embedded lint bench docs clean

# The app on a copy of a sample; without a terminal, the same job through `xpshifu run`.
run: $(VENV)/.app
	@test -d "$(DEMO)" || $(BIN)/xpshifu new "$(DEMO)" --sample "$(SAMPLE)" >/dev/null
	@if [ -t 0 ] && [ -t 1 ]; then $(BIN)/xpshifu "$(DEMO)" $(ARGS); else $(BIN)/xpshifu run "$(DEMO)" $(ARGS); fi

test: $(VENV)/.dev
	$(BIN)/pytest -q

test-embedded: $(VENV)/.dev
	$(BIN)/pytest -q -rs -m embedded

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/everything.py

docs: $(VENV)/.app
	$(BIN)/python -m xpshifu.tui.keys_page > docs/keys.md

clean:
	rm -rf "$(VENV)" dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "xpshifu needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@$(BIN)/python -m compileall -q src
	@touch $@ $(VENV)/.app
