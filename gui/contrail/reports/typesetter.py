"""Runs typst in a child process, which Cancel can end and whose memory goes with it.

The report travels through a pipe as JSON data, and the PDF comes back the same way: no file is made.
"""

import json
import multiprocessing
from collections.abc import Callable
from datetime import datetime
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contrail.model.text import code_point, one_line
from contrail.resources import resource

if TYPE_CHECKING:
    from typst import Fonts

BREAK = "\u200b"
"""Where a long string may wrap. Evidence cannot hold one, since hidden characters are spelled out."""
FIRM_BREAK = BREAK * 2
"""A line never breaks right after a quotation mark or an opening bracket, but it can between these two."""
_POLL_SECONDS = 0.1


class TypesetError(Exception):
    """typst made no PDF. The caller adds the name of the file."""


def typeset(volume: bytes, made: datetime, waiting: Callable[[], None]) -> bytes:
    """`waiting` is called ten times a second, and stops the work by raising."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs, int(made.timestamp())), daemon=True)

    def receive() -> Any:
        while not ours.poll(_POLL_SECONDS):
            if not (child.is_alive() or ours.poll()):  # On Windows, a child that dies early leaves its pipe open.
                raise EOFError
            waiting()
        return ours.recv()

    with ours:
        with theirs:
            child.start()
        try:
            receive()  # It has started.
            # Not an argument: `start` would wait for ever to hand so much to a child that died while starting.
            ours.send_bytes(volume)
            result = receive()
        except (EOFError, OSError):
            raise TypesetError("the typesetter stopped, perhaps for lack of memory") from None
        finally:
            child.kill()
            child.join()
    if isinstance(result, str):
        raise TypesetError(f"the typesetter failed: {one_line(result)}")
    return bytes(result)


def _serve(parent: Connection, timestamp: int) -> None:
    parent.send(None)
    volume = parent.recv_bytes().decode()
    import typst

    try:
        parent.send(compile_pdf(volume, timestamp))
    except typst.TypstError as error:
        parent.send(error.message)


def compile_pdf(volume: str, timestamp: int, *, system_fonts: bool = True) -> bytes:
    import fontpkg_source_sans_3  # type: ignore[import-untyped]
    import typst

    fonts = typst.Fonts(system_fonts, True, [str(Path(fontpkg_source_sans_3.__file__).parent)])
    if missing := _without_glyphs(volume, fonts):
        volume = volume.translate({ord(each): code_point(each) + FIRM_BREAK for each in missing})
    return typst.compile(
        str(resource("templates", "report.typ")),
        font_paths=fonts,
        sys_inputs={"volume": volume},
        timestamp=timestamp,
        pdf_tags=False,
    )


def _without_glyphs(text: str, fonts: "Fonts") -> list[str]:
    """The characters that no font here can draw. typst itself is asked, since it chooses the fonts."""
    import typst

    asked = {"characters": json.dumps(sorted(each for each in set(text) if each > "\x7f" and each != BREAK))}
    probe = str(resource("templates", "glyphs.typ"))
    missing: list[str] = json.loads(typst.query(probe, "<missing>", "value", True, font_paths=fonts, sys_inputs=asked))
    return missing
