"""The report model: a cover and a stream of blocks. It holds the words; the writers hold only the look."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class TextColour(StrEnum):
    """A colour, by meaning. The words always say the same."""

    PLAIN = "plain"
    MUTED = "muted"
    GOOD = "good"
    WARNING = "warning"
    DANGER = "danger"
    USER = "user"
    AGENT = "agent"
    EXAMINER = "examiner"
    MASK = "mask"
    SPELLED = "spelled"
    WITHHELD = "withheld"


class Span(Struct, frozen=True, array_like=True, gc=False):
    text: str
    colour: TextColour = TextColour.PLAIN
    bold: bool = False
    mono: bool = False
    link: str = ""
    """The anchor of a heading or a card."""


Text = tuple[Span, ...]


class BlockNode(Struct, frozen=True, tag=True, tag_field="type"):
    """Its type's name tells the templates how to draw it."""

    @property
    def type(self) -> str:
        return type(self).__name__


class Heading(BlockNode, frozen=True):
    level: int
    number: str
    text: Text
    anchor: str = ""
    listed: bool = True
    """In the contents."""


class Paragraph(BlockNode, frozen=True):
    text: Text
    small: bool = False
    leads: bool = False
    """It introduces what follows, and stays on the same page."""


class Banner(BlockNode, frozen=True):
    text: Text
    colour: TextColour


class Bullets(BlockNode, frozen=True):
    entries: tuple[Text, ...]


class Fields(BlockNode, frozen=True):
    rows: tuple[tuple[str, Text], ...]
    leads: bool = False


class Tile(Struct, frozen=True):
    number: str
    label: str
    colour: TextColour


class Tiles(BlockNode, frozen=True):
    tiles: tuple[Tile, ...]


class Chart(BlockNode, frozen=True):
    caption: str
    counts: tuple[int, ...]
    peak: int
    ticks: tuple[str, ...]
    """Labels spread evenly from the left edge to the right."""


class ReportColumn(Struct, frozen=True):
    title: str
    width: int
    """In hundredths of the table."""
    right: bool = False


class ReportTable(BlockNode, frozen=True):
    columns: tuple[ReportColumn, ...]
    rows: tuple[tuple[Text, ...], ...]
    dense: bool = False


class Style(StrEnum):
    PROSE = "prose"
    CODE = "code"
    ADDED = "added"
    REMOVED = "removed"
    FOLDED = "folded"
    """The middle of a long text. HTML unfolds it on a click, and a PDF says how long it is."""


class Passage(Struct, frozen=True, array_like=True):
    """Lines of one style."""

    style: Style
    text: Text


class Quote(Struct, frozen=True):
    """Evidence text, verbatim but for masks and spelled-out characters."""

    passages: tuple[Passage, ...]
    caption: Text = ()
    omitted: str = ""
    """What was left off its end, in words."""


class Picture(Struct, frozen=True):
    address: str
    """A `data:` address."""
    width: int
    height: int
    caption: Text


class Card(BlockNode, frozen=True):
    """One quoted item."""

    colour: TextColour
    head: Text
    time: str = ""
    body: Quote | None = None
    remarks: Text = ()
    """What a reader must know before relying on it."""
    extras: tuple[Quote, ...] = ()
    """Diffs, input and output. HTML folds them."""
    citation: Text = ()
    anchor: str = ""
    depth: int = 0
    filled: bool = True
    """A notice is not: it is one quiet line between cards."""
    note: Quote | None = None
    """The examiner's. It is part of the card, so that it stays on the page of its evidence."""
    pictures: tuple[Picture, ...] = ()


class SideBySide(BlockNode, frozen=True):
    """One item in the words of several stores or copies, two abreast."""

    cards: tuple[Card, ...]


class Signature(BlockNode, frozen=True):
    lines: tuple[tuple[str, str], ...]
    """A caption, and what is already known to go above it."""


Block = Heading | Paragraph | Banner | Bullets | Fields | Tiles | Chart | ReportTable | Card | SideBySide | Signature


class Logo(Struct, frozen=True):
    mime_type: str
    data: bytes


class Cover(Struct, frozen=True):
    title: str
    subtitle: str
    case: str
    """For the foot of every page."""
    author: str
    made: datetime
    generator: str
    fields: Fields
    notices: tuple[Banner, ...]
    stamp: str
    """For the head of every page: that it is unmasked, or synthetic."""
    logo: Logo | None = None
    pictures: bool = False
    """Its cards may hold some."""
    compact: bool = False
    """It heads the first page, and no contents follow."""


class Report(Struct, frozen=True):
    cover: Cover
    blocks: Iterable[Block]
    """Made as they are read, so that a report of any size streams."""
