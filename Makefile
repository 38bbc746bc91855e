PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start many processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long lint benchmark generated pins

demo: .venv/requirements.txt
	-$(BIN)/ragmeter fetch-model
	$(BIN)/ragmeter demo

test: lint
	$(BIN)/pytest --numprocesses 4 --dist loadfile

test-long: .venv/requirements-dev.txt .venv-ragas .venv-reranker .venv-tracers
	$(BIN)/pytest -m long --timeout 0 --capture no

lint: .venv/requirements-dev.txt
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/requirements-dev.txt .venv-ragas .venv-reranker
	$(BIN)/python -m benchmarks.defaults
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.interfaces
	$(BIN)/python -m benchmarks.service
	$(BIN)/python -m benchmarks.sizing
	$(BIN)/python -m benchmarks.resources
	$(BIN)/python -m benchmarks.judge
	$(BIN)/python -m benchmarks.reranker
	$(BIN)/python -m benchmarks.explain

# Run after changing settings, rules or dashboards.
generated: .venv/requirements-dev.txt
	$(BIN)/python -m grafana.rules
	$(BIN)/python -m grafana.dashboards
	$(BIN)/python helm/values_schema.py
	$(BIN)/python docs/settings_page.py

# Peers and tracers have environments of their own, because they are large or conflict with ours.
.venv-ragas: benchmarks/ragas-requirements.txt
.venv-reranker: benchmarks/reranker-requirements.txt
.venv-tracers: tests/traces/apps/requirements.txt
.venv-ragas .venv-reranker .venv-tracers: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $@
	$(BIN)/uv pip install --quiet --python $@/bin/python --require-hashes --requirement $^

# Run after changing the dependencies in pyproject.toml.
pins: $(BIN)/uv
	$(BIN)/uv export --quiet --no-header --no-emit-project --all-extras --no-dev --output-file requirements.txt
	$(BIN)/uv export --quiet --no-header --no-emit-project --all-extras --output-file requirements-dev.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv==0.14.0

# The copy in .venv records which pins are installed.
.venv/%.txt: %.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --require-hashes --requirement $<
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	cp $< $@
