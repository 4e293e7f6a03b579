"""`selftest`: the validation record of this installation."""

import click

from contrail.cli.common import echo, terminal_progress, until_closed


@click.command()
def selftest() -> int:
    """Check this installation against the demo, and print a validation record."""
    from contrail.selftest import run_selftest

    record = run_selftest(terminal_progress())
    with until_closed():
        for line in record.text.splitlines():
            echo(line)
    return int(not record.passed)
