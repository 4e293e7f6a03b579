"""The command group, and how failures become exit statuses."""

import io
import os
import sys
import traceback

import click

from contrail import __version__
from contrail.cli import cases, casework, collector, compare, export, find, homes, reviews, selftest, sqlite, summary
from contrail.cli.common import discard_output, echo, until_closed
from contrail.model.origin import ContrailError

USAGE_ERROR = 2
OWN_ERROR = 3
INTERRUPTED = 130
_OWN_ERROR = (
    "Contrail met an error of its own. The evidence is untouched. The error's message could quote a secret, "
    "so it is shown only with PYTHONDEVMODE=1."
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        """Click would answer a closed pipe with status 1, which here means that nothing matched."""
        with until_closed():
            return super().invoke(ctx)
        return 0


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="Contrail")
def commands() -> None:
    """Examine the traces that GitHub Copilot leaves on a computer.

    A SOURCE is a folder, an archive, a single log or database, or a .contrail case file. The evidence is never
    changed, and secrets are masked unless you ask for them.

    Exit status: 0 done; 1 a check failed or nothing matched; 2 a wrong call or an unreadable source;
    3 an error in Contrail.
    """


for command in (
    export.export,
    casework.extract,
    casework.withhold,
    reviews.notes,
    reviews.import_notes,
    cases.index,
    summary.summary,
    compare.compare,
    homes.homes,
    find.search,
    cases.verify,
    sqlite.sqlite,
    collector.collector,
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
        discard_output()
        echo(f"contrail-cli: a file or the output could not be read or written: {error.strerror}.", error=True)
        return USAGE_ERROR
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except Exception as error:
        if os.environ.get("PYTHONDEVMODE"):
            raise
        echo("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__, error=True)
        echo(f"contrail-cli: {_OWN_ERROR}", error=True)
        return OWN_ERROR
    return status if isinstance(status, int) else 0
