"""What the commands share: opening sources, progress, output and common options."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from zoneinfo import ZoneInfo

import click

from contrail.model.image_options import ImageOptions, ScanWhen
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress, quiet
from contrail.model.text import count, visible

if TYPE_CHECKING:
    from contrail.case import Case

Command = TypeVar("Command", bound=Callable[..., object])
PATH = click.Path(path_type=Path, readable=False)
_REDRAW = 0.1


def _zone(context: click.Context, parameter: click.Parameter, name: str) -> tzinfo:
    try:
        if name.upper() == "UTC":
            return UTC
        return datetime.strptime(name, "%z").tzinfo or UTC if name.startswith(("+", "-")) else ZoneInfo(name)
    except (ValueError, KeyError, OSError) as error:
        raise click.BadParameter(
            f"{name} is not a time zone. Use UTC, a name such as Europe/Berlin, or +02:00."
        ) from error


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    context.meta[f"contrail.{parameter.name}"] = value


def _remembered(name: str) -> Any:
    context = click.get_current_context(silent=True)
    return context and context.meta.get(f"contrail.{name}")


key_option = click.option(
    "--key-file",
    type=PATH,
    metavar="FILE",
    callback=_remember,
    expose_value=False,
    help="Read BitLocker recovery passwords or passwords from this file, one to a line.",
)
_carve_option = click.option(
    "--carve/--no-carve",
    default=None,
    callback=_remember,
    expose_value=False,
    help="Scan disk images whole, to carve and hash them. By default new evidence is, and a case is left as it is.",
)
_sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)


def image_options(command: Command) -> Command:
    """`open_case` applies them."""
    return _carve_option(key_option(command))


def sources_argument(command: Command) -> Command:
    return _sources(image_options(command))


zone_option = click.option(
    "--zone", default="UTC", metavar="ZONE", callback=_zone, help="Show times in this zone: Europe/Berlin, +02:00."
)
rules_option = click.option("--rules", multiple=True, type=PATH, metavar="FILE", help="Add a file of secret rules.")


def terminal_progress() -> Progress:
    """One line on standard error, on a terminal only."""
    if not (sys.stderr and sys.stderr.isatty()):
        return quiet
    drawn = 0.0

    def draw(step: str, done: int, total: int) -> None:
        nonlocal drawn
        if time.monotonic() - drawn >= _REDRAW:
            drawn = time.monotonic()
            _status(f"{step} {done * 100 // total}%" if total else step)

    return draw


def _status(text: str) -> None:
    if sys.stderr and sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        sys.stderr.write(f"\r{' '.join(visible(text).split())[:width]:<{width}}\r")
        sys.stderr.flush()


def chosen_images() -> ImageOptions:
    from contrail.query import read_typed_file

    keys = read_typed_file(path).splitlines() if (path := _remembered("key_file")) else []
    on_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    scan = ScanWhen.NEVER if _remembered("carve") is False else ScanWhen.NOW
    return ImageOptions(scan, [key for key in keys if key], _ask_key if on_terminal else None)


def _ask_key(volume: str, again: bool) -> str:
    _status("")
    echo(f"That does not unlock {volume}." if again else f"{volume} is encrypted with BitLocker.", error=True)
    words = "Recovery password or password (none to leave it locked)"
    return str(click.prompt(words, default="", hide_input=True, show_default=False, err=True))


def open_case(
    sources: Sequence[Path], rules: Sequence[Path] = (), *, save_as: Path | None = None, moved_to: Sequence[Path] = ()
) -> "Case":
    """`moved_to` gives, in order, the new places of a saved case's missing sources."""
    from contrail.case import Case

    others = iter(moved_to)

    def moved(old: Path) -> Path:
        if new := next(others, None):
            return new
        raise ContrailError(
            f"The evidence of this case is no longer at {old}. "
            f"Say where it went: contrail-cli index NEW-PLACE --case {sources[0]}. "
            f"To read your work without it: contrail-cli notes {sources[0]}"
        )

    try:
        case = Case.open(
            sources, terminal_progress(), save_as=save_as, rules=rules, moved=moved, images=chosen_images()
        )
        with ExitStack() as on_failure:
            on_failure.callback(case.close)
            carve, is_saved = _remembered("carve"), case.path is not None and save_as is None
            if is_saved and (carve or (carve is None and case.scans.locked and case.scans.options.keys)):
                case.scans.run(terminal_progress())
                case.take_scanned()
            on_failure.pop_all()
    finally:
        _status("")
    if case.scans.unscanned:
        warning = "a disk image is not scanned and hashed whole, so the results are partial. --carve finishes it"
        echo(f"contrail-cli: warning: {warning}.", error=True)
    if case.path and case.read_only:
        say_read_only(case.path)
    if case.verification and (changes := len(case.verification.differences)):
        warning = f"{count(changes, 'file differs', 'files differ')} from what {case.path} recorded"
        echo(f"contrail-cli: warning: {warning}. contrail-cli verify names them.", error=True)
    return case


def say_read_only(case: Path) -> None:
    echo(f"contrail-cli: {case} is read-only, so nothing is logged in it.", error=True)


def field(text: str) -> str:
    """A name from the evidence must not be able to start a line or a column of its own."""
    return text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")


def echo(text: str = "", *, error: bool = False) -> None:
    """Evidence must not be able to drive the terminal, so control characters are spelt out."""
    if sys.stdout and sys.stdout.isatty():
        _status("")
    click.echo(visible(text), err=error)


@contextmanager
def until_closed() -> Iterator[None]:
    """Stop quietly if nothing reads the output any more, which Windows calls an invalid argument."""
    try:
        yield
    except OSError as error:
        on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        if not (isinstance(error, BrokenPipeError) or on_windows):
            raise
        discard_output()


def discard_output() -> None:
    """After standard output has failed, so that flushing it at exit does not fail again."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
