"""`data.db`, the desktop app's own store, and its older copies. Every table and column is optional."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, structs

from contrail.evidence.files import Area, EvidenceFile
from contrail.formats import json_document
from contrail.model.origin import Status
from contrail.model.records import Client, Credential, Fact, Preview, Record, SessionInfo, Store, Topic
from contrail.model.transcript import Checkpoint
from contrail.model.values import as_dict
from contrail.readers.database import NamedRow
from contrail.readers.documents import FILE_TIME
from contrail.readers.reader import Artefact, Reader, databases
from contrail.readers.rows import Meaning, read_rows, row_fact, row_text, session_in, text_in, time_in

PREVIEW_LENGTH = 300
_TOKEN_COLUMNS = ("access_token", "github_access_token")


class _Table(Struct, frozen=True):
    """How the rows of one table become facts."""

    topic: Topic
    kind: str
    text: str
    """The column with the main value."""
    fields: str
    time: str = "created_at"
    session: str = "session_id"


_ACCOUNT = _Table(Topic.ACCOUNTS, "account", "login", "name host kind is_default scope token_updated_at")
_TABLES = {
    "accounts": _ACCOUNT,
    "github_accounts": _ACCOUNT,
    "settings": _Table(
        Topic.SETTINGS, "desktop settings", "storage_location", "instructions github_token_type github_scope"
    ),
    "model_providers": _Table(Topic.PROVIDERS, "model provider", "name", "type settings_json"),
    "provider_models": _Table(Topic.PROVIDERS, "provider model", "model_id", "display_name wire_model provider_id"),
    "projects": _Table(
        Topic.PROJECTS,
        "project",
        "name",
        "container_kind main_repo_path github_owner github_repo default_branch auto_approve "
        "setup_script run_script instructions",
    ),
    "worktrees": _Table(Topic.PROJECTS, "worktree", "path", "branch base_branch"),
    "workspaces": _Table(
        Topic.PROJECTS,
        "workspace",
        "name",
        "workspace_type branch source_pr_repo_full_name source_pr_number created_pr_repo_full_name created_pr_number "
        "created_pr_html_url source_issue_repo_full_name source_issue_number archived_at",
    ),
    "workspace_checkout_bindings": _Table(
        Topic.PROJECTS, "checkout", "checkout_path", "repo_full_name repo_path checkout_kind"
    ),
    "sessions": _Table(
        Topic.SESSION,
        "desktop session",
        "title",
        "session_type model reasoning_effort auto_approve permission_mode remote_control_enabled "
        "forked_from_session_id archived_at",
        session="id",
    ),
    "activity_items": _Table(Topic.SESSION, "activity", "preview", "activity_type"),
    "my_copilot_scheduled_tasks": _Table(
        Topic.SCHEDULES, "scheduled task", "prompt", "id title enabled execution_mode background_agent_type archived_at"
    ),
    "my_copilot_scheduled_task_triggers": _Table(
        Topic.SCHEDULES, "scheduled task trigger", "config_json", "task_id kind enabled next_run_at last_fired_at"
    ),
    "my_copilot_scheduled_task_invocations": _Table(
        Topic.SCHEDULES,
        "scheduled task run",
        "prompt_snapshot",
        "task_id task_title status source scheduled_for completed_at error",
        "claimed_at",
        "parent_session_id",
    ),
    "session_automations": _Table(
        Topic.SCHEDULES,
        "session automation",
        "prompt",
        "name interval every_minutes schedule_hour last_run_at next_run_at paused_at",
        "updated_at",
    ),
    "session_deletion_intents": _Table(Topic.SESSION, "deletion requested", "session_id", ""),
}
_LINKS = ("projects", "worktrees", "workspaces", "workspace_session_aliases", "sessions")


class _AppRows:
    def __init__(self, file: EvidenceFile, store: Store) -> None:
        self._file = file
        self._store = store
        self._linked: dict[str, list[NamedRow]] = {table: [] for table in _LINKS}
        self._versions: dict[str, NamedRow] = {}

    def meanings(self) -> dict[str, Meaning]:
        return {
            **dict.fromkeys((*_TABLES, *_LINKS), self._row),
            "session_checkpoints": self._checkpoint,
            "schema_migration_reversals": self._migration,
        }

    def _row(self, row: NamedRow) -> Iterator[Record]:
        name = row.table or ""
        if name in self._linked:
            self._linked[name].append(row)
        if (table := _TABLES.get(name)) is None:
            return
        session_id = session_in(row, table.session)
        text = text_in(row, table.text) or ""
        if name == "activity_items" and session_id and text and row.text("activity_type") == "agent_idle":
            cut = len(text) >= PREVIEW_LENGTH - 3 or "preview" in row.lost
            yield Preview(session_id, self._store, text, time_in(row, "created_at"), row.status, row.origins, cut)
            return
        fact = row_fact(row, table.topic, table.kind, text, self._store, session_id, table.time, table.fields.split())
        if name == "settings":
            fact = structs.replace(fact, time=self._file.modified, time_meaning=FILE_TIME)
        if name in ("accounts", "github_accounts", "settings"):
            held = any(row.text(column) for column in _TOKEN_COLUMNS)
            fact = structs.replace(fact, fields=(*fact.fields, ("holds a token", "yes" if held else "no")))
        yield fact
        yield from _credentials(row)
        yield from row_text(row, session_id, skip=(table.text, *table.fields.split(), *_TOKEN_COLUMNS))

    def _checkpoint(self, row: NamedRow) -> Iterator[Record]:
        if (session_id := session_in(row)) and (commit := row.text("commit_sha")):
            time, meaning = time_in(row, "created_at"), "session_checkpoints.created_at"
            yield Checkpoint(session_id, None, commit, row.text("event_id"), time, meaning, None, row.origins, row=True)

    def _migration(self, row: NamedRow) -> Iterator[Record]:
        if version := row.text("recorded_by_app_version"):
            self._versions.setdefault(version, row)
        return iter(())

    def finish(self) -> Iterator[Record]:
        for version, row in self._versions.items():
            yield row_fact(row, Topic.VERSIONS, "desktop app", version, self._store, None, "recorded_at", ())
        projects, worktrees, workspaces = (_best(self._linked[table], "id") for table in _LINKS[:3])
        of_session = _best(self._linked["workspaces"], "session_id")
        for session_id, alias in _best(self._linked["workspace_session_aliases"], "session_id").items():
            if workspace := workspaces.get(alias.text("workspace_id") or ""):
                of_session[session_id] = workspace
        for row in self._linked["sessions"]:
            if session_id := session_in(row, "id"):
                info = self._session(session_id, row)
                if workspace := of_session.get(session_id):
                    project = projects.get(workspace.text("project_id") or "")
                    info = _placed(info, workspace, project, worktrees.get(workspace.text("worktree_id") or ""))
                yield info

    def _session(self, session_id: str, row: NamedRow) -> SessionInfo:
        return SessionInfo(
            session_id,
            self._store,
            row.origins,
            row.status,
            row.order,
            title=row.text("title"),
            client=Client.DESKTOP,
            model=row.text("model"),
            created=time_in(row, "created_at"),
            updated=time_in(row, "updated_at"),
            forked_from=row.text("forked_from_session_id"),
            general_chat=row.text("session_type") == "general_chat",
            archived=bool(row.text("archived_at")),
            used=bool(row.get("total_input_tokens") or row.get("total_output_tokens")),
            remote=row.text("execution_location") not in (None, "", "local"),
        )


def _best(rows: list[NamedRow], key: str) -> dict[str, NamedRow]:
    """The live row of each key, else its newest version."""
    ranked = sorted(rows, key=lambda row: (row.status is Status.LIVE, not row.lost, row.order))
    return {value: row for row in ranked if (value := row.text(key))}


def _placed(info: SessionInfo, workspace: NamedRow, project: NamedRow | None, worktree: NamedRow | None) -> SessionInfo:
    repository = None
    if project:
        owner, name = project.text("github_owner"), project.text("github_repo")
        repository = f"{owner}/{name}" if owner and name else project.text("main_repo_path")
    return structs.replace(
        info,
        repository=repository,
        branch=workspace.text("branch"),
        cwd=worktree.text("path") if worktree else None,
        archived=info.archived or (workspace.status is Status.LIVE and bool(workspace.text("archived_at"))),
    )


def _credentials(row: NamedRow) -> Iterator[Credential]:
    for column in _TOKEN_COLUMNS:
        if token := row.text(column):
            time = time_in(row, "token_updated_at") or time_in(row, "github_token_updated_at")
            yield Credential(token, "GitHub token", row.origins, None, row.status, time)
    if row.table == "model_providers":
        with suppress(ValueError):
            settings = as_dict(json_document.load(row.text("settings_json") or ""))
            headers = as_dict(json_document.load(str(settings.get("headersJson") or "{}")))
            for name, value in (settings | headers).items():
                if isinstance(value, str):
                    yield Credential(value, "Model provider key", row.origins, name, row.status)


def _read(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    is_copy = file.name.lower() != "data.db"
    store = Store.APP_BACKUP if is_copy else Store.APP_DATABASE
    rows = _AppRows(file, store)
    if is_copy:
        yield Fact(
            Topic.VERSIONS,
            "older copy of data.db",
            file.name,
            (file.named(),),
            None,
            None,
            (),
            file.modified,
            FILE_TIME,
        )
    for record in read_rows(artefact, rows.meanings(), store=store, finish=rows.finish):
        stale = is_copy and isinstance(record, Fact | SessionInfo | Preview) and record.status is Status.LIVE
        yield structs.replace(record, status=Status.SUPERSEDED) if stale else record


READERS = (
    Reader(
        "data.db",
        databases(Area.COPILOT, r"(?i)data\.db"),
        _read,
        "If the desktop app was used, collect .copilot/data.db with its -wal file.",
    ),
    Reader("Older copies of data.db", databases(Area.COPILOT, r"(?i)data(\.db[^/]+|[^/]+\.db)(?<!lock)"), _read),
)
