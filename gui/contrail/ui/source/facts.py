"""Writes the Source tab: what the selection is, and every place that holds it."""

from collections import defaultdict
from html import escape

from contrail.model import labels
from contrail.model.origin import Origin, Status
from contrail.model.text import count, cut, one_line
from contrail.query import has_bytes
from contrail.query.views import Detail, FileView
from contrail.ui.context import Context
from contrail.ui.text_view import marked_up

_LISTED_FILES = 20
_LONGEST_VALUE = 600
_STATUS = {
    Status.LIVE: "● live",
    Status.SUPERSEDED: "○ superseded: an older version of something still there",
    Status.DELETED: "× deleted: intact, and its key is gone",
    Status.CARVED: "◊ carved from free space, a damaged store or a disk scan, so its history is unproven",
}


def _name(origin: Origin) -> str:
    return one_line(origin.file.rstrip("/").rpartition("/")[2], 60)


def short_origin(origin: Origin) -> str:
    return one_line(", ".join(filter(None, (_name(origin), origin.where))), 120)


def place_of(origin: Origin) -> str:
    if origin.offset is None or not origin.length:
        return origin.where
    span = f"{count(origin.length, 'byte')} at offset {origin.offset:,}"
    return f"{origin.where}\n{span}" if origin.where else span


class SourceSummary:
    """Rows of a name and a value. Every method takes plain text and escapes it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._theme = context.theme

    def html(self, detail: Detail, chosen: int, file: FileView | None) -> str:
        """A link's address is the number of the origin that it chooses."""
        parts = [f'<p style="font-weight: 600; margin-bottom: 6px">{self._text(one_line(detail.title, 160))}</p>']
        parts.append(_table(self._marks(detail) + self._summary(detail)))
        if detail.origins:
            total = len(detail.origins)
            parts.append(_heading(f"Origin {chosen + 1:,} of {total:,}" if total > 1 else "Origin"))
            parts.append(_table(self._origin(detail.origins[chosen], file)))
        if len(detail.origins) > 1:
            parts += [_heading("Also in"), *self._others(detail, chosen)]
        if detail.fields:
            rows = [self._row(name, self._text(cut(value, _LONGEST_VALUE))) for name, value in detail.fields[:200]]
            parts += [_heading("About it"), _table(rows)]
            if len(detail.fields) > len(rows):
                parts.append(f"<p>{self._colour('The Raw tab has the rest.', self._theme.muted)}</p>")
        return "".join(parts)

    def _marks(self, detail: Detail) -> list[str]:
        mark = self._context.case.marks.of(detail.ref)
        rows = []
        if mark and mark.tags:
            rows.append(self._row("Your tags", self._colour("★ " + ", ".join(mark.tags), self._theme.warning)))
        if mark and mark.note:
            rows.append(self._row("Your note", self._text(one_line(mark.note, 160))))
        for other in self._context.case.marks.on(detail.ref):
            if other.reviewer:
                said = f"{other.reviewer}: {', '.join(other.tags)}\n{cut(other.note, _LONGEST_VALUE)}"
                rows.append(self._row("Tagged by", self._text(said.strip())))
        for one in self._context.withheld.of(detail.ref):
            part = "" if self._context.case.withholdings.of(detail.ref) else "Part of it: "
            rows.append(self._row("In exports", self._colour(part + one.name, self._theme.danger)))
        if numbers := self._context.case.exhibits.saved_from(detail.ref):
            rows.append(self._row("Exhibit", self._text(", ".join(map(str, numbers)))))
        return rows

    def _summary(self, detail: Detail) -> list[str]:
        theme, rows = self._theme, []
        if detail.status is not None:
            colour = {Status.LIVE: theme.good, Status.DELETED: theme.danger}.get(detail.status, theme.warning)
            words = _STATUS[detail.status]
            if detail.recovered:
                words, colour = (
                    "● recovered: live in its own store, and its session’s transcript is gone",
                    theme.warning,
                )
            rows.append(self._row("Status", self._colour(words, colour)))
        if detail.time is not None:
            words = labels.time_meaning(detail.time_meaning)
            meaning = f"<br>{self._colour(words, theme.muted)}" if words else ""
            rows.append(self._row("Time", escape(self._context.time(detail.time)) + meaning))
        return rows

    def _origin(self, origin: Origin, file: FileView | None) -> list[str]:
        sources = self._context.contents.sources
        source = next((view.path for view in sources if view.id == origin.source), "") if len(sources) > 1 else ""
        words = {
            "Source": source,
            "File": origin.file,
            "Original": file and file.original_path,
            "Place": place_of(origin),
            "In the disk": "" if origin.image_offset is None else f"offset {origin.image_offset:,}",
        }
        hashes = {"SHA-256 of bytes": origin.sha256, "SHA-256 of file": file and file.sha256}
        rows = [self._row(name, self._text(value)) for name, value in words.items() if value]
        if file and not has_bytes(self._context.contents, file.ref):
            rows.append(self._row("Bytes", self._colour("Not included in the review package", self._theme.warning)))
        return rows + [self._row(name, f"<code>{escape(value)}</code>") for name, value in hashes.items() if value]

    def _others(self, detail: Detail, chosen: int) -> list[str]:
        """A line for each file. A write-ahead log alone can hold dozens of copies."""
        by_file: dict[str, list[int]] = defaultdict(list)
        for number, origin in enumerate(detail.origins):
            if number != chosen:
                by_file[origin.file].append(number)
        style, muted = f"color: {self._theme.accent}; text-decoration: none", self._theme.muted
        lines = []
        for first, *rest in list(by_file.values())[:_LISTED_FILES]:
            origin = detail.origins[first]
            where = count(len(rest) + 1, "place") if rest else one_line(origin.where, 100)
            lines.append(
                f'<a href="#{first}" style="{style}">{self._text(_name(origin))}</a> {self._colour(where, muted)}'
            )
        if more := len(by_file) - len(lines):
            lines.append(self._colour(f"and {count(more, 'more file')}, in the list above", muted))
        return [f'<p style="margin: 0 0 3px 0">{line}</p>' for line in lines]

    def _text(self, text: str) -> str:
        return marked_up(text, self._theme)

    def _colour(self, text: str, colour: str) -> str:
        return f'<span style="color: {colour}">{self._text(text)}</span>'

    def _row(self, name: str, value_html: str) -> str:
        name_html = self._colour(one_line(name, 60), self._theme.muted)
        return (
            f'<tr><td width="32%" style="padding: 2px 6px 2px 0">{name_html}</td>'
            f'<td width="68%" style="padding: 2px 0">{value_html}</td></tr>'
        )


def _heading(text: str) -> str:
    return f'<p style="font-weight: 600; margin: 12px 0 3px 0">{text}</p>'


def _table(rows: list[str]) -> str:
    return f'<table width="100%" cellspacing="0">{"".join(rows)}</table>' if rows else ""
