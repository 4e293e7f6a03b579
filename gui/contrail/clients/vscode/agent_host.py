"""`agentSessionData/<id>/`: what the editor keeps for a session of another agent, such as the CLI.

The id need not be that of the agent's own session, so nothing here counts as a sign that a session was used.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from contrail.clients.shared.areas import Area
from contrail.clients.shared.database import NamedRow
from contrail.clients.shared.reader import Artefact, Reader, Record, databases, each
from contrail.clients.shared.rows import fields_of, read_rows, row_text, text_in
from contrail.clients.shared.uris import path_of
from contrail.clients.vscode.folders import DATA_FOLDERS
from contrail.clients.vscode.kept_files import kept_file
from contrail.evidence.areas import APP_FOLDERS, AreaSpec
from contrail.evidence.rules import ALL, FileRule, with_sidecars
from contrail.formats.json_document import parsed
from contrail.formats.line_diff import unified
from contrail.model.records import Fact, Text, Topic
from contrail.model.roles import Role
from contrail.model.values import as_dict, as_text

AREA = AreaSpec(
    name=Area.AGENT_HOST,
    rule=FileRule(folders={"*": FileRule(with_sidecars("session.db"), {"attachments": ALL})}),
    usual_place=rf"(?:{APP_FOLDERS}/[^/]+|\.[^/]+-server[^/]*/data)/agentsessiondata",
    folder_name="agentsessiondata",
    places=tuple(f"{folder}/agentSessionData" for folder in DATA_FOLDERS),
)


def _fact(row: NamedRow, session_id: str, topic: Topic, kind: str, text: str, *columns: str) -> Fact:
    return Fact(
        topic, kind, text, row.origins, session_id=session_id, fields=fields_of(row, columns), status=row.status
    )


def _edit(session_id: str, row: NamedRow) -> Iterator[Record]:
    named = row.text("file_path") or "file not recorded"
    path, before, after = path_of(named) or named, text_in(row, "before_content"), text_in(row, "after_content")
    diff = unified(path, before, after).text if before or after else ""
    fact = _fact(
        row, session_id, Topic.FILES, "file edited", diff or path, "edit_type", "original_path", "tool_call_id"
    )
    yield replace(fact, path=path)
    for text in filter(None, (before, after)):
        yield Text("version of an edited file", text, row.origins, session_id, row.status)


def _draft(session_id: str, row: NamedRow) -> Iterator[Record]:
    if stored := text_in(row, "draft"):
        draft = as_dict(parsed(stored))
        if text := as_text(draft.get("text")) or ("" if "text" in draft else stored):
            yield replace(_fact(row, session_id, Topic.DRAFTS, "draft", text), role=Role.DRAFT)
        yield from row_text(row, session_id) if draft.get("attachments") else ()


def _output(session_id: str, row: NamedRow) -> Iterator[Record]:
    if text := text_in(row, "output"):
        yield replace(
            _fact(row, session_id, Topic.FILES, "terminal output", text, "tool_call_id"), role=Role.TOOL_OUTPUT
        )


def _read_database(artefact: Artefact) -> Iterator[Record]:
    session_id = artefact.file.name.partition("/")[0]
    meanings = {"file_edits": _edit, "chat_drafts": _draft, "terminal_outputs": _output}
    bound = {table: partial(meaning, session_id) for table, meaning in meanings.items()}
    return read_rows(artefact, bound, session_id=session_id, forgetful=True)


def _read_attachment(artefact: Artefact) -> Iterator[Record]:
    session_id = artefact.file.name.partition("/")[0]
    return kept_file(artefact.file, Topic.FILES, "attachment", session_id, role=Role.ATTACHMENT)


READERS = (
    Reader("VS Code agent sessions", databases(Area.AGENT_HOST, r"[^/]+/session\.db"), _read_database),
    Reader("VS Code agent attachments", each(Area.AGENT_HOST, r"[^/]+/attachments/.+"), _read_attachment),
)
