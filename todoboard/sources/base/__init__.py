"""The parts that transcript readers are built from."""
