"""Every copy of a secret, in time order."""

from functools import partial

from contrail.case.tones import STATUS_TONES
from contrail.case.views import Link, Ref, SecretView, SightingView, Tone
from contrail.model.origin import Status
from contrail.model.text import MASK, count, one_line
from contrail.reports.words import capital
from contrail.ui.context import Context
from contrail.ui.panes.sheet import DOT, Html, Sheet

STOPS_A_PAGE = 25
_LEAD = 45


class Journey(Sheet):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "The secret's journey")

    def show_secret(self, secret: Ref, stop: Ref | None = None, first: int = 0) -> None:
        """Show a page of stops: the one that holds `stop`, or else the one that starts at `first`."""
        if stop is not None:
            first = stop.position - stop.position % STOPS_A_PAGE
        self.compose(lambda page: self._write(page, page.contents.secret(secret), stop, first), self._scroll)

    def _scroll(self, _: Html) -> None:
        self.scrollToAnchor("chosen")

    def _write(self, page: Html, secret: SecretView, chosen: Ref | None, first: int) -> None:
        total = len(secret.journey)
        stops = secret.journey[first : first + STOPS_A_PAGE]
        page.title("Journey", page.muted(f"{count(total, 'copy', 'copies')}, in time order"))
        if first:
            page.line(page.action("Earlier copies", partial(self.show_secret, secret.ref, None, first - STOPS_A_PAGE)))
        rows = [
            (page.muted(str(number)), self._stop(page, secret, stop, before, chosen=stop.ref == chosen))
            for number, (before, stop) in enumerate(zip((None, *stops), stops, strict=False), first + 1)
        ]
        page.table(rows, (str(20 + 8 * len(str(total))), ""))
        if (rest := total - first - len(stops)) > 0:
            later = partial(self.show_secret, secret.ref, None, first + STOPS_A_PAGE)
            page.line(page.action(count(rest, "later copy", "later copies"), later), above=6)

    def _stop(
        self, page: Html, secret: SecretView, stop: SightingView, before: SightingView | None, *, chosen: bool
    ) -> str:
        show_source = partial(page.context.select, stop.ref)
        place = capital(stop.place)
        go = page.link(place, Link(ref=stop.target), secret.label) if stop.target else page.action(place, show_source)
        when = page.context.time(stop.time, exact=False) or "no time"
        if stop.time and stop.time_meaning.startswith("no later than"):
            when = f"before {when}"
        head = [f"<b>{go}</b>", page.muted(when)]
        if chosen:
            head[0] = f'<a name="chosen"></a><span style="background: {page.theme.selection}">{head[0]}</span>'
        notes = [page.text("sent to the model", Tone.WARNING)] if stop.sent_to_model else []
        if stop.outlived_deletion:
            notes.append(page.text("outlived a deletion", Tone.DANGER))
        if stop.status is not Status.LIVE:
            notes.append(page.text(stop.status, STATUS_TONES[stop.status]))
        if stop.session and before and before.session == stop.session:
            notes.append(page.muted("same session"))
        elif stop.session:
            notes.append(page.muted(f"in “{one_line(page.contents.session(stop.session).name, 36)}”"))
        if stop.origins:
            notes.append(page.action(one_line(stop.origins[0].file.rpartition("/")[2], 24), show_source))
        lines = DOT.join(head), page.text(_around(stop.context, secret.label)), DOT.join(notes)
        return "<br>".join(filter(None, lines))


def _around(context: str, label: str) -> str:
    """A line of the context that starts shortly before the secret."""
    line = one_line(context, 600)
    masks = list(MASK.finditer(line))
    start = next((mask.start() for mask in masks if label in mask[0]), 0) - _LEAD
    start = next((mask.start() for mask in masks if mask.start() < start < mask.end()), start)
    return one_line("…" + line[start:] if start > 0 else line, 120)
