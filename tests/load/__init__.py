"""Load tests of the real bot and worker processes: `python -m tests.load --help`."""
