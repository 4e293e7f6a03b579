"""Runs the demo through the whole program, and compares what is found with what was planted."""

from contrail.selftest.record import Record
from contrail.selftest.run import run_selftest

__all__ = ["Record", "run_selftest"]
