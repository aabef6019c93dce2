"""One module per kind of finding. Each is a pure function of a step or a plan and a bounded stretch of history."""
