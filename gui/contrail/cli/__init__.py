"""`contrail-cli`. This module stays light, because every spawned worker imports it."""

import multiprocessing
import sys


def main() -> None:
    multiprocessing.freeze_support()
    from contrail.cli.app import run

    sys.exit(run(sys.argv[1:]))
