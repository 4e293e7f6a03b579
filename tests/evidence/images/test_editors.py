"""The editors' deleted files: in free space, by deleted entries, in the bins and in shadow copies."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contrail.demo.editors import jetbrains, plugins, visual_studio
from contrail.demo.editors.java import java
from contrail.demo.editors.mvstore import mvstore
from contrail.demo.image import CLUSTER, clusters_of, interleaved
from contrail.evidence.images import layers
from tests import partitions
from tests.carvers import check_carver
from tests.corruption import corrupted
from tests.disks import (
    GONE,
    HOME,
    LIVE,
    TIME,
    by_id,
    disk,
    files_of,
    partitioned,
    said,
    session,
    volume_of,
    with_deleted,
    write,
)
from tests.evidence import bins
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")
OTHER = "33333333-3333-4333-8333-333333333333"
TOKEN = "ghu_" + "Zq7Lm2Xw9Rt4" * 3
PLUGINS = f"{HOME}/.config/github-copilot"
APPS = json.dumps({"github.com:Iv1.a": {"user": "octo", "oauth_token": TOKEN, "githubAppId": "Iv1.a"}}).encode()
CLI = files_of(session(LIVE, "Still here"))


def visual_studio_chat(folder, chat, prompts):
    asked, answered = visual_studio.request, visual_studio.reply
    messages = (one for text in prompts for one in (asked(text, text), answered(text, f"Re: {text}")))
    path = visual_studio.CHAT.replace(visual_studio.ID, chat)
    return path, visual_studio.chat(*messages, Id=[chat, {}])


def jetbrains_store(folder, chat, prompts):
    turns = [jetbrains.turn(at, text, f"Re: {text}", chat=chat) for at, text in enumerate(prompts)]
    return f"{PLUGINS}/{jetbrains.STORE}", jetbrains.store([jetbrains.session(chat), *turns])


def transcript(folder, chat, prompts, editor="jb"):
    created = partitions.event("partition.created", chat, conversationId=chat, partitionId=1)
    turns = (
        [
            partitions.event("user.message", at, content=text, turnId=(turn := str(visual_studio.guid(text)))),
            partitions.event("assistant.turn_start", at, turnId=turn),
            partitions.event("assistant.message", at, messageId=turn, text=f"Re: {text}"),
            partitions.event("assistant.turn_end", at, turnId=turn),
        ]
        for at, text in enumerate(prompts)
    )
    return f"{HOME}/.copilot/{editor}/{chat}/partition-1.jsonl", partitions.partition([created], *turns)


def eclipse_chat(folder, chat, prompts):
    turns = (one for text in prompts for one in (plugins.asks(text), plugins.works(reply=f"Re: {text}")))
    document = plugins.eclipse_chat(*turns, chat=chat)
    for turn in document["turns"]:
        turn["turnId"] = str(visual_studio.guid(turn))
    return f"{HOME}/work/{plugins.ECLIPSE}/{chat}.json", json.dumps(document, indent=2).encode()


def xcode_database(folder, chat, prompts):
    turns = [one for text in prompts for one in (text, f"Re: {text}")]
    path = plugins.xcode_database(folder / f"{chat}-{len(prompts)}.db", {chat: turns})
    return plugins.XCODE, path.read_bytes()


def neovim_chat(folder, chat, prompts):
    said = (("user", text, "assistant", f"Re: {text}") for text in prompts)
    messages = [{"role": one[at], "content": one[at + 1]} for one in said for at in (0, 2)]
    return f"{HOME}/.local/share/nvim/copilotchat_history/{chat}.json", json.dumps(messages).encode()


CLIENTS = {
    visual_studio_chat: "Visual Studio",
    jetbrains_store: "JetBrains",
    transcript: "JetBrains",
    eclipse_chat: "Eclipse",
    xcode_database: "Xcode",
    neovim_chat: "Neovim",
}
CARVERS = {
    visual_studio_chat: "visual-studio-chats",
    jetbrains_store: "jetbrains-chats",
    transcript: "jb-transcripts",
    eclipse_chat: "eclipse-chats",
    xcode_database: "xcode-databases",
    neovim_chat: "neovim-chats",
}
RECOGNISED = [one for one in CLIENTS if one is not neovim_chat]


def long(name, number=6):
    return [f"{name} {turn}: " + " ".join(f"{name}{turn}w{word}" for word in range(70)) for turn in range(number)]


def whole(found, chat, kind="prompt"):
    items = by_id(found)[chat]["items"]
    return [item["text"] for item in items if item["kind"] == kind and not item.get("partial")]


def carved(folder, free, files=CLI):
    return export(write(folder, "disk.raw", disk(files, free)))


@pytest.mark.parametrize("make", RECOGNISED)
def test_a_chat_comes_back_from_free_space(make, tmp_path):
    found = carved(tmp_path, clusters_of(make(tmp_path, GONE, ["One", f"Use {TOKEN}"])[1]))

    gone = by_id(found)[GONE]
    assert (gone["state"], gone["client"], whole(found, GONE)[0]) == ("deleted", CLIENTS[make], "One")
    assert (len(said(found, GONE, "reply")), set(by_id(found)), found["problems"]) == (2, {LIVE, GONE}, [])
    assert "unallocated" in gone["items"][0]["origins"][0]["where"]
    assert found["secrets"]
    assert TOKEN not in json.dumps(found)
    assert "unknown session" not in json.dumps(found["remnants"])


@pytest.mark.parametrize("make", CLIENTS)
def test_a_deleted_entry_gives_a_scattered_chat_whole_and_to_its_user(make, tmp_path):
    path, content = make(tmp_path, GONE, long("a", 12))

    found = with_deleted(tmp_path, {path: content})

    gone = by_id(found)[GONE]
    assert (gone["state"], gone["home"], whole(found, GONE)) == ("deleted", by_id(found)[LIVE]["home"], long("a", 12))
    assert f"once of the deleted /{path}" in gone["items"][0]["origins"][0]["where"]
    assert "Gap in the carved log" not in json.dumps(gone)


@pytest.mark.parametrize("make", CLIENTS)
def test_a_cluster_that_was_overwritten_since_never_passes_for_the_chats(make, tmp_path):
    prompts = ["First", "a" * 6000 + "MIDDLE" + "a" * 6000, "Last"]
    path, content = make(tmp_path, GONE, prompts)

    found = with_deleted(tmp_path, {path: content}, overwritten=b"MIDDLE")

    assert GONE in by_id(found)
    assert "First" in whole(found, GONE)
    assert "foreign" not in "".join(whole(found, GONE) + whole(found, GONE, "reply"))


def test_a_chat_just_past_the_last_partition_is_found(tmp_path):
    content = visual_studio_chat(tmp_path, GONE, ["One"])[1]

    found = export(write(tmp_path, "disk.raw", disk(free=[]) + bytes(512) + content.ljust(4096, b"\0")))

    assert whole(found, GONE) == ["One"]


def test_deleted_entries_name_a_user_who_has_no_live_file_and_the_editor(tmp_path):
    path, content = transcript(tmp_path, GONE, ["One"], "eclipse")

    found = with_deleted(tmp_path, {path.replace("/dev/", "/Ann/"): content})

    [home] = (home for home in found["sources"][0]["homes"] if home["id"] == by_id(found)[GONE]["home"])
    assert (home["user"], by_id(found)[GONE]["client"], said(found, GONE)) == ("Ann", "Eclipse", ["One"])


@pytest.mark.parametrize("make", RECOGNISED)
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers())
def test_however_clusters_are_lost_and_shuffled_nothing_is_invented(make, tmp_path_factory, seed):
    folder, chance, written = tmp_path_factory.mktemp("disk"), random.Random(seed), {GONE: long("a"), OTHER: long("bb")}
    contents = [make(folder, name, texts)[1] for name, texts in written.items()]
    clusters = interleaved(*contents) if seed % 2 else [one for content in contents for one in clusters_of(content)]
    for _ in range(2):
        clusters[chance.randrange(len(clusters))] = chance.choice(clusters)

    found = carved(folder, clusters)

    for chat in set(by_id(found)) - {LIVE}:
        assert set(whole(found, chat)) <= set(written[chat])
        assert set(whole(found, chat, "reply")) <= {f"Re: {text}" for text in written[chat]}


@pytest.mark.parametrize("make", RECOGNISED)
def test_an_earlier_save_of_a_live_chat_is_more_origins_and_its_lost_turn(make, tmp_path):
    path, now = make(tmp_path, GONE, ["Kept"])

    found = carved(tmp_path, clusters_of(make(tmp_path, GONE, ["Kept", "Taken out"])[1]), {path: now})

    [kept] = (item for item in by_id(found)[GONE]["items"] if item["text"] == "Kept")
    assert [(one["id"], one["state"]) for one in found["sessions"]] == [(GONE, "present")]
    assert (said(found, GONE), said(found, GONE, removed=True)) == (["Kept"], ["Taken out"])
    assert len({origin["file"] for origin in kept["origins"]}) == 2


def test_an_eclipse_chat_that_was_saved_midway_under_a_former_id_is_not_a_deleted_one(tmp_path):
    path, now = eclipse_chat(tmp_path, GONE, ["Kept"])
    earlier = now.replace(GONE.encode(), OTHER.encode()).replace(b"Re: Kept", b"Re: K")

    found = carved(tmp_path, clusters_of(earlier), {path: now})

    assert set(by_id(found)) == {GONE}
    assert [(item["text"], bool(item.get("removed"))) for item in found["sessions"][0]["items"]] == [
        ("Kept", False),
        ("Re: Kept", False),
    ]


def test_an_earlier_save_of_a_chat_that_two_homes_have_is_not_a_deleted_one(tmp_path):
    path, content = visual_studio_chat(tmp_path, GONE, ["Kept"])

    found = carved(tmp_path, clusters_of(content), {path: content, path.replace("/dev/", "/ann/"): content})

    assert len(found["sources"][0]["homes"]) == 3
    assert "deleted" not in [one["state"] for one in found["sessions"]]


@pytest.mark.parametrize("make", [neovim_chat, transcript])
def test_a_deleted_copy_of_no_known_owner_does_not_make_the_live_chat_a_deleted_one(make, tmp_path):
    path, content = make(tmp_path, "chat", ["Kept"])

    found = with_deleted(tmp_path, {path.replace(HOME, "backup"): content}, live={path: content})

    assert [home["label"] for home in found["sources"][0]["homes"]] == ["", "owner not known"]
    assert [(one["id"], one["state"]) for one in found["sessions"]] == [("chat", "present")]


def test_a_carved_store_and_its_carved_transcript_are_one_chat(tmp_path):
    store = jetbrains.store(
        [jetbrains.session(GONE, conversationId=OTHER), jetbrains.turn(1, "One", "Re: One", chat=GONE)]
    )

    found = carved(tmp_path, clusters_of(store) + clusters_of(transcript(tmp_path, OTHER, ["One"])[1]))

    assert (set(by_id(found)), said(found, GONE), by_id(found)[GONE]["state"]) == ({LIVE, GONE}, ["One"], "deleted")


def test_other_programs_data_is_nobodys_session(tmp_path):
    others = (
        neovim_chat(tmp_path, GONE, ["Any program's"])[1],
        json.dumps({"conversationId": GONE, "turns": [{"message": {"text": "Hello"}}]}).encode(),
        mvstore({"notes": [java({"id": GONE, "name": "A note", "createdAt": 1, "_id": "1"})]}),
        plugins.write_database(tmp_path / "a.db", "CREATE TABLE Turn (id, role, data)").read_bytes(),
        b"An example: " + APPS,
    )

    found = carved(tmp_path, [cluster for other in others for cluster in clusters_of(other)])

    assert (set(by_id(found)), found["secrets"], len(found["sources"][0]["homes"])) == ({LIVE}, [], 1)
    assert "Neovim chat without a tool result has nothing that marks it" in json.dumps(found)


@pytest.mark.parametrize(("make", "carver"), list(CARVERS.items()))
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), named=st.booleans())
def test_spoilt_bytes_give_only_records_that_cite_them(make, carver, tmp_path_factory, data, named):
    path, content = make(tmp_path_factory.mktemp("file"), GONE, long("a", 1))

    assert check_carver(carver, content, path)
    check_carver(carver, data.draw(corrupted(content)), path if named else None)


def sign_in(folder, name):
    if name == "apps.json":
        return APPS
    with closing(sqlite3.connect(folder / "auth.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode=WAL;" * name.endswith("-wal") + plugins.SIGN_IN_SCHEMA)
        connection.execute(*plugins.token_row("octo", TOKEN))
        return (folder / name).read_bytes()


@pytest.mark.parametrize("name", ["apps.json", "auth.db", "auth.db-wal"])
@pytest.mark.parametrize("named", [False, True])
def test_a_deleted_sign_in_gives_its_account_and_its_token_masked(name, named, tmp_path):
    content = sign_in(tmp_path, name)

    found = with_deleted(tmp_path, {f"{PLUGINS}/{name}": content}) if named else carved(tmp_path, clusters_of(content))

    assert (len(found["secrets"]), set(by_id(found))) == (1, {LIVE})
    assert "octo" in json.dumps(found)
    assert TOKEN not in json.dumps(found)


@pytest.mark.parametrize("make", CLIENTS)
@pytest.mark.parametrize(("move", "above"), [(bins.recycle, 0), (bins.trash, 1), (bins.finder, 2)])
def test_a_chat_in_a_bin_of_an_image_is_deleted_and_whole(make, move, above, tmp_path):
    (path, content), root = make(tmp_path, GONE, ["One"]), tmp_path / "volume"
    file = plugins.write(root / path, content)
    move(root, root / HOME, [file, *file.parents][above])
    files = {one.relative_to(root).as_posix(): one.read_bytes() for one in root.rglob("*") if one.is_file()}

    found = carved(tmp_path, [], CLI | files)

    gone = by_id(found)[GONE]
    assert (gone["state"], gone["home"], whole(found, GONE)) == ("deleted", by_id(found)[LIVE]["home"], ["One"])


@pytest.mark.parametrize("make", RECOGNISED)
@pytest.mark.parametrize("packed", [False, True])
def test_a_chat_whose_record_the_bin_has_lost_is_known_by_its_content(make, packed, tmp_path):
    (path, content), root = make(tmp_path, GONE, ["One"]), tmp_path / "evidence"
    bins.recycle(root, root / HOME, plugins.write(root / path, content))[1].unlink()

    found = export(Path(shutil.make_archive(tmp_path / "packed", "gztar", root)) if packed else root)

    assert (by_id(found)[GONE]["state"], whole(found, GONE)) == ("deleted", ["One"])


@pytest.mark.parametrize("name", ["apps.json", "auth.db"])
def test_a_sign_in_file_in_a_bin_gives_its_token(name, tmp_path):
    root = tmp_path / "evidence"
    bins.recycle(root, root / HOME, plugins.write(root / PLUGINS / name, sign_in(tmp_path, name)))

    assert len(export(root)["secrets"]) == 1


def with_shadow_copy(folder, monkeypatch, earlier, now):
    """The catalogue of copies is stood in for: only Windows writes one. Their blocks are carved too."""
    live, copy = (volume_of(disk(CLI | files, [])) for files in (now, earlier))
    real_system = layers.file_system
    monkeypatch.setattr(layers.shadows, "times", lambda _: [TIME - timedelta(days=1)])
    monkeypatch.setattr(layers.shadows, "open_copy", lambda volume, _: volume.part(len(live), len(copy)))
    monkeypatch.setattr(
        layers, "file_system", lambda one: layers.FileSystemInfo("NTFS", "record", real_system(one).root, CLUSTER)
    )
    return export(write(folder, "disk.raw", partitioned(live + copy)))


@pytest.mark.parametrize("make", CLIENTS)
@pytest.mark.parametrize("now", [[], ["One"], ["One", "Other"]])
def test_a_shadow_copy_supplies_a_chat_or_the_turns_that_it_has_lost(make, now, tmp_path, monkeypatch):
    earlier = dict([make(tmp_path, GONE, ["One", "Two"])])
    (folder := tmp_path / "now").mkdir()

    found = with_shadow_copy(tmp_path, monkeypatch, earlier, dict([make(folder, GONE, now)] if now else []))

    [two] = (item for item in by_id(found)[GONE]["items"] if item["text"] == "Two")
    assert "shadow copy 1" in json.dumps(two["origins"])
    assert by_id(found)[GONE]["state"] == ("present" if now else "deleted")
    assert (said(found, GONE), said(found, GONE, removed=True)) == ((now, ["Two"]) if now else (["One", "Two"], []))


def test_a_shadow_copy_supplies_a_sign_in(tmp_path, monkeypatch):
    found = with_shadow_copy(tmp_path, monkeypatch, {f"{PLUGINS}/apps.json": APPS}, {})

    assert "shadow copy 1" in json.dumps(found["secrets"])
