"""What one entry of a transcript looks like. Cards are made in jobs, and only laid out on the window's thread."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from enum import Enum, auto

from msgspec import Struct
from PySide6.QtGui import QImage

from contrail.model.labels import TIME_BOUNDS
from contrail.model.text import cut, visible
from contrail.model.times import UNDATED, TimeMeaning, show_known_time
from contrail.ui.markup import marked_up
from contrail.ui.theme import Theme

INTRO = -1
"""The position of the card above the first item."""
TEXT_LIMIT = 12_000
"""A card shows this much of one text. With the limits below, it keeps every layout within a few frames."""
_LINE_LIMIT = 240
_SPELLING = 3_000  # What spelling out hidden characters may add. Each is a run of its own, which is slow.
_CARD_CHARACTERS = 30_000
_CARD_LINES = 500


class CardStyle(Struct, frozen=True):
    theme: Theme
    zone: tzinfo
    verbatim: bool = False

    def time(self, moment: datetime | None, meaning: TimeMeaning = UNDATED) -> str:
        if moment is None:
            return "no time recorded"
        shown = show_known_time(moment, self.zone)
        return f"{TIME_BOUNDS[meaning.relation]} {shown}" if meaning.relation in TIME_BOUNDS else shown


class CardSpan(Struct, frozen=True):
    """A few words of a card's first line. The text is visible, and one line."""

    text: str
    colour: str
    bold: bool = False
    mono: bool = False
    path: bool = False
    """Its end tells more than its start, so the start is what is elided."""


class Half(Enum):
    """Two cards stand side by side where a left one is followed by a right one."""

    LEFT = auto()
    RIGHT = auto()


class ItemCard(Struct, frozen=True):
    position: int
    head: tuple[CardSpan, ...] = ()
    """On the left of the first line. The last span is elided to fit."""
    aside: tuple[CardSpan, ...] = ()
    """Never elided: after the head if it fits there, else on lines of its own."""
    tail: tuple[CardSpan, ...] = ()
    fill: str | None = None
    bar: str | None = None
    depth: int = 0
    unfolded: bool | None = None
    """None for a card that does not fold."""
    html: str = ""
    source: str = ""
    """The text that `html` shows, as it was written."""
    shortened: bool = False
    images: tuple[QImage, ...] = ()
    half: Half | None = None

    @property
    def heading(self) -> str:
        return " · ".join(span.text for span in (*self.head, *self.aside, *self.tail) if span.text)


def plain_html(text: str, theme: Theme) -> str:
    return f'<p style="margin:0">{marked_up(text, theme)}</p>'


def fixed_html(text: str, theme: Theme) -> str:
    return f'<pre style="margin:0;white-space:pre-wrap">{marked_up(text, theme)}</pre>'


class Body:
    """Collects the sections of a card, within the limits, beside the text that they were made from."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.html = ""
        self.source = ""
        self.shortened = False

    @property
    def full(self) -> bool:
        return len(self.source) > _CARD_CHARACTERS or self.source.count("\n") > _CARD_LINES

    def caption(self, text: str, colour: str | None = None) -> None:
        style = f"margin:{7 if self.html else 0}px 0 2px 0;color:{colour or self.theme.muted}"
        self.add(text, lambda shown, theme: f'<p style="{style}">{marked_up(shown, theme)}</p>')

    def add(self, text: str, render: Callable[[str, Theme], str] = fixed_html) -> None:
        if not text:
            return
        if self.full:
            self.shortened = True
            return
        # The case has cut long texts already, and added a few words that say so.
        shown = cut(text, TEXT_LIMIT + 200)
        while len(visible(shown)) - len(shown) > _SPELLING:
            shown = cut(shown, len(shown) // 2)
        lines = shown.split("\n", _LINE_LIMIT)
        if len(lines) > _LINE_LIMIT and lines[-1]:
            shown = "\n".join([*lines[:-1], "…"])
        self.shortened |= shown != text
        self.html += render(shown, self.theme)
        self.source += ("\n" if self.source else "") + shown
