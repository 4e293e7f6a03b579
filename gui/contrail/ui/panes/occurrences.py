"""Every copy of a secret, in time order."""

from functools import partial

from contrail.model.labels import capital, time_sign
from contrail.model.origin import Status
from contrail.model.text import MASK, count, one_line
from contrail.query.table import STATUS_TONES
from contrail.query.views import Link, OccurrenceView, Ref, SecretView, Tone
from contrail.ui.context import Context
from contrail.ui.panes.rich_text import DOT, Html, RichTextPanel

COPIES_A_PAGE = 25
_LEAD = 45


class OccurrenceList(RichTextPanel):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Where the secret occurs")

    def show_secret(self, secret: Ref, occurrence: Ref | None = None, first: int = 0) -> None:
        """Show a page of occurrences: the one that holds `occurrence`, or else the one that starts at `first`."""
        self.compose(lambda page: self._write(page, page.contents.secret(secret), occurrence, first), self._scroll)

    def _scroll(self, _: Html) -> None:
        self.scrollToAnchor("chosen")

    def _write(self, page: Html, secret: SecretView, chosen: Ref | None, first: int) -> None:
        places = secret.places
        if chosen is not None:
            chosen = secret.occurrences[chosen.position].counted_as
            first = [one.ref for one in places].index(chosen) // COPIES_A_PAGE * COPIES_A_PAGE
        total, occurrences = len(places), places[first : first + COPIES_A_PAGE]
        page.title("Occurrences", page.muted(f"{count(total, 'copy', 'copies')}, in time order"))
        if first:
            page.line(page.action("Earlier copies", partial(self.show_secret, secret.ref, None, first - COPIES_A_PAGE)))
        rows = [
            (
                page.muted(str(number)),
                self._occurrence(page, secret, occurrence, before, chosen=occurrence.ref == chosen),
            )
            for number, (before, occurrence) in enumerate(
                zip((None, *occurrences), occurrences, strict=False), first + 1
            )
        ]
        page.table(rows, (str(20 + 8 * len(str(total))), ""))
        if (rest := total - first - len(occurrences)) > 0:
            later = partial(self.show_secret, secret.ref, None, first + COPIES_A_PAGE)
            page.line(page.action(count(rest, "later copy", "later copies"), later), above=6)

    def _occurrence(
        self, page: Html, secret: SecretView, occurrence: OccurrenceView, before: OccurrenceView | None, *, chosen: bool
    ) -> str:
        show_source = partial(page.context.select, occurrence.ref)
        place = capital(occurrence.place.name)
        go = (
            page.link(place, Link(ref=occurrence.target), secret.label)
            if occurrence.target
            else page.action(place, show_source)
        )
        when = page.context.time(occurrence.time, exact=False) or "no time"
        when = time_sign(occurrence.time_meaning) * bool(occurrence.time) + when
        head = [f"<b>{go}</b>", page.muted(when)]
        if chosen:
            head[0] = f'<a name="chosen"></a><span style="background: {page.theme.selection}">{head[0]}</span>'
        notes = [page.text("sent to the model", Tone.WARNING)] if occurrence.sent_to_model else []
        if occurrence.outlived_deletion:
            notes.append(page.text("outlived a deletion", Tone.DANGER))
        if occurrence.status is not Status.LIVE:
            notes.append(page.text(occurrence.status, STATUS_TONES[occurrence.status]))
        if occurrence.session and before and before.session == occurrence.session:
            notes.append(page.muted("same session"))
        elif occurrence.session:
            notes.append(page.muted(f"in “{one_line(page.contents.session(occurrence.session).name, 36)}”"))
        if occurrence.origins:
            notes.append(page.action(one_line(occurrence.origins[0].file.rpartition("/")[2], 24), show_source))
        others = DOT.join(
            page.action(one_line(one.home.copy_name, 60), partial(page.context.select, one.ref))
            for one in occurrence.repeats
        )
        also = others and f"{page.muted('Also in')} {others}"
        lines = DOT.join(head), page.text(_around(occurrence.context, secret.label)), DOT.join(notes), also
        return "<br>".join(filter(None, lines))


def _around(context: str, label: str) -> str:
    """A line of the context that starts shortly before the secret."""
    line = one_line(context, 600)
    masks = list(MASK.finditer(line))
    start = next((mask.start() for mask in masks if label in mask[0]), 0) - _LEAD
    start = next((mask.start() for mask in masks if mask.start() < start < mask.end()), start)
    return one_line("…" + line[start:] if start > 0 else line, 120)
