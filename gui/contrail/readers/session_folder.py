"""What lies beside a session's log: `workspace.yaml`, locks, rewind snapshots and `session.db`."""

import re
from collections.abc import Iterator

import yaml

from contrail.evidence.files import Area, Home
from contrail.evidence.text import decode_text
from contrail.formats.json_document import spell_surrogates
from contrail.model.origin import Status
from contrail.model.records import Client, Fact, Mention, Record, SessionInfo, Store, Topic, Turn
from contrail.model.times import parse_time
from contrail.model.values import as_dict, as_list, as_text, flatten
from contrail.readers.database import NamedRow
from contrail.readers.documents import FILE_TIME, Document, looks_like_text, session_of, whole, with_document
from contrail.readers.reader import Artefact, Reader, databases, each
from contrail.readers.rows import Meaning, read_rows, row_fact

MAX_YAML = 16 * 2**20
_FOLDER = r"session-state/(?!\.|pending-session)[^/]+/"
_CLIENTS = {"github/cli": Client.CLI, "github/autopilot": Client.DESKTOP, "vscode-agent-host": Client.VSCODE}
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "null", "~")


def _scalars(text: str, loader: type = _LOADER) -> dict[str, str]:
    """The top-level scalars, all as text. Only parser events are read, so aliases and depth cost nothing."""
    found: dict[str, str] = {}
    depth, key = 0, None
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth, key = depth + 1, None
            if depth > 64:
                raise yaml.YAMLError("it is nested too deeply")
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif depth == 1 and isinstance(event, yaml.AliasEvent):
            key = None
        elif depth == 1 and isinstance(event, yaml.ScalarEvent):
            if key is None:
                key = event.value
                continue
            if event.style or event.value not in _NULLS:
                found[key] = spell_surrogates(event.value)
            key = None
    return found


def _read_workspace(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    data = file.read(MAX_YAML)
    text, origins, session_id = decode_text(data), whole(file, data), session_of(file) or ""
    try:
        try:
            keys = _scalars(text)
        except yaml.YAMLError:
            keys = _scalars(text, yaml.BaseLoader)  # libyaml rejects the escape of a lone surrogate.
        if not keys:
            yield file.damage("it has no keys" if text.strip() else "the file is empty")
    except (yaml.YAMLError, ValueError) as error:
        yield file.damage(f"it is not valid YAML, so only its plain lines were read: {' '.join(str(error).split())}")
        keys = dict(re.findall(r"(?m)^ ?(\w+): +([^\s\"'|>].*?)\s*$", text))
    yield SessionInfo(
        session_id,
        Store.FOLDER,
        origins,
        title=keys.get("name") or keys.get("summary"),
        client=_CLIENTS.get(keys.get("client_name", "")),
        cwd=keys.get("cwd"),
        repository=keys.get("repository") or keys.get("git_root"),
        branch=keys.get("branch"),
        created=parse_time(keys.get("created_at")),
        updated=parse_time(keys.get("updated_at")),
        synced="mc_session_id" in keys,
    )
    yield Fact(
        Topic.SESSION,
        "session folder",
        keys.get("name") or keys.get("summary") or session_id,
        origins,
        Store.FOLDER,
        session_id,
        tuple(keys.items()) or (("content", text),),
        parse_time(keys.get("created_at")),
        "when the session was created",
    )
    if remote := keys.get("mc_session_id"):
        yield Fact(Topic.SESSION, "synced to GitHub", remote, origins, Store.FOLDER, session_id)


def _read_lock(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    name = file.name.rpartition("/")[2]
    if session_id := session_of(file):
        text = f"{name}: the session was open when the files were copied, or its process was killed"
        origins = (file.named(),)
        yield Fact(
            Topic.SESSION, "in-use marker", text, origins, Store.FOLDER, session_id, (), file.modified, FILE_TIME
        )
    elif not name.startswith("pending-session"):
        yield Mention(name.removesuffix(".lock"), Store.STATE_FILES, (file.named(),), text="lock file", certain=True)


def _claim_snapshots(home: Home) -> Iterator[Artefact]:
    folders: dict[str, Artefact] = {}
    files = list(home.matching(Area.COPILOT, _FOLDER + r"rewind-(file-)?snapshots/.+"))
    for file in files:
        if file.name.endswith("snapshots/index.json"):
            folders[file.path.removesuffix("index.json")] = Artefact(file)
    for file in files:
        folder, found, _ = file.path.rpartition("backups/")
        if found and folder in folders:
            folders[folder].companions[file.name.rpartition("/")[2]] = file
    return iter(folders.values())


def _read_snapshots(artefact: Artefact) -> Iterator[Record]:
    unread = dict(artefact.companions)
    session_id = session_of(artefact.file) or ""

    def backup(name: str, path: str | None, snapshot: dict[str, object]) -> Fact:
        file = artefact.companions[name]
        unread.pop(name, None)
        data = file.read()
        text = decode_text(data) if looks_like_text(data[:4096]) else f"[{len(data):,} bytes that are not text]"
        time, meaning = parse_time(snapshot.get("timestamp")), "when the snapshot was taken"
        fields = (("Holds", "the file as it was before the turn"),)
        origins = whole(file, data)
        return Fact(
            Topic.EDITS, "rewind backup", text, origins, Store.FOLDER, session_id, fields, time, meaning, path=path
        )

    def read(document: Document) -> Iterator[Record]:
        cited = document.elements("snapshots")
        for number, snapshot in enumerate(map(as_dict, as_list(as_dict(document.value).get("snapshots")))):
            origins = (cited[number],) if cited else document.origins
            prompt, time = as_text(snapshot.get("userMessage")), parse_time(snapshot.get("timestamp"))
            meaning = "when the snapshot was taken"
            files = [as_dict(entry) for entry in as_dict(snapshot.get("files")).values()]
            fields = tuple(("File", str(entry.get("path"))) for entry in files)
            yield Fact(
                Topic.EDITS, "rewind snapshot", prompt or "", origins, Store.FOLDER, session_id, fields, time, meaning
            )
            if prompt:
                yield Turn(session_id, Store.FOLDER, None, prompt, None, time, meaning, Status.LIVE, origins)
            for entry in files:
                name = as_text(as_dict(entry.get("preimage")).get("backupFile") or entry.get("backupFile"))
                if name and name in artefact.companions:
                    yield backup(name, as_text(entry.get("path")), snapshot)

    yield from with_document(read, as_text=False)(artefact)
    for name in list(unread):
        yield backup(name, None, {})


def _read_session_database(artefact: Artefact) -> Iterator[Record]:
    session_id = session_of(artefact.file)

    def fact(kind: str, *columns: str, time: str = "created_at") -> Meaning:
        def meaning(row: NamedRow) -> Iterator[Record]:
            text = " → ".join(filter(None, map(row.text, columns))) or flatten(dict(row.items()))
            yield row_fact(row, Topic.TODOS, kind, text, Store.FOLDER, session_id, time)

        return meaning

    meanings = {
        "todos": fact("to-do", "title"),
        "todo_deps": fact("to-do dependency", "todo_id", "depends_on"),
        "inbox_entries": fact("inbox entry", "content", time="sent_at"),
    }
    return read_rows(artefact, meanings, session_id=session_id)


def _read_editor_metadata(document: Document) -> Iterator[Record]:
    session_id = session_of(document.file) or ""
    title = as_text(as_dict(document.value).get("customTitle"))
    yield SessionInfo(session_id, Store.STATE_FILES, document.origins, title=title)
    yield Fact(Topic.SESSION, "VS Code metadata", flatten(document.value), document.origins, Store.FOLDER, session_id)


READERS = (
    Reader("workspace.yaml", each(Area.COPILOT, _FOLDER + r"workspace\.yaml"), _read_workspace),
    Reader(
        "Lock files",
        each(Area.COPILOT, rf"session-state/\.session-operation-locks/[^/]+\.lock|{_FOLDER}inuse\.\d+\.lock"),
        _read_lock,
    ),
    Reader("Rewind snapshots", _claim_snapshots, _read_snapshots),
    Reader("session.db", databases(Area.COPILOT, _FOLDER + r"session\.db"), _read_session_database),
    Reader(
        "vscode.metadata.json",
        each(Area.COPILOT, _FOLDER + r"vscode\.metadata\.json"),
        with_document(_read_editor_metadata, as_text=False),
    ),
)
