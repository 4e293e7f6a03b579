"""What is present and not read is said to be so: a store of Copilot's, or another agent's folder."""

import shutil
from pathlib import Path

import pytest

from contrail.case import Case
from contrail.cli.app import run
from contrail.clients import registry
from contrail.clients.shared.reader import each
from contrail.clients.shared.unread import unread
from contrail.clients.spec import ClientSpec
from contrail.evidence.areas import AreaSpec
from contrail.evidence.rules import ALL
from contrail.model.origin import ContrailError
from contrail.query import overview
from contrail.query.views import CoverageState
from tests.exporting import export

SLATE = ClientSpec(
    name="Slate",
    areas=(AreaSpec(name="slate", rule=ALL, folder_name=".slate", usual_place=r"\.slate"),),
    readers=(unread("Slate stores", each("slate", r".*\.bin"), "a store of Slate"),),
    stores=(),
)


def write(root, *paths):
    for path in paths:
        (root / "evidence" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "evidence" / path).write_text("{}")
    return root / "evidence"


def unexamined(root):
    with Case.open([root], workers=0) as case:
        rows = overview(case.contents).coverage
        return {row.artefact: row for row in rows if row.state is CoverageState.NOT_EXAMINED}


def test_a_store_that_is_not_read_is_a_gap_even_if_there_is_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "CLIENTS", [*registry.CLIENTS, SLATE])

    row = unexamined(write(tmp_path, "home/dev/.slate/a.bin", "home/dev/.slate/b.bin"))["Slate stores"]

    assert row.files == 2
    assert "a store of Slate, which Contrail does not read" in row.advice


@pytest.mark.parametrize(
    ("folder", "unknown", "inside"),
    [
        (".config/github-copilot", "iu/new-store", "/project/chats.db"),
        (".config/github-copilot", "xcode/0011/conversations/a.realm", ""),
        ("work/.metadata/.plugins/com.microsoft.copilot.eclipse.core", "conversations/octo/a.bin", ""),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_what_no_client_declares_in_a_plugins_folder_is_a_gap(folder, unknown, inside, packed, tmp_path):
    root = write(tmp_path, *(f"home/dev/{folder}/{name}" for name in (unknown + inside, "a.lock", ".DS_Store")))

    [gap] = export(Path(shutil.make_archive(tmp_path / "a", "gztar", root)) if packed else root)["problems"]

    assert f"{unknown} lies in a folder of Copilot's, but is of no kind that Contrail knows" in gap["message"]


def test_a_chat_that_may_lie_elsewhere_is_not_said_to_be_gone(tmp_path):
    root = write(tmp_path, f"home/dev/shop/.vs/CopilotSnapshots/{'A' * 32}/B/C")

    with Case.open([root], workers=0) as case:
        [view] = case.contents.sessions()

    assert view.session.survival[0].detail == "not found"


def test_other_agents_in_a_home_are_named_but_not_a_projects_settings(tmp_path):
    folders = (".copilot", ".claude", ".local/share/opencode", "src/shop/.cursor", "src/goose")
    root = write(tmp_path, *(f"home/dev/{folder}/config.json" for folder in folders), "home/sam/.Codex/config.json")

    row = unexamined(root)["Other coding agents"]

    assert "of Claude Code (.claude), Codex (.Codex) and OpenCode (opencode)." in row.advice


def test_their_folders_are_not_entered_and_are_named_when_there_is_no_copilot(tmp_path):
    root = write(tmp_path, "home/dev/.gemini/tmp/command-history-state.json")

    with pytest.raises(ContrailError, match=r"No Copilot artefacts.*home/dev/\.gemini .* Gemini CLI.* not examined"):
        Case.open([root], workers=0)


def test_the_report_names_them_among_its_limitations(tmp_path):
    root = write(tmp_path, "home/dev/.copilot/config.json", "home/dev/.claude/history.jsonl")

    assert run(["export", str(root), "-o", str(tmp_path / "report.html")]) == 0

    assert "says nothing of what is in the files of: Claude Code" in (tmp_path / "report.html").read_text("utf-8")
