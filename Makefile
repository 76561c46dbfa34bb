PYTHON ?= python3
BIN := .venv/bin

.PHONY: test lint demo

demo: .venv/ready
	@$(BIN)/python scripts/demo.py

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate.py --check

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[test,lint]'
	touch $@

.PHONY: test-space lint-space

test-space: .venv/space-ready
	$(BIN)/pytest -q -n auto plugins/space

lint-space: .venv/space-ready
	$(BIN)/ruff check plugins/space
	$(BIN)/mypy --config-file plugins/space/pyproject.toml

.venv/space-ready: .venv/ready plugins/space/pyproject.toml
	$(BIN)/python -m pip install -q -c constraints.txt -e 'plugins/space[test]'
	touch $@

.PHONY: test-site lint-site

test-site: .venv/site-ready
	$(BIN)/pytest -q -n auto plugins/site

lint-site: .venv/site-ready
	$(BIN)/ruff check plugins/site
	$(BIN)/mypy plugins/site/jolli_site

.venv/site-ready: .venv/ready plugins/site/pyproject.toml
	$(BIN)/python -m pip install -q -c constraints.txt -e 'plugins/site[test,lint]'
	touch $@
