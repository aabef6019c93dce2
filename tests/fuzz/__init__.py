"""Coverage-guided fuzzing. `make fuzz` runs it, and CONTRIBUTING.md says what to do with a finding."""
