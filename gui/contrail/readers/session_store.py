"""`session-store.db`: the index of all sessions, which a delete leaves alone. VS Code's extension keeps one too."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from contrail.evidence.files import Area
from contrail.model.origin import Status
from contrail.model.records import Client, Fact, Record, SessionInfo, Store, Topic, Turn
from contrail.model.values import as_int
from contrail.readers.database import NamedRow
from contrail.readers.reader import Artefact, Reader, databases
from contrail.readers.rows import read_rows, row_fact, row_text, session_in, text_in, time_in

STORE = Store.SESSION_STORE
WRITTEN = "when the row was written, at the next prompt or at exit"
_EDITOR_CUTS = (1000, 5000)
_SUMMARY = ("title", "overview", "history", "work_done", "technical_details", "important_files", "next_steps")


class _Rows:
    def __init__(self, editor: bool) -> None:
        self._editor = editor
        self._tokens: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._usage_rows: dict[tuple[str, str], tuple[NamedRow, NamedRow]] = {}

    def session(self, row: NamedRow) -> Iterator[Record]:
        if not (session_id := session_in(row, "id")):
            yield from row_text(row, None)
            return
        yield SessionInfo(
            session_id,
            STORE,
            row.origins,
            row.status,
            row.order,
            title=row.text("summary"),
            client=Client.VSCODE if self._editor else None,
            cwd=row.text("cwd"),
            repository=row.text("repository"),
            branch=row.text("branch"),
            created=time_in(row, "created_at"),
            updated=time_in(row, "updated_at"),
            used=not self._editor,
        )

    def turn(self, row: NamedRow) -> Iterator[Record]:
        prompt, reply = text_in(row, "user_message"), text_in(row, "assistant_response")
        if not (session_id := session_in(row)):
            for kind, text in (("prompt", prompt), ("reply", reply)):
                if text:
                    yield row_fact(
                        row, Topic.SESSION, f"{kind} of an unknown session", text, STORE, None, "timestamp", ()
                    )
        elif prompt or reply:
            yield Turn(
                session_id,
                STORE,
                as_int(row.get("turn_index")),
                prompt,
                reply,
                time_in(row, "timestamp"),
                WRITTEN,
                row.status,
                row.origins,
                row.order,
                prompt_cut="user_message" in row.lost or (self._editor and len(prompt or "") >= _EDITOR_CUTS[0]),
                reply_cut="assistant_response" in row.lost or (self._editor and len(reply or "") >= _EDITOR_CUTS[1]),
            )

    def indexed(self, row: NamedRow) -> Iterator[Record]:
        """A row of the full-text index: content, session, type and source."""
        session_id, text = session_in(row, "c1"), text_in(row, "c0")
        if not (session_id and text and row.text("c2") == "turn"):
            yield from row_text(row, session_id)
            return
        number = (row.text("c3") or "").rpartition(":")[2]
        index = int(number) if number.isdecimal() and len(number) < 10 else None
        cut = "c0" in row.lost
        yield Turn(
            session_id, STORE, index, text, None, None, "", row.status, row.origins, row.order, cut, combined=True
        )

    def touched(self, row: NamedRow) -> Iterator[Record]:
        if path := row.text("file_path"):
            tool = (("Tool", row.text("tool_name") or "not recorded"),)
            time, meaning = time_in(row, "first_seen_at"), "session_files.first_seen_at"
            yield Fact(
                Topic.EDITS,
                "file touched",
                path,
                row.origins,
                STORE,
                session_in(row),
                tool,
                time,
                meaning,
                row.status,
                path,
            )

    def reference(self, row: NamedRow) -> Iterator[Record]:
        text = f"{row.text('ref_type')} {row.text('ref_value')}"
        yield row_fact(row, Topic.SESSION, "reference", text, STORE, session_in(row), "created_at", ())

    def summary(self, row: NamedRow) -> Iterator[Record]:
        text = "\n\n".join(part for column in _SUMMARY if (part := text_in(row, column)))
        yield row_fact(row, Topic.PLAN, "compaction summary", text, STORE, session_in(row), "created_at", ())

    def command(self, row: NamedRow) -> Iterator[Record]:
        text = text_in(row, "command") or text_in(row, "output") or ""
        yield row_fact(row, Topic.SESSION, "recorded command", text, STORE, session_in(row), "created_at")

    def usage(self, row: NamedRow) -> Iterator[Record]:
        if (session_id := session_in(row)) and row.status is not Status.SUPERSEDED:
            key = session_id, row.text("model") or "unknown model"
            tokens = self._tokens[key]
            tokens["model calls"] += 1
            tokens["input tokens"] += as_int(row.get("input_tokens")) or 0
            tokens["output tokens"] += as_int(row.get("output_tokens")) or 0
            first = self._usage_rows.get(key, (row,))[0]
            self._usage_rows[key] = first, row
        return iter(())

    def totals(self) -> Iterator[Record]:
        """The usage rows of each session and model, added up. The first and the last are cited."""
        for (session_id, model), (first, last) in self._usage_rows.items():
            text = f"{model}: " + ", ".join(
                f"{total:,} {name}" for name, total in self._tokens[session_id, model].items()
            )
            origins = tuple(dict.fromkeys(first.origins + last.origins))
            time, meaning = time_in(last, "created_at"), "when the last model call was recorded"
            yield Fact(Topic.USAGE, "token usage", text, origins, STORE, session_id, (), time, meaning, last.status)


def read_store(artefact: Artefact) -> Iterator[Record]:
    rows = _Rows(editor=artefact.file.area is Area.VSCODE)
    meanings = {
        "sessions": rows.session,
        "turns": rows.turn,
        "search_index_content": rows.indexed,
        "session_files": rows.touched,
        "session_refs": rows.reference,
        "checkpoints": rows.summary,
        "forge_trajectory_events": rows.command,
        "assistant_usage_events": rows.usage,
    }
    return read_rows(artefact, meanings, store=STORE, finish=rows.totals)


READERS = (
    Reader(
        "session-store.db",
        databases(Area.COPILOT, r"session-store\.db(\.[^/]+)?"),
        read_store,
        "Collect .copilot/session-store.db with its -wal file: it keeps the turns of deleted sessions.",
    ),
)
