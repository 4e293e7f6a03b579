"""Every file read, the databases among them, and what was damaged or missing."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from contrail.model.labels import capital
from contrail.model.origin import Origin, ProblemKind
from contrail.model.text import count, show_size
from contrail.query import Listing
from contrail.query.views import EVERY_COPY, FileView, Link, Ref, RefKind, Tone
from contrail.ui.context import Context
from contrail.ui.panes.database import DatabaseBrowser
from contrail.ui.panes.lists import ListView
from contrail.ui.panes.rich_text import Html
from contrail.ui.panes.switch import SwitchPane
from contrail.ui.progress_dialog import run_with_progress
from contrail.ui.widgets import choose_save


class _AboutFiles(ListView):
    """A list whose preview offers what can be done with a file."""

    has_text = False
    shares = (5, 2)

    def __init__(self, context: Context, name: str, empty: tuple[str, str], browse: Callable[[Ref], object]) -> None:
        super().__init__(context, name, empty)
        self._browse = browse
        self.table.follows = False

    def offer(self, page: Html, file: FileView) -> None:
        if file.repairable:
            save = page.action("Save a repaired copy…", partial(self._repair, file))
            page.callout(f"<b>{save}</b> It keeps every whole event of this damaged log. The evidence is not changed.")
        if file.is_database:
            browse = page.action("Browse this database", partial(self._browse, file.ref))
            page.callout(f"<b>{browse}</b> to see its tables, live and recovered rows, and each row's history.")

    def _repair(self, file: FileView) -> None:
        path = choose_save(self, "Save a repaired copy", "events.jsonl", "JSON Lines (*.jsonl)")
        if path is None:
            return
        case, announce = self.context.case, self.context.announced.emit
        run_with_progress(
            self,
            self.context.jobs,
            "Saving a repaired copy",
            lambda _: case.save_repaired(file.ref, path),
            lambda events: announce(f"Saved {count(events, 'event')} to {path.name}"),
        )


class FileList(_AboutFiles):
    listing = Listing.FILES

    def __init__(self, context: Context, browse: Callable[[Ref], object]) -> None:
        super().__init__(context, "Files", ("No files", "Every file that was read is listed here."), browse)
        self.table.activated.connect(self._open)

    def describe(self, ref: Ref, page: Html) -> None:
        file, time = page.contents.file(ref), page.context.time
        page.title(file.path.rpartition("/")[2], page.muted(show_size(file.size)))
        self.offer(page, file)
        fields = (
            ("Path", file.path),
            ("Original path", file.original_path or ""),
            ("SHA-256", file.sha256),
            ("Modified", time(file.modified)),
            ("Created", time(file.created)),
            ("Read by", file.read_by),
        )
        page.fields(page.plain_fields(fields))

    def _open(self, ref: Ref) -> None:
        contents = self.context.contents
        self.context.jobs.run(self, lambda _: contents.file(ref), lambda file: file.is_database and self._browse(ref))


class ProblemList(_AboutFiles):
    listing = Listing.PROBLEMS
    spare = ("Advice",)

    def __init__(self, context: Context, browse: Callable[[Ref], object]) -> None:
        hint = "No file was damaged, and nothing was found to be missing or not understood."
        super().__init__(context, "Problems", ("No problems", hint), browse)

    def describe(self, ref: Ref, page: Html) -> None:
        view = next(view for view in page.contents.problems(EVERY_COPY) if view.ref == ref)
        problem = view.problem
        tone = Tone.DANGER if problem.kind is ProblemKind.DAMAGE else Tone.WARNING
        page.callout(f"{page.text(capital(problem.kind) + ':', bold=True)} {page.text(problem.message)}", tone)
        if file := page.contents.file_of(problem.origin):
            self.offer(page, file)
        fields = ("Advice", problem.advice), ("File", problem.origin.file), ("Place", problem.origin.where)
        others = (
            page.action(_place(page, one.problem.origin), partial(page.context.select, one.ref)) for one in view.repeats
        )
        page.fields([*page.plain_fields(fields), ("In other copies", "<br>".join(others))])


def _place(page: Html, origin: Origin) -> str:
    source = next(one for one in page.contents.sources if one.id == origin.source)
    return f"{PurePath(source.path).name}: {origin.file}"


class FilesPane(SwitchPane):
    def __init__(self, context: Context) -> None:
        files, problems = FileList(context, self._browse), ProblemList(context, self._browse)
        browser = DatabaseBrowser(context)
        super().__init__(context, {"Files": files, "Databases": browser, "Problems": problems})
        self.files, self.browser, self.problems = files, browser, problems

    def view_for(self, link: Link) -> ListView:
        kind = link.ref.kind if link.ref else None
        if kind is RefKind.PROBLEM or "Kind" in dict(link.filters):
            return self.problems
        return self.browser if kind is RefKind.ROW else self.files

    def _browse(self, file: Ref) -> None:
        self.switch_to(self.browser)
        self.browser.follow(Link(ref=file))
