"""Measurements, each run by `python -m tests.lab --measure NAME`."""
