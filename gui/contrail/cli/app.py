"""The command group, and how failures become exit statuses."""

import errno
import io
import os
import sys

import click

from contrail import __version__
from contrail.cli import cases, export, find, selftest, sqlite, summary
from contrail.cli.common import echo
from contrail.model.origin import ContrailError

USAGE_ERROR = 2
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="Contrail")
def commands() -> None:
    """Examine the traces that GitHub Copilot leaves on a computer.

    A SOURCE is a folder, an archive, a single log or database, or a .contrail case file. The evidence is never
    changed, and secrets are masked unless you ask for them.

    Exit status: 0 done; 1 a check failed or nothing matched; 2 a wrong call or an unreadable source.
    """


for command in (
    export.export,
    cases.index,
    summary.summary,
    find.search,
    cases.verify,
    sqlite.sqlite,
    selftest.selftest,
):
    commands.add_command(command)


def run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = commands.main(arguments, "contrail-cli", standalone_mode=False, windows_expand_args=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return USAGE_ERROR
    except click.ClickException as error:
        echo(f"contrail-cli: {error.format_message()}", error=True)
        return error.exit_code
    except ContrailError as error:
        echo(f"contrail-cli: {' '.join(str(error).split())}", error=True)
        return USAGE_ERROR
    except click.Abort:
        return INTERRUPTED
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    return status if isinstance(status, int) else 0


def _is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to a pipe that nothing reads any more an invalid argument."""
    return isinstance(error, BrokenPipeError) or (
        os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    )
