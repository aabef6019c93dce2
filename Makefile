PYTHON ?= python3
DATABASE ?= sqlite
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin

.PHONY: run test test-quick lint bench soak install lock wheels

run: .venv/run.stamp
	@$(BIN)/todoboard serve $(ARGS)

test: .venv/dev.stamp
	TODOBOARD_TEST_DATABASE=$(DATABASE) $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-quick: .venv/dev.stamp
	$(BIN)/pytest --quiet -m 'not slow and not hypothesis' $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && export TODOBOARD_DATA="$$scratch" && \
		$(BIN)/mypy && $(BIN)/python manage.py makemigrations --check --dry-run

BENCHMARKS ?= history ingest traces fanout startup hook hook_to_browser answers audit long_session scale totals

bench: .venv/dev.stamp
	@status=0; for name in $(BENCHMARKS); do \
		TODOBOARD_TEST_DATABASE=$(DATABASE) $(BIN)/python -m benchmarks.$$name $(ARGS) || status=1; \
	done; exit $$status

soak: .venv/dev.stamp
	$(BIN)/python -m benchmarks.soak $(ARGS)

install: | $(UV)
	$(UV) tool install --reinstall --constraints requirements/dev.txt '.$(if $(EXTRA),[$(EXTRA)])'

lock: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --generate-hashes \
		pyproject.toml --all-extras --group dev --output-file requirements/dev.txt
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --generate-hashes \
		pyproject.toml --constraints requirements/dev.txt --output-file requirements/run.txt

wheels: | $(UV)
	.ci/wheels $(UV)

.venv/%.stamp: requirements/%.txt pyproject.toml | $(UV)
	test -x $(BIN)/python || $(UV) venv --quiet --python '>=3.11' .venv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --requirements $<
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@

include tests/agents/agents.mk
include tests/fuzz/fuzz.mk

# Debian's bare Python has neither pip nor venv, hence the last resort.
.uv/bin/uv:
	$(PYTHON) -m pip install --quiet --target .uv uv || \
		{ $(PYTHON) -m venv .uv && .uv/bin/pip install --quiet uv; } || \
		curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=.uv/bin sh
