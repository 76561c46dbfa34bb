PYTHON ?= python3
BIN := .venv/bin

.PHONY: test lint demo bench

demo: .venv/ready
	@$(BIN)/python scripts/demo.py

test: .venv/ready
	$(BIN)/pytest -q -n auto

# It times a wheel install, which has its bytecode. For example: make bench ARGS='--sizes 1000 --peer PATH'
bench:
	$(PYTHON) -m venv .venv/bench
	.venv/bench/bin/python -m pip install -q --upgrade pip
	.venv/bench/bin/python -m pip install -q -c constraints.txt . psutil
	.venv/bench/bin/python benchmarks/run.py $(ARGS)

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

PLUGINS := site space
.PHONY: $(PLUGINS:%=test-%) $(PLUGINS:%=lint-%)

$(PLUGINS:%=test-%): test-%: .venv/%-ready
	$(BIN)/pytest -q -n auto plugins/$*

$(PLUGINS:%=lint-%): lint-%: .venv/%-ready
	$(BIN)/ruff check plugins/$*
	$(BIN)/mypy --config-file plugins/$*/pyproject.toml

.venv/%-ready: .venv/ready plugins/%/pyproject.toml
	$(BIN)/python -m pip install -q -c constraints.txt -e 'plugins/$*[test]'
	touch $@

.PHONY: vsix test-vscode lint-vscode

vsix: .venv/ready editors/vscode/node_modules/ready
	rm -rf editors/vscode/dist && mkdir -p dist
	$(BIN)/python -m pip wheel -q --no-deps -w editors/vscode/dist .
	cp constraints.txt LICENSE editors/vscode/dist/
	cd editors/vscode && npm run -s package

test-vscode: vsix
	$(BIN)/python -m pip install -q -c constraints.txt playwright
	$(BIN)/pytest -q -x editors/vscode/tests

lint-vscode: editors/vscode/node_modules/ready
	cd editors/vscode && npm run -s lint

editors/vscode/node_modules/ready: editors/vscode/package.json
	cd editors/vscode && npm install --silent
	touch $@

.PHONY: jetbrains jetbrains-server test-jetbrains lint-jetbrains
SHIPPED := editors/jetbrains/dist/server

jetbrains: jetbrains-server
	cd editors/jetbrains && gradle buildPlugin verifyPlugin

jetbrains-server: .venv/ready
	rm -rf $(SHIPPED)
	$(BIN)/python -m pip wheel -q --no-deps -w $(SHIPPED) .
	cp constraints.txt LICENSE $(SHIPPED)
	cd $(SHIPPED) && ls *.whl > wheel.txt

test-jetbrains: jetbrains-server
	$(BIN)/pytest -q -x editors/jetbrains/tests

lint-jetbrains:
	cd editors/jetbrains && npm install --silent --no-package-lock && npm run -s lint
