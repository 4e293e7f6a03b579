"""The life of a case in the window: opening, saving, extending, verifying and closing it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QWidget

from contrail.case import Case, temp_folder
from contrail.model.image_options import ImageOptions, ScanWhen
from contrail.model.origin import CancelledError
from contrail.model.progress import Progress
from contrail.query.views import Verification
from contrail.ui import widgets
from contrail.ui.context import Context
from contrail.ui.dialogs.case_details import CaseDetailsDialog
from contrail.ui.dialogs.password import PasswordQuestion
from contrail.ui.dialogs.records import show_activity, show_verification
from contrail.ui.jobs import Jobs
from contrail.ui.preferences import Preferences
from contrail.ui.progress_dialog import ProgressDialog, run_with_progress
from contrail.ui.shell.case_view import CaseView
from contrail.ui.shell.errors import Errors
from contrail.ui.shell.pane_tabs import import_panes
from contrail.ui.shell.reviewing import show_saved_work
from contrail.ui.shell.sample import demo_image, demo_source

T = TypeVar("T")
_CASES = "Contrail cases (*.contrail)"
_WITHOUT = "Read my notes without it"
_IMAGES = "*.E01 *.e01 *.Ex01 *.vhd *.vhdx *.vmdk *.qcow2 *.raw *.dd *.img *.001"
_IMAGE_FILTERS = f"Disk images ({_IMAGES});;All files (*)"
_SCAN, _SKIP = "Scan", "Skip the scan"
_SCAN_QUESTION = (
    "Scan the whole of {} for deleted sessions, and hash it?\n\n"
    "Its live files are shown first, and you can work on them meanwhile. A large disk can take hours. "
    "If you skip it, every export says that the results are partial, and you can still scan it later."
)
_EVIDENCE = f"*.zip *.tar *.gz *.tgz *.bz2 *.xz *.jsonl *.json *.db {_IMAGES}"
_OPEN_FILTERS = f"Cases, archives, images and Copilot files (*.contrail {_EVIDENCE});;{_CASES};;All files (*)"
_SOURCE_FILTERS = f"Archives, images and Copilot files ({_EVIDENCE});;All files (*)"


class CaseController(QObject):
    switched = Signal()
    """Another case is open, or none."""

    def __init__(
        self, window: QWidget, jobs: Jobs, errors: Errors, preferences: Preferences, settings: QSettings
    ) -> None:
        super().__init__(window)
        self._window = window
        self._jobs = jobs
        self._errors = errors
        self._preferences = preferences
        self._settings = settings
        self.case_view: CaseView | None = None

    @property
    def context(self) -> Context:
        assert self.case_view is not None, "Commands that need a case are disabled without one."
        return self.case_view.context

    @property
    def busy(self) -> ProgressDialog | None:
        return next((dialog for dialog in self._window.findChildren(ProgressDialog) if dialog.isVisible()), None)

    def open_folder(self) -> None:
        if path := widgets.choose_folder(self._window, "Open a folder of evidence"):
            self.open([path])

    def open_file(self) -> None:
        if path := widgets.choose_open(self._window, "Open an archive, a file or a case", _OPEN_FILTERS):
            self.open([path])

    def open_image(self) -> None:
        if not (path := widgets.choose_open(self._window, "Open a disk image", _IMAGE_FILTERS)):
            return
        if answer := widgets.ask(self._window, _SCAN_QUESTION.format(path.name), _SCAN, _SKIP, usual=_SCAN):
            self.open([path], scan=ScanWhen.LATER if answer == _SCAN else ScanWhen.NEVER)

    def open_demo(self) -> None:
        self.open([], demo=demo_source)

    def open_demo_image(self) -> None:
        self.open([], demo=demo_image)

    def open(
        self, paths: Sequence[Path], *, demo: Callable[[], Path] | None = None, scan: ScanWhen = ScanWhen.LATER
    ) -> None:
        """The case that is open stays open until the new one is ready, so a failure costs nothing."""
        if self.busy:
            return
        if self.case_view and list(paths) == [self.context.case.path]:
            self.context.announced.emit("That case is already open.")
            return

        images = ImageOptions(scan, ask=PasswordQuestion(self._window, self._jobs))

        def work(progress: Progress) -> Case:
            progress("Starting…", 0, 0)
            moved = partial(self._ask_where, paths)
            case = Case.open([*paths, *([demo()] if demo else [])], progress, moved=moved, images=images)
            images.scan = ScanWhen.LATER  # For sources that are added.
            import_panes()
            case.contents.prepare()
            return case

        def done(case: Case) -> None:
            self._jobs.hold()
            self._jobs.posted.emit(partial(show, case))  # Building and showing in one go would take too long.
            self._replace(case)

        def show(case: Case) -> None:
            try:
                self.switched.emit()
            finally:
                QTimer.singleShot(0, self._jobs, self._jobs.resume)  # Once the new panes are laid out and drawn.
            if paths:
                self._preferences.remember(paths)
            if self.case_view:
                self.case_view.scan.start_if_due()
            if self.case_view and case.read_only:
                self.context.announced.emit("This case is read-only. To tag or take notes, save a copy with Ctrl+S.")
            if self.case_view and case.verification and case.verification.differences:
                show_verification(self.context, self._window, case.verification)

        name = ", ".join(path.name or str(path) for path in paths) or "the demo"
        self.leave(lambda: self._index(f"Opening {name}", work, done))

    def offer_rescue(self) -> None:
        """Ask about the latest work that a crash left unsaved. Cancel keeps it for the next start."""
        self._jobs.run(self, lambda _: temp_folder.unsaved_work(), self._ask_to_rescue)

    def _ask_to_rescue(self, files: list[Path]) -> None:
        if not files or self.case_view or self.busy:
            return
        question = "Contrail was stopped while a case had tags, notes or details that were not saved. Save them now?"
        answer = widgets.ask(self._window, question, "Save…", "Discard", usual="Save…")
        if answer == "Discard":
            self._jobs.run(self, lambda _: temp_folder.discard(files[0]), lambda _: None)
        elif answer and (
            name := widgets.choose_save(self._window, "Save the case, outside the evidence", "case.contrail", _CASES)
        ):
            self._jobs.run(self, lambda _: temp_folder.rescue(files[0], name), lambda path: self.open([path]))

    def drop(self, paths: Sequence[Path]) -> None:
        add, new = "Add to this case", "Open as a new case"
        answer: str | None = new
        if self.case_view and all(path.suffix != ".contrail" for path in paths):
            answer = widgets.ask(self._window, "A case is open. What is this evidence for?", add, new)
        if answer == add:
            self.add_sources(paths)
        elif answer:
            self.open(paths)

    def close(self) -> None:
        self.leave(self.release)

    def release(self) -> None:
        """Close the case without asking."""
        self._replace(None)
        self.switched.emit()

    def leave(self, then: Callable[[], object]) -> None:
        """Call `then` once the examiner's work is saved or given up: at once, after saving, or never."""
        if self.case_view is None:
            then()
            return
        notes = self.case_view.source.notes
        notes.flush()
        self._jobs.finish_edits()
        if not (self.context.case.unsaved or notes.unwritten):
            then()
            return
        question = "This case has tags, notes or details that are not saved. Save them first?"
        answer = widgets.ask(self._window, question, "Save…", "Discard", usual="Save…")
        if answer == "Save…":
            self.save_as(lambda: self.leave(then))
        elif answer == "Discard":
            then()

    def save(self) -> None:
        if self.case_view and self.context.case.path and not self.context.case.read_only:
            self.case_view.source.notes.flush()
            self.context.announced.emit("Every change is saved as you make it.")
        else:
            self.save_as()

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        assert self.case_view is not None
        context = self.context
        self.case_view.source.notes.flush()
        number = "".join(letter if letter.isalnum() else "-" for letter in context.case.details.number)
        name = str(context.case.path or f"{number or 'case'}.contrail")
        path = widgets.choose_save(self._window, "Save the case, outside the evidence", name, _CASES)
        if path is None:
            return

        def done(_: object) -> None:
            self._preferences.remember([context.case.path or path])
            context.refresh()
            context.announced.emit(f"Saved as {path.name}.")
            then()

        run_with_progress(self._window, self._jobs, "Saving the case", lambda _: context.case.save_as(path), done)

    def edit_details(self) -> None:
        context = self.context
        dialog = CaseDetailsDialog(self._window, context.case.details)
        dialog.entered.connect(lambda details: context.edit(lambda case: case.set_details(details)))
        dialog.open()

    def add_folder(self) -> None:
        if path := widgets.choose_folder(self._window, "Add a folder of evidence"):
            self.add_sources([path])

    def add_file(self) -> None:
        if path := widgets.choose_open(self._window, "Add an archive, a disk image or a file", _SOURCE_FILTERS):
            self.add_sources([path])

    def add_sources(self, paths: Sequence[Path]) -> None:
        context = self.context

        def work(progress: Progress) -> None:
            for path in paths:
                context.case.add_source(path, progress)

        dialog = self._index("Adding evidence", work, lambda _: context.announced.emit("The evidence was added."))
        dialog.finished.connect(context.refresh)  # Also after a failure: an earlier path may have been added.
        if self.case_view:
            dialog.finished.connect(self.case_view.scan.start_if_due)

    def add_rules(self) -> None:
        assert self.case_view is not None
        path = widgets.choose_open(self._window, "Add secret rules", "Rule files (*.yaml *.yml);;All files (*)")
        if path is None:
            return
        context = self.context
        self.case_view.navigator.forget()

        def done(_: object) -> None:
            context.refresh()
            context.announced.emit(f"The evidence was read again with the rules of {path.name}.")

        self._index("Reading the evidence again", partial(context.case.add_rules, path), done)

    def verify(self) -> None:
        context = self.context

        def done(result: Verification) -> None:
            context.refresh()
            show_verification(context, self._window, result)

        run_with_progress(self._window, self._jobs, "Hashing the evidence again", context.case.verify, done)

    def show_activity(self) -> None:
        show_activity(self.context, self._window)

    def _index(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> ProgressDialog:
        failed = partial(self._errors.report, scanned=False)
        return run_with_progress(self._window, self._jobs, title, work, done, failed)

    def _replace(self, case: Case | None) -> None:
        old, self.case_view = self.case_view, None
        if old is not None:
            old.remember_layout()
            old.hide()
            old.deleteLater()
            stopped, closing = self._jobs.cancel_all(), old.context.case

            def close(_: object) -> None:
                for job in stopped:
                    job.ended.wait()
                closing.close()

            self._jobs.run(self, close, lambda _: None, in_order=True)
        if case is not None:
            context = Context(case, self._jobs, self._settings)
            context.set_appearance(self._preferences.zone, self._preferences.theme)
            self.case_view = CaseView(context)

    def _ask_where(self, opening: Sequence[Path], old: Path) -> Path:
        """Called on the opening job's thread, which waits for the examiner's answer."""
        if (place := self._jobs.ask(partial(self._choose_new_place, opening[0], old))) is None:
            raise CancelledError
        return place

    def _choose_new_place(self, case: Path, old: Path) -> Path | None:
        parent = self.busy or self._window
        question = f"The evidence is no longer at\n{old}\n\nWhere did it go? Its hashes will be checked."
        answer = widgets.ask(parent, question, "Find the folder…", "Find the archive or file…", _WITHOUT)
        if answer == _WITHOUT and self.busy:  # The case file is locked until the opening has stopped.
            self.busy.finished.connect(lambda: show_saved_work(self._window, self._jobs, self._preferences.theme, case))
            return None
        if answer == "Find the folder…":
            return widgets.choose_folder(parent, f"Find {old.name}")
        return widgets.choose_open(parent, f"Find {old.name}", "All files (*)") if answer else None
