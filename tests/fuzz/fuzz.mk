.PHONY: fuzz

fuzz: .fuzz/lib/.stamp
	PYTHONPATH=.fuzz/lib $(BIN)/python -m tests.fuzz $(ARGS)

# Outside the lock file, since atheris has wheels for few machines.
.fuzz/lib/.stamp: tests/fuzz/requirements.txt .venv/dev.stamp | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --target $(@D) --requirements $<
	@touch $@
