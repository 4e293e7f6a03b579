"""A client that is defined wholly here appears everywhere. docs/architecture.md gives this file as the recipe."""

import json
import shutil
from pathlib import Path

import pytest

from contrail.case import Case
from contrail.cli.app import run
from contrail.clients import registry
from contrail.clients.shared import plugin_folder
from contrail.clients.shared.areas import Area
from contrail.clients.shared.reader import Reader, TranscriptPlace, each
from contrail.clients.spec import ClientSpec
from contrail.evidence.area_parts import AreaPart, has_any
from contrail.evidence.areas import AreaSpec, FileMatch
from contrail.evidence.rules import ALL, FileRule
from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.client import StoreSpec
from contrail.model.records import SessionInfo, Transcript
from contrail.model.session import State
from contrail.model.times import UNDATED
from contrail.model.transcript import BY_USER, Item, ItemKind, Outcome, ToolCall
from contrail.query import collector_targets, search_hits
from contrail.ui.tree import nodes
from tests.evidence.sources import write
from tests.exporting import export

NAME, AREA, CHATS, TITLES = "Quill", "quill", "Quill chat", "Quill title list"


def read_chat(artefact):
    """`chats/<id>.txt`: a prompt on each line, or a command after a dollar sign."""
    file, items, offset = artefact.file, [], 0
    session_id = file.name.rpartition("/")[2].removesuffix(".txt")
    for number, line in enumerate(file.read().splitlines(keepends=True), 1):
        origins, text = (file.origin(offset, line, f"line {number}"),), line.decode().strip("$ \n")
        offset += len(line)
        if line.startswith(b"$"):
            call = ToolCall(None, "scribble", {"command": text}, Outcome.RAN, Basis.RECORDED)
            items.append(Item(ItemKind.TOOL_CALL, None, text, origins, call=call, time_meaning=UNDATED))
        else:
            items.append(Item(ItemKind.PROMPT, None, text, origins, author=BY_USER, time_meaning=UNDATED))
    yield SessionInfo(session_id, CHATS, (file.named(),), client=NAME)
    yield Transcript(session_id, CHATS, 0, items)


def read_titles(artefact):
    data = artefact.file.read()
    origins = (artefact.file.origin(0, data, "the whole file"),)
    for session_id, title in json.loads(data).items():
        yield SessionInfo(session_id, TITLES, origins, title=title, client=NAME, used=True)


QUILL = ClientSpec(
    name=NAME,
    areas=(
        AreaSpec(
            name=AREA, rule=FileRule(["titles.json"], {"chats": ALL}), folder_name=".quill", usual_place=r"\.quill"
        ),
    ),
    readers=(
        Reader("Quill chats", each(AREA, r"chats/.+\.txt"), read_chat),
        Reader("Quill titles", each(AREA, r"titles\.json"), read_titles),
    ),
    stores=(StoreSpec(CHATS, "The chat itself", primary=True), StoreSpec(TITLES, "Quill’s list of chats")),
    transcripts=TranscriptPlace(area=AREA, folder="chats", file=r"chats/(.+)\.txt"),
    tools={ActionKind.COMMAND: "scribble"},
)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "CLIENTS", [*registry.CLIENTS, QUILL])
    chats = tmp_path / "evidence/home/dev/.quill/chats"
    chats.mkdir(parents=True)
    (chats / "kept.txt").write_bytes(b"Sharpen the nib\n$ rm -rf inkwell\n")
    (chats.parent / "titles.json").write_text(json.dumps({"kept": "Nibs", "gone": "Blots"}))
    return tmp_path / "evidence"


@pytest.fixture
def case(root, tmp_path):
    with Case.open([root], save_as=tmp_path / "quill.contrail", workers=0) as case:
        yield case


def test_its_sessions_have_their_true_states_and_its_own_stores(case):
    sessions = {view.session.id: view.session for view in case.contents.sessions()}

    assert (sessions["kept"].state, sessions["kept"].commands) == (State.PRESENT, 1)
    assert (sessions["gone"].state, sessions["gone"].verdict.basis) == (State.DELETED, Basis.INFERRED)
    assert [(store.store, store.held) for store in sessions["gone"].survival] == [(CHATS, False), (TITLES, True)]
    assert [(home.user, home.clients) for home in case.contents.homes] == [("dev", (NAME,))]


def test_it_is_in_the_tree(case):
    def titles(node):
        return [node.text, *(title for child in node.children for title in titles(child))]

    assert {"Nibs", "Blots"} <= set(
        titles(nodes.build_tree(case.contents.homes, case.contents.sessions(), nodes.EVERY_SESSION).root)
    )


def test_search_finds_its_prompts(case):
    [hit] = search_hits(case.contents, "role:user sharpen")

    assert hit.session.session.id == "kept"


def test_it_is_in_a_report(case, tmp_path):
    case.close()

    assert run(["export", str(case.path), "-o", str(tmp_path / "report.html")]) == 0
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in report for text in (NAME, "Sharpen the nib", "rm -rf inkwell", "Quill’s list of chats"))


def sharing(area):
    """Quill as it would be if it kept its chats in a folder that other clients use too."""
    part = AreaPart(
        area=area,
        rule=FileRule(folders={"quill": FileRule(["*.txt"])}),
        confirm=has_any("quill"),
        lone_file=lambda file: FileMatch(f"quill/{file.name}") if file.text.startswith("Sharpen") else None,
    )
    reader = Reader("Quill chats", each(area, r"quill/.+\.txt"), read_chat)
    return ClientSpec(
        name=NAME, areas=(plugin_folder.AREA,), area_parts=(part,), readers=(reader,), stores=QUILL.stores
    )


@pytest.mark.parametrize(
    ("area", "folder", "beside"),
    [
        (Area.PLUGINS, "home/dev/.config/github-copilot", "versions.json"),
        (Area.PLUGINS, "copied/by/hand/github-copilot", "quill/notes.md"),
        (Area.COPILOT, "home/dev/.copilot", "config.json"),
        (Area.COPILOT, "home/dev/moved", "command-history-state.json"),
    ],
)
def test_it_adds_itself_to_a_folder_that_clients_share(area, folder, beside, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "CLIENTS", [*registry.CLIENTS, sharing(area)])
    root, chat = tmp_path / "evidence", f"{folder}/quill/kept.txt"
    write(root, {chat: b"Sharpen the nib\n", f"{folder}/{beside}": b"{}"})

    for source in (root, root / chat, Path(shutil.make_archive(tmp_path / "packed", "zip", root))):
        [session] = export(source)["sessions"]
        assert (session["client"], session["items"][0]["text"]) == (NAME, "Sharpen the nib")


def test_its_part_hides_no_other_clients_and_is_in_the_collectors_targets(monkeypatch):
    monkeypatch.setattr(registry, "CLIENTS", [*registry.CLIENTS, sharing(Area.PLUGINS)])

    [area] = (area for area in registry.areas() if area.name == Area.PLUGINS)

    assert all(
        area.rule.reaches(path.split("/")) for path in ("quill/a.txt", "apps.json", "quill/chat-sessions/a/a.db")
    )
    assert not area.rule.reaches(["xcode", "a.txt"])
    assert all("quill" in target.text for target in collector_targets())
