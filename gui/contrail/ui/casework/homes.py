"""Asks for the examiner's decision on whether two homes are one."""

from PySide6.QtWidgets import QWidget

from contrail.case.home_decisions import MAX_REASON
from contrail.model.text import one_line
from contrail.query import home_title
from contrail.query.views import Ref
from contrail.ui.casework.forms import CaseworkDialog
from contrail.ui.context import Context

_SAME = "Each thing in them is then counted once, and a transcript that the later one lacks is shown as deleted."
_APART = "Each is then counted by itself, and neither is used to show what was deleted from the other."


class HomeDecisionDialog(CaseworkDialog):
    def __init__(self, context: Context, parent: QWidget, pair: tuple[Ref, Ref], *, same: bool) -> None:
        words = f"{_SAME if same else _APART} Reports say that this is your decision, and give your reason."
        super().__init__(parent, "The same home" if same else "Not the same home", words, "Decide")
        self._context, self._pair, self._same = context, pair, same
        titles = [one_line(home_title(context.contents, ref)) for ref in pair]
        self.reason = self.ask_reason(titles, "How you know", MAX_REASON)

    def accept(self) -> None:
        reason = self.reason.text()
        self.save(self._context, lambda case: case.home_decisions.decide(*self._pair, same=self._same, reason=reason))
