"""Regenerates the manual's pictures of the window from the demo: `uv run python build/screenshots.py`."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from contrail.demo import write_demo
from contrail.model.transcript import ItemKind, Outcome
from contrail.query import extractables, search_hits
from contrail.query.views import WHOLE_CASE, CaseDetails, Link, Pane, Ref
from contrail.reports import export
from contrail.ui.casework.withhold import WithholdDialog, choices_for
from contrail.ui.casework.writing import ConclusionDialog
from contrail.ui.export.dialog import ExportDialog
from contrail.ui.shell.navigator import Location
from contrail.ui.shell.window import MainWindow

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZE = (1366, 768)


def _wait(milliseconds: int) -> None:
    """`QTest.qWait` keeps the interpreter's lock while it sleeps, which starves the jobs' threads."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Studio:
    def __init__(self, folder: Path) -> None:
        self.window = MainWindow(QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat))
        self.window.preferences.set_theme("Light")
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(*SIZE)
        self.window.show()
        self.open(write_demo(folder / "demo").root)

    def open(self, source: Path) -> None:
        self.window.controller.release()
        self.window.controller.open([source])
        self.settle()
        assert self.window.case_view
        self.case_view = self.window.case_view
        self.contents = self.case_view.context.contents

    def settle(self) -> None:
        for _ in range(4):  # A result often starts another job.
            _wait(50)
            while not self.window.jobs.idle:
                _wait(10)

    def shoot(self, name: str, widget: QWidget | None = None) -> None:
        self.settle()
        (widget or self.window).grab().save(str(IMAGES / f"{name}.png"), quality=0)
        print(IMAGES / f"{name}.png")

    def go(self, link: Link) -> None:
        self.case_view.navigator.go(Location(Pane.OVERVIEW, WHOLE_CASE, None))
        self.case_view.navigator.follow(link)
        self.settle()

    def read(self, title: str) -> Ref:
        """Open a session, and select its first prompt."""
        session = next(view.ref for view in self.contents.sessions() if view.name == title)
        self.go(Link(Pane.TRANSCRIPT, ref=session))
        prompt = next(view.ref for view in self.contents.items(session) if view.item.kind is ItemKind.PROMPT)
        self.case_view.context.select(prompt)
        return prompt


def close_the_case(studio: Studio) -> None:
    context, contents = studio.case_view.context, studio.contents
    ref = next(hit.ref for hit in search_hits(contents, "role:user solicitor"))
    studio.go(Link(ref=ref))
    passage = "My solicitor told me to say nothing about it yet"
    withhold = WithholdDialog(context, studio.window, passage, choices_for(contents, ref))
    withhold.resize(880, 400)
    withhold.show()
    studio.shoot("withhold", withhold)
    withhold.accept()
    point = contents.session(session := studio.read("Tidy test fixtures").session).session.checkpoints[1]
    script = [one for one in extractables(contents, session.item(point.position)) if one.name.endswith(".py")]
    context.edit(lambda case: case.exhibits.save(script))
    studio.case_view.casework.add_conclusion()
    studio.settle()
    conclusion = studio.window.findChild(ConclusionDialog)
    assert conclusion
    conclusion.text.setPlainText("In a session that was later deleted, a script was written to export the customers.")
    for row in conclusion.cited.findItems("", Qt.MatchFlag.MatchContains):
        row.setCheckState(0, Qt.CheckState.Checked)
    conclusion.resize(820, 340)
    studio.shoot("conclusion", conclusion)
    conclusion.accept()
    studio.settle()


def main() -> None:
    app = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        studio = Studio(Path(folder))
        context = studio.case_view.context
        studio.shoot("overview")
        studio.read("Fix VAT rounding on invoices")
        studio.shoot("transcript")
        prompt = studio.read("Tidy test fixtures")
        studio.shoot("deleted")
        studio.go(Link(ref=max(studio.contents.secrets(), key=lambda secret: len(secret.occurrences)).ref))
        studio.shoot("secrets")
        studio.go(Link(Pane.ACTIONS, (("Outcome", Outcome.DENIED.value),)))
        studio.shoot("actions")
        context.edit(lambda case: case.marks.set_tag(prompt, "Notable", True))
        context.edit(lambda case: case.set_details(CaseDetails("DEMO-1")))
        studio.settle()
        close_the_case(studio)
        dialog = ExportDialog(context, studio.window)
        dialog.show()
        studio.shoot("export", dialog)
        dialog.reject()
        studio.open(export(context.case, Path(folder, "DEMO-1-package.zip"))[0])
        studio.read("Tidy test fixtures")
        studio.shoot("package")
        studio.window.shut_down()
    app.quit()


if __name__ == "__main__":
    main()
