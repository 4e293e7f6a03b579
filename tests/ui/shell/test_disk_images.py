"""A disk image in the window: live files first, then what the scan finds."""

import threading

import pytest
from PySide6.QtTest import QTest

from contrail.case import Case
from contrail.demo.image import clusters_of
from contrail.demo.random_values import RandomValues
from contrail.evidence.images import layers
from contrail.evidence.images.whole_disk import DiskScan
from contrail.evidence.images.worker import ImageWorker
from contrail.model.image_options import ImageOptions
from contrail.model.transcript import ItemKind
from contrail.query.views import Pane
from tests.disks import GONE, LIVE, InvertedVolume, disk, files_of, partitioned, session, volume_of, write, write_e01
from tests.evidence.images.conftest import in_process  # noqa: F401

PASSWORD = RandomValues(7).text(20)


@pytest.fixture
def image(tmp_path):
    free = clusters_of(bytes(session(GONE, f"Connect to postgres://app:{PASSWORD}@db.example.com/x")))
    return write_e01(tmp_path, disk(files_of(session(LIVE, f"Is {PASSWORD} right?")), free))


@pytest.fixture
def may_finish(monkeypatch):
    """The scan stands at 40% until this is set."""
    event, run = threading.Event(), DiskScan.run

    def held(scan):
        while not event.wait(0.01):
            scan._disk.access.progress("Scanning laptop.E01", 4, 10)
        run(scan)

    monkeypatch.setattr(DiskScan, "run", held)
    yield event
    event.set()


def names(examiner):
    return {view.session.id: view.name for view in examiner.context.contents.sessions()}


def open_while_scanning(examiner, image):
    examiner.window.controller.open([image])
    examiner.qtbot.waitUntil(
        lambda: bool(examiner.case_view) and examiner.case_view.scan.share.text() == "40%", timeout=60_000
    )


def test_live_files_can_be_worked_on_and_are_masked_again_when_the_scan_ends(examiner, image, may_finish):
    open_while_scanning(examiner, image)
    [view] = examiner.context.contents.sessions()
    examiner.qtbot.waitUntil(lambda: bool(examiner.case_view.tree.model.tree.sessions), timeout=60_000)
    examiner.case_view.tree.chosen.emit(examiner.node(LIVE), True)
    examiner.case.marks.set_tag(view.ref, "Notable", True)
    assert PASSWORD in view.name

    may_finish.set()
    examiner.qtbot.waitUntil(examiner.case_view.scan.isHidden, timeout=60_000)
    examiner.settle()

    [shown] = examiner.context.scope.sessions
    assert set(names(examiner)) == {LIVE, GONE}
    assert (examiner.case_view.tabs.current, examiner.context.contents.session(shown).session.id) == (
        Pane.TRANSCRIPT,
        LIVE,
    )
    assert PASSWORD not in examiner.node(LIVE).view.name + examiner.context.scope.label
    assert examiner.case.marks.of(shown).tags == ("Notable",)


def test_a_cancelled_scan_is_partial_until_it_is_resumed(examiner, image, may_finish):
    open_while_scanning(examiner, image)
    bar = examiner.case_view.scan

    examiner.click(bar.button)
    assert bar.words.text().startswith("Partial results")
    assert not examiner.case.scans.due

    may_finish.set()
    examiner.click(bar.button)
    examiner.qtbot.waitUntil(bar.isHidden, timeout=60_000)
    assert set(names(examiner)) == {LIVE, GONE}


def test_carving_can_be_skipped(examiner, image):
    examiner.will_choose(image)
    examiner.will_answer("Skip the scan")

    examiner.command("File", "Open disk image")

    assert set(names(examiner)) == {LIVE}
    assert examiner.case_view.scan.button.text() == "Scan now"
    assert "A laptop" in examiner.tab(Pane.OVERVIEW).disks.toPlainText()
    examiner.will_choose(listed := image.parents[1] / "actions.csv")
    examiner.click(examiner.tab(Pane.ACTIONS).calls.table.export_button)
    assert b"These results are partial" in listed.read_bytes().splitlines()[-1]


def show_in_hex(examiner, session_id):
    items = examiner.context.contents.items(examiner.node(session_id).view.ref)
    prompt = next(view for view in items if view.item.kind is ItemKind.PROMPT)
    examiner.context.select(prompt.ref)
    examiner.case_view.source.tabs.setCurrentIndex(2)
    examiner.settle()
    return prompt


def cells_of(panel):
    return {start + step: cell for start, row in panel.hex.view.rows() for step, cell in enumerate(row)}


def test_hex_never_shows_missing_bytes_as_zeros(examiner, tmp_path):
    data, size = disk(), 5_000_192
    first, *_ = (write(tmp_path, f"disk.00{n + 1}", data[n * size :][:size]) for n in (0, 2, 3))
    examiner.open(first)
    show_in_hex(examiner, GONE)
    panel = examiner.case_view.source

    QTest.keyClicks(panel.hex.offset, f"{size + 10_000}\r")
    examiner.settle()

    assert {cell.digits for cell in cells_of(panel).values()} == {"--"}
    assert panel.hex.masks.text() == "-- not in the image"


@pytest.mark.usefixtures("in_process")
def test_hex_of_a_reopened_case_is_encrypted_until_it_is_unlocked(examiner, tmp_path, monkeypatch):
    def cited():
        return "".join(cell.letter for cell in cells_of(panel).values() if cell.cited)

    monkeypatch.setattr(layers, "_bitlocker", InvertedVolume)
    image = write(tmp_path, "disk.raw", partitioned(InvertedVolume.locked(volume_of(disk()))))
    options = ImageOptions(keys=[InvertedVolume.PASSWORD])
    Case.open([image], workers=0, images=options, save_as=tmp_path / "case.contrail").close()
    examiner.open(tmp_path / "case.contrail")
    show_in_hex(examiner, LIVE)
    panel = examiner.case_view.source
    assert "shown encrypted" in panel.hex.note.text()
    assert "user.message" not in cited()

    examiner.when_asked(lambda dialog: QTest.keyClicks(dialog.password, f"{InvertedVolume.PASSWORD}\r"))
    examiner.click(panel.hex.unlock)

    assert "shown decrypted" in panel.hex.note.text()
    assert cited().startswith('{"type":"user.message"')
    assert panel.hex.unlock.isHidden()


def test_hex_shows_the_disk_and_masks_secrets_that_no_artefact_holds(examiner, tmp_path):
    token = RandomValues(3).checked_token("ghp_")
    data = disk(free=[*clusters_of(bytes(session(GONE, "Long gone"))), *clusters_of(f" {token} ".encode())])
    examiner.open(write_e01(tmp_path, data))
    prompt, panel = show_in_hex(examiner, GONE), examiner.case_view.source

    cells = cells_of(panel)
    assert min(at for at, cell in cells.items() if cell.cited) == prompt.item.origins[0].image_offset
    assert all(cell.digits == f"{data[at]:02X}" for at, cell in cells.items())

    QTest.keyClicks(panel.hex.offset, f"{data.index(token.encode())}\r")
    examiner.settle()
    assert "masked" in panel.hex.masks.text()


def test_a_volume_that_is_left_locked_is_asked_about_again_only_on_request(examiner, tmp_path, monkeypatch):
    call, asked = ImageWorker.call, []

    def answer(dialog):
        asked.append(dialog.wrong.isVisible())
        if len(asked) == 1:
            QTest.keyClicks(dialog.password, "wrong\r")
            examiner.when_asked(answer)
        else:
            dialog.reject()

    monkeypatch.setattr(
        ImageWorker, "call", lambda *given: (None, "") if given[1] is layers.working_key else call(*given)
    )
    examiner.when_asked(answer)
    locked = b"\xeb\x58\x90-FVE-FS-".ljust(2**17, b"\0")
    examiner.open(write(tmp_path, "disk.raw", partitioned(volume_of(disk()), locked)))

    assert asked == [False, True]
    assert set(names(examiner)) == {LIVE, GONE}
    assert examiner.case_view.scan.button.text() == "Unlock…"
    examiner.when_asked(answer)
    examiner.click(examiner.case_view.scan.button)
    assert asked == [False, True, False]
