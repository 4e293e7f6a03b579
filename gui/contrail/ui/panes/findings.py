"""The Overview's findings. Each unfolds to its records, and can be dismissed or taken into the conclusions."""

from collections.abc import Hashable
from datetime import UTC, datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from contrail.case import Conclusion
from contrail.model.finding import FindingKind
from contrail.model.labels import INNOCENT_EXPLANATION
from contrail.model.text import count, one_line
from contrail.query import Contents, Excerpt, Finding, grouped, named_first, ranked_findings
from contrail.query.views import Link, Ref, Tone
from contrail.ui.casework.forms import CaseworkDialog
from contrail.ui.casework.writing import open_conclusion
from contrail.ui.context import Context
from contrail.ui.panes.rich_text import DOT, Html, RichTextPanel

_FIRST, _MORE = 3, 25
_DISMISSED = "dismissed"
_TWO_VERSIONS = (FindingKind.STORES_DISAGREE, FindingKind.COPIES_DISAGREE)


class FindingsPanel(RichTextPanel):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Findings", fitted=True)
        self._found: list[Finding] = []
        self._loaded_from: Contents | None = None
        self._unfolded: set[Hashable] = set()
        self._named: dict[FindingKind, int] = {}
        context.marks_changed.connect(self._draw)

    def load(self) -> None:
        context, contents, scope = self._context, self._context.contents, self._context.scope

        def show(found: list[Finding]) -> None:
            self._found, self._loaded_from = found, contents
            self._draw()

        show_time = partial(context.time, exact=False)
        context.jobs.run(self, lambda _: ranked_findings(contents, scope, show_time), show, key="findings")

    def _draw(self) -> None:
        if self._loaded_from is self._context.contents:
            self.compose(partial(self._write, self._found))

    def _write(self, found: list[Finding], page: Html) -> None:
        reasons = self._context.case.dismissals.reasons
        dismissed = [one for one in found if one.key in reasons] if reasons else []
        rows = []
        for group in grouped(one for one in found if not reasons or one.key not in reasons):
            shown, rest = named_first(group, self._named.get(group[0].kind, _FIRST))
            rows += [self._row(page, one) for one in shown]
            if rest:
                more = page.action("List more", partial(self._list_more, group[0].kind))
                rows.append(("", f"{page.muted(rest)} {more}", ""))
        if dismissed:
            is_open = _DISMISSED in self._unfolded
            toggle = page.action("Hide" if is_open else "List", partial(self._toggle, _DISMISSED))
            rows.append(("", f"{page.muted(count(len(dismissed), 'finding') + ' dismissed.')} {toggle}", ""))
            rows += [self._dismissed_row(page, one, reasons[one.key]) for one in dismissed if is_open]
        if rows:
            page.table(rows, ("20", "", "116"))
        else:
            page.line(
                page.muted("Nothing stands out: no deleted sessions, secrets or flagged actions were found here.")
            )

    def _row(self, page: Html, finding: Finding) -> tuple[str, str, str]:
        name = finding.key or finding.kind
        words, links = _sentence(page, finding), [page.link("Show", finding.link)]
        if finding.explanation or finding.key:
            links.append(page.action("Less" if name in self._unfolded else "Details", partial(self._toggle, name)))
        if name in self._unfolded:
            words += self._details(page, finding)
        return page.text("●", Tone.MUTED if finding.tone is Tone.PLAIN else finding.tone), words, DOT.join(links)

    def _details(self, page: Html, finding: Finding) -> str:
        """Two versions of one message stand side by side, and the steps of a chain one under another."""
        width, between = (50, "") if finding.kind in _TWO_VERSIONS else (100, "</tr><tr>")
        cells = [_excerpt(page, each, width) for each in finding.excerpts()]
        quoted = f'<table width="100%" cellspacing="4"><tr>{between.join(cells)}</tr></table>' * bool(cells)
        lines = [page.muted(f"{INNOCENT_EXPLANATION}: {finding.explanation}")] * bool(finding.explanation)
        if finding.key:
            conclude = page.action("Take into a conclusion…", partial(self._conclude, finding))
            lines.append(conclude + DOT + page.action("Dismiss…", partial(self._dismiss, finding)))
        return quoted + "".join(f'<p style="margin: 5px 0 2px 0">{line}</p>' for line in lines)

    def _dismissed_row(self, page: Html, finding: Finding, reason: str) -> tuple[str, str, str]:
        restore = partial(self._context.edit, lambda case: case.dismissals.restore(finding))
        why = page.muted(f"Your reason: {page.contents.mask(reason)}")
        return "", f"{_sentence(page, finding)}<br>{why}", page.action("Restore", restore)

    def _toggle(self, name: Hashable) -> None:
        self._unfolded ^= {name}
        self._draw()

    def _list_more(self, kind: FindingKind) -> None:
        self._named[kind] = self._named.get(kind, _FIRST) + _MORE
        self._draw()

    def _dismiss(self, finding: Finding) -> None:
        DismissDialog(self._context, self, finding).open()

    def _conclude(self, finding: Finding) -> None:
        def show(cited: list[Ref]) -> None:
            draft = Conclusion(0, finding.text, tuple(cited), (), changed=datetime.now(UTC), lost=0)
            open_conclusion(self._context, self, draft)

        self._context.jobs.run(self, lambda _: finding.cited(), show)


class DismissDialog(CaseworkDialog):
    def __init__(self, context: Context, parent: QWidget, finding: Finding) -> None:
        words = "It leaves the Overview and the summary. A report still lists it, with your reason."
        super().__init__(parent, "Dismiss a finding", words, "Dismiss")
        self._context, self._finding = context, finding
        self.reason = self.ask_reason([finding.text], "Why it does not matter here", 600)

    def accept(self) -> None:
        reason = self.reason.text()
        self.save(self._context, lambda case: case.dismissals.dismiss(self._finding, reason))


def _sentence(page: Html, finding: Finding) -> str:
    name = one_line(page.contents.session(finding.session).name, 60) if finding.session else ""
    return (f"{page.text(name, bold=True)} &nbsp;" if name else "") + page.text(finding.text)


def _excerpt(page: Html, excerpt: Excerpt, width: int) -> str:
    theme, is_part = page.theme, bool(excerpt.before or excerpt.after)
    head = [page.link(excerpt.lead, Link(ref=excerpt.ref), one_line(excerpt.match, 80) * is_part)]
    head += [page.muted(words) for words in (page.context.time(excerpt.time, exact=False), excerpt.note) if words]
    match = page.text(excerpt.match, limit=2000)
    match = f'<span style="background: {theme.highlight}">{match}</span>' if is_part else match
    words = page.text(excerpt.before) + match + page.text(excerpt.after)
    return f'<td width="{width}%" bgcolor="{theme.panel}" style="padding: 6px 9px">{DOT.join(head)}<br>{words}</td>'
