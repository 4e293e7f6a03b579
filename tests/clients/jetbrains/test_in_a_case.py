import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from contrail.case import Case
from contrail.cli.app import run
from contrail.demo.editors.jetbrains import START, STORE, session, store, turn
from contrail.model.basis import Basis
from contrail.model.session import State
from contrail.query import search_hits
from tests import partitions

TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4" * 3
KEPT = [session(title="Totals", revision=2, conversationId="server-chat"), turn(1, "Add up the ledger", "Done")]
GONE = [session("gone", "Private"), turn(2, f"Push it with {TOKEN}", "Pushed", chat="gone")]
UNUSED = session("unused", "New Agent Session", modifiedAt=START)
DATA = store([session(title="First title"), UNUSED, *GONE], KEPT)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def opened(source, tmp_path):
    return Case.open([source], save_as=tmp_path / "case.contrail", workers=0)


def sessions(case):
    return {view.session.id: view.session for view in case.contents.sessions()}


@pytest.fixture
def root(tmp_path):
    home = tmp_path / "evidence/home/dev"
    write(home / ".config/github-copilot" / STORE, DATA)
    write(home / ".config/github-copilot/ic/chat-sessions/project/00000000000.xd", b"old")
    write(
        home / ".copilot/jb/server-chat/partition-1.jsonl", partitions.partition(partitions.turn("Add up the ledger"))
    )
    return tmp_path / "evidence"


def test_states_titles_and_stores(root, tmp_path):
    with opened(root, tmp_path) as case:
        found, [home] = sessions(case), case.contents.homes
        [hit] = search_hits(case.contents, "role:user push")

    assert {name: one.state for name, one in found.items()} == {
        "chat": State.PRESENT,
        "gone": State.DELETED,
        "unused": State.TRACE,
    }
    assert (found["gone"].verdict.basis, found["gone"].title, hit.session.session.id) == (
        Basis.INFERRED,
        "Private",
        "gone",
    )
    assert (found["chat"].title, found["chat"].earlier_titles, home.clients) == (
        "Totals",
        ("First title",),
        ("JetBrains",),
    )
    assert "gone" not in [column.detail for column in found["chat"].survival]


def test_a_report_masks_a_removed_chats_secret_and_states_the_limits(root, tmp_path):
    assert run(["export", str(root), "-o", str(tmp_path / "report.html")]) == 0

    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in report for text in ("Push it with", "JetBrains Xodus stores", "one turn and no tool call"))
    assert TOKEN not in report


@pytest.mark.parametrize(
    "folder", ["Users/dev/AppData/Local", "Users/dev/AppData/Roaming", "Users/dev/.config", "home/dev/moved-config"]
)
def test_each_systems_layout_is_found_in_an_archive(folder, tmp_path):
    write(tmp_path / "evidence" / folder / "github-copilot" / STORE, DATA)

    with opened(Path(shutil.make_archive(tmp_path / "packed", "gztar", tmp_path / "evidence")), tmp_path) as case:
        assert ([home.user for home in case.contents.homes], sessions(case)["chat"].prompts) == (["dev"], 1)


@pytest.mark.parametrize("above", range(5))
def test_a_store_or_any_folder_above_it_opens_alone(above, tmp_path):
    file = write(tmp_path / "copied/github-copilot" / STORE, DATA)

    with opened([file, *file.parents][above], tmp_path) as case:
        assert sessions(case)["chat"].prompts == 1


@pytest.mark.parametrize("above", range(3))
def test_a_transcript_or_any_folder_above_it_opens_alone(above, tmp_path):
    created = partitions.event("partition.created", "1", conversationId="server-chat")
    file = write(
        tmp_path / "copied/jb/server-chat/partition-1.jsonl", partitions.partition([created], partitions.turn("A"))
    )

    with opened([file, *file.parents][above], tmp_path) as case:
        assert [(one.id, one.client, one.prompts) for one in sessions(case).values()] == [
            ("server-chat", "JetBrains", 1)
        ]


def test_the_java_parser_is_not_loaded_with_the_clients():
    program = "import sys, contrail.clients.registry; sys.exit('javaobj' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_plugins_settings_and_instructions_are_searched(root, tmp_path):
    folder = root / "home/dev/.config/github-copilot/intellij"
    write(folder / "global-copilot-instructions.md", b"Always answer in Latin")
    write(folder / "mcp.json", b'{"servers": {"tracker": {"env": {"API_TOKEN": "%s"}}}}' % TOKEN[::-1].encode())

    with opened(root, tmp_path) as case:
        assert [len(list(search_hits(case.contents, word))) for word in ("Latin", "tracker")] == [1, 1]
        assert len(case.contents.secrets()) == 2


def test_a_deletion_that_no_record_states_is_called_inferred(root, capsys):
    assert run(["summary", str(root)]) == 0

    assert "UTC (inferred). 1 prompt was recovered" in capsys.readouterr().out
