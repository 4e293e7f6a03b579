"""Scans a case's disk images while the window is in use, and says above the panes how far that is."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QSizePolicy,
    QWidget,
)

from contrail.query.views import WHOLE_CASE, Link, Pane, SessionView
from contrail.ui.context import Context
from contrail.ui.dialogs.password import PasswordQuestion
from contrail.ui.jobs import Job
from contrail.ui.progress_dialog import Pace, run_with_progress
from contrail.ui.shell.navigator import Location, Navigator
from contrail.ui.widgets import label, link_button, named

_LIVE_ONLY = "Only live files are shown until the scan ends."
_PARTIAL = "Partial results: a disk image is not scanned whole, so deleted sessions may be missing. Exports say so."
_UNHASHED = "A disk image is scanned, and not yet hashed."
_LOCKED = "Partial results: a BitLocker volume is locked."
_WAITING = "The scan has ended. What it found is added when you have finished typing."
_ADDING = "Adding what the scan found"


class ScanBar(QFrame):
    """Hidden unless a scan is running, or still to be done."""

    changed = Signal()
    """It has started or ended."""

    def __init__(
        self, context: Context, navigator: Navigator, save_note: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setObjectName("syntheticBar")
        self._context, self._navigator, self._save_note = context, navigator, save_note
        self._job: Job | None = None
        self._pace, self._found = Pace(""), False
        self.words = label(role="warning")
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.share = label()
        self.bar = named(QProgressBar(textVisible=False), "Scan of the disk image")
        self.bar.setFixedWidth(160)
        self.button = link_button("", self._clicked)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 1, 8, 1)
        row.setSpacing(10)
        for widget in (self.words, self.share, self.bar, self.button):
            row.addWidget(widget, widget is self.words)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._show)
        self.changed.connect(self._show)
        context.contents_changed.connect(self._show)
        self._show()

    @property
    def possible(self) -> bool:
        return not self._job and (self._context.case.scans.unscanned or self._context.case.scans.locked)

    def start_if_due(self) -> None:
        if self._context.case.scans.due:
            self.start(only_due=True)

    def start(self, *, only_due: bool = False) -> None:
        if self._job:
            return
        case, pace = self._context.case, Pace("Starting the scan")
        if not only_due and isinstance(case.scans.options.ask, PasswordQuestion):
            case.scans.options.ask.forget()

        def work(job: Job) -> None:
            def progress(step: str, done: int, total: int) -> None:
                job.check()
                pace.report(step, done, total)

            case.scans.run(progress, only_due=only_due, results_first=True)

        def done(_: object) -> None:
            self._found = True
            self._show()

        self._pace, self._job = pace, self._context.jobs.run(self, work, done, failed=self._fail)
        self.changed.emit()

    def _clicked(self) -> None:
        if self._found:
            self._take()
        elif job := self._job:
            job.cancel()
            self._context.edit(lambda case: case.scans.skip())
            self._context.jobs.run(self, lambda _: job.ended.wait(), lambda _: self._end())
            self._show()
        else:
            self.start()

    def _end(self) -> None:
        self._job = None
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        self._end()
        self._context.jobs.failed.emit(error)

    def _show(self) -> None:
        case, job = self._context.case, self._job
        self.setVisible(bool(job) or self.possible)
        for widget in (self.share, self.bar):
            widget.setVisible(bool(job) and not self._found)
        self.button.setEnabled(not (job and job.cancelled))
        is_partial = any(source.partly_scanned for source in self._context.contents.sources)
        if not job:
            self._timer.stop()
            self.words.setText(_PARTIAL if is_partial else _UNHASHED if case.scans.unscanned else _LOCKED)
            self.button.setText("Scan now" if case.scans.unscanned else "Unlock…")
            return
        self._timer.start()
        step, share = self._pace.show_in(self.bar)
        self.share.setText(share)
        self.words.setText(_WAITING if self._found else f"{_LIVE_ONLY * is_partial} {step}…".strip())
        self.button.setText("Add it now" if self._found else "Cancel")
        if self._found and not _is_busy():
            self._take()

    def _take(self) -> None:
        context, navigator = self._context, self._navigator
        pane, chosen = navigator.here.pane, context.scope.sessions or ()
        shown = [_identity(context.contents.session(ref)) for ref in chosen]
        self._pace, self._found = Pace(_ADDING), False
        self._save_note()
        navigator.forget()

        def take(_: object) -> None:
            context.case.take_scanned()
            context.case.contents.prepare()

        def done(_: object) -> None:
            context.refresh()
            self._end()
            if same := [view for view in context.contents.sessions() if [_identity(view)] == shown]:
                navigator.follow(Link(pane, ref=same[0].ref))
            elif pane is not Pane.TRANSCRIPT:
                navigator.go(Location(pane, WHOLE_CASE, None))
            context.announced.emit("The scan has ended, and what it found is now shown.")
            self.start_if_due()

        run_with_progress(self, context.jobs, _ADDING, take, done, self._fail)


def _identity(view: SessionView) -> tuple[int, str, str]:
    return view.ref.source, view.home.path, view.session.id


def _is_busy() -> bool:
    """A scan's results give every `Ref` a new meaning, so they wait until no dialog or half-typed note holds one."""
    focus = QApplication.focusWidget()
    typing = isinstance(focus, QPlainTextEdit) and not focus.isReadOnly()
    typing |= isinstance(focus, QLineEdit) and focus.isModified()
    return bool(QApplication.activeModalWidget() or QApplication.activePopupWidget() or typing)
