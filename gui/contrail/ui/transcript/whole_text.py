"""The whole text of one item, below the transcript, for what a card has to shorten."""

from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from contrail.case import body
from contrail.case.views import Ref
from contrail.model.text import one_line
from contrail.ui.context import Context
from contrail.ui.jobs import Job
from contrail.ui.text_view import PagedText
from contrail.ui.widgets import button, label


class WholeText(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._seeking: Job | None = None
        self.title = label(role="heading")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pages = PagedText(context)
        top = QHBoxLayout()
        top.addWidget(self.title, 1)
        top.addWidget(button("Close", self.dismiss))
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 6, 14, 8)
        column.addLayout(top)
        column.addWidget(self.pages)
        self.hide()

    def open(self, ref: Ref, heading: str, highlight: str = "", page: int = 0) -> None:
        contents = self._context.contents
        self.title.setText(f"Whole text of: {one_line(heading, 160)}")
        self.pages.show_pages(lambda number: body(contents, ref, number), highlight, page)
        self.show()

    def seek(self, ref: Ref, heading: str, highlight: str) -> None:
        """Open at the first page that has the highlight, if one has."""
        contents, wanted = self._context.contents, highlight.casefold()

        def work(job: Job) -> int | None:
            carried = ""
            for number in range(body(contents, ref).pages):
                job.check()
                text = body(contents, ref, number).text.casefold()
                if wanted in carried + text:
                    return number if wanted in text else number - 1
                carried = text[-len(wanted) :]
            return None

        def done(page: int | None) -> None:
            if page is not None:
                self.open(ref, heading, highlight, page)

        self._seeking = self._context.jobs.run(self, work, done, key="seek")

    def dismiss(self) -> None:
        if self._seeking:
            self._seeking.cancel()
        if not self.isHidden():
            self.pages.show_text("")
            self.hide()
