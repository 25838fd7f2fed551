"""Benchmarks on public data. Run `python -m device_tests.benchmarks --help` in a clone."""
