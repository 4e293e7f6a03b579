"""One export from start to finish: the format, the files, their hashes and the entry in the activity log."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from contrail.case import Case
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress, quiet
from contrail.reports import timeline
from contrail.reports.json_export import write_json
from contrail.reports.options import DEFAULTS, Options
from contrail.reports.selection import Selection

FORMATS = {
    ".pdf": "PDF report",
    ".html": "HTML report",
    ".md": "Markdown transcripts",
    ".json": "JSON data",
    ".csv": "Timeline as CSV",
    ".jsonl": "Timeline as JSON Lines",
}


def format_of(path: Path) -> str:
    """The key of `FORMATS` that a file's name chooses."""
    if path.suffix.lower() not in FORMATS:
        raise ContrailError(f"{path}: the name must end in one of {', '.join(FORMATS)}")
    return path.suffix.lower()


def export(case: Case, path: Path, options: Options = DEFAULTS, progress: Progress = quiet) -> list[Path]:
    suffix = format_of(path)
    case.check_destination(path)
    contents = case.unmasked(f"Export to {path}") if options.reveal_secrets else case.contents
    selection = Selection(contents, case.marks.all(), options)
    with case.writing(path) as stream:
        if suffix == ".json":
            write_json(selection, options.details or case.details, datetime.now(UTC), stream, progress)
        elif suffix == ".csv":
            timeline.write_csv(contents, options.scope, options.period, stream, progress)
        elif suffix == ".jsonl":
            timeline.write_jsonl(contents, options.scope, options.period, stream, progress)
        else:
            raise ContrailError(f"{path}: this format is not written yet")
    with path.open("rb") as written:
        digest = hashlib.file_digest(written, "sha256").hexdigest()
    with case.writing(path.with_name(path.name + ".sha256")) as stream:
        stream.write(f"{digest}  {path.name}\n".encode())
    case.log("Exported", f"{path}; {selection.words}; SHA-256 {digest}")
    return [path]
