# The real agents against a scripted model. Needs Node.js 22.19 or later, and about 2 GB of disk.
.PHONY: test-agents

test-agents: .venv/dev.stamp tests/agents/node_modules/.stamp tests/agents/.venv/.stamp
	$(BIN)/pytest --timeout 600 $(or $(ARGS),tests/agents/test_*.py)

tests/agents/node_modules/.stamp: tests/agents/package.json
	@node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22019 ? 1 : 0)' \
		|| { echo "Pi and Qwen Code need Node.js 22.19 or later."; exit 1; }
	cd tests/agents && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@

# Apart from the project's own, so that these libraries' pins cannot touch its lock file.
tests/agents/.venv/.stamp: tests/agents/otlp/requirements.txt | $(UV)
	test -x $(@D)/bin/python || $(UV) venv --quiet --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --python $(@D)/bin/python --requirements $<
	@touch $@
