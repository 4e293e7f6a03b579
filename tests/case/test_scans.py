"""A disk's scan in a case: skipped, stopped, resumed and verified."""

import hashlib
import json
import os
import zipfile

import pytest

from contrail import reports
from contrail.case import Case
from contrail.cli.app import run
from contrail.evidence.images.worker import ImageWorker
from contrail.model.image_options import ImageOptions, ScanState, ScanWhen
from contrail.model.origin import CancelledError
from contrail.model.transcript import ItemKind
from contrail.query import extractables
from tests.disks import disk, write
from tests.exporting import export

DISK = disk()


@pytest.fixture(autouse=True)
def user_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "user" / "cache")
    return tmp_path / "user" / "cache"


@pytest.fixture
def image(tmp_path):
    return write(tmp_path, "disk.raw", DISK)


@pytest.fixture
def scans(monkeypatch):
    """Where each search began."""
    began, each = [], ImageWorker.each

    def noting(worker, function, *arguments):
        if function.__name__ == "scan":
            began.append(arguments[1][0])
        return each(worker, function, *arguments)

    monkeypatch.setattr(ImageWorker, "each", noting)
    return began


def stop_midway(step, done, total):
    if step.startswith("Scanning") and done:
        raise CancelledError


def test_every_export_of_a_skipped_scan_says_that_it_is_partial(image, tmp_path):
    with Case.open([image], workers=0, images=ImageOptions(ScanWhen.NEVER)) as case:
        for suffix in (".html", ".md", ".json", ".csv", ".jsonl", ".zip"):
            [path] = reports.export(case, tmp_path / f"out{suffix}")
            text = zipfile.ZipFile(path).read("report.html") if suffix == ".zip" else path.read_bytes()
            assert b"results are partial" in text, suffix
    assert json.loads((tmp_path / "out.json").read_bytes())["sources"][0]["disks"][0]["state"] == "not scanned"
    with Case.open([tmp_path / "out.zip"], workers=0) as review:
        assert review.contents.sources[0].partly_scanned
        assert not review.scans.unscanned


def test_a_stopped_scan_resumes_in_the_saved_case_and_is_then_hashed(image, tmp_path, scans):
    saved = tmp_path / "case.contrail"
    with Case.open([image], workers=0, images=ImageOptions(ScanWhen.LATER)) as case:
        with pytest.raises(CancelledError):
            case.scans.run(stop_midway)
        case.save_as(saved)

    assert run(["summary", str(saved), "--carve"]) == 0

    assert scans == [0, 4 * 2**20]
    with Case.open([saved], workers=0) as case:
        [source] = case.contents.sources
        assert [one.state for one in source.disks] == [ScanState.WHOLE]
        assert dict(source.details)["SHA-256 of the decoded disk"] == hashlib.sha256(DISK).hexdigest()
        assert len(case.contents.sessions()) == 2
        assert not case.verify().differences


def stop_unsaved(image):
    with pytest.raises(CancelledError):
        Case.open([image], stop_midway, workers=0)


def test_a_stopped_scan_resumes_without_a_saved_case_and_leaves_nothing(image, tmp_path, scans, user_cache):
    stop_unsaved(image)
    [kept] = (path for path in user_cache.rglob("*") if path.is_file())
    assert kept.stat().st_size < 300
    assert b"Long gone" not in kept.read_bytes()

    resumed, afresh = export(image), export(image)

    assert scans == [0, 4 * 2**20, 0]
    assert resumed["sessions"] == afresh["sessions"]
    assert resumed["sources"][0]["disks"] == afresh["sources"][0]["disks"]
    assert dict(resumed["sources"][0]["details"])["SHA-256 of the decoded disk"] == hashlib.sha256(DISK).hexdigest()
    assert not list(user_cache.iterdir())


def test_the_window_gets_a_resumed_scans_finds_before_its_hash(image, scans):
    stop_unsaved(image)
    states = []

    with Case.open([image], workers=0, images=ImageOptions(ScanWhen.LATER)) as case:
        while case.scans.due:
            case.scans.run(results_first=True)
            case.take_scanned()
            states.append((case.contents.sources[0].disks[0].state, len(case.contents.sessions())))

    assert scans == [0, 4 * 2**20, len(DISK)]
    assert states == [(ScanState.UNHASHED, 2), (ScanState.WHOLE, 2)]


def test_the_scan_of_a_changed_image_starts_over(image, scans):
    stop_unsaved(image)
    os.utime(image, (0, 0))

    export(image)

    assert scans == [0, 0]


def test_a_scans_place_is_not_kept_inside_the_evidence(tmp_path, user_cache):
    (wsl := tmp_path / "user" / "ext4.vhdx").parent.mkdir()
    wsl.write_bytes(DISK)

    stop_unsaved(wsl.parent)

    assert not user_cache.exists()


def test_a_report_checks_the_artefacts_and_verify_the_whole_disk(image, tmp_path, scans):
    def change(at):
        before = image.stat()
        image.write_bytes(DISK[:at] + b"!" + DISK[at + 1 :])
        os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))

    with Case.open([image], workers=0) as case:
        report = reports.export(case, tmp_path / "report.html")[0].read_text(encoding="utf-8")
        assert len(scans) == 1
        assert all(words in report for words in ("not hashed whole again", "were zeros", "TRIM"))
        assert report.lower().count("recovered from free space") == 1
        change(len(DISK) - 1)
        assert [one.path for one in case.verify().differences] == ["decoded-disk"]
        change(DISK.index(b"Long gone"))
        assert any(one.path.startswith("carved/") for one in case.verify(whole_disks=False).differences)


def test_the_exhibits_of_a_skipped_scan_say_that_it_is_partial(image, tmp_path):
    with Case.open([image], workers=0, images=ImageOptions(ScanWhen.NEVER)) as case:
        first = next(case.contents.items(case.contents.sessions()[0].ref))
        case.exhibits.save(extractables(case.contents, first.ref, every=True)[-1:])
        reports.extract(case, tmp_path / "exhibits")
    assert b"results are partial" in (tmp_path / "exhibits" / "manifest.csv").read_bytes().splitlines()[1]


def test_a_carved_prompt_keeps_its_tag_and_is_an_exhibit(image, tmp_path):
    with Case.open([image], workers=0, save_as=tmp_path / "case.contrail") as case:
        gone = next(view for view in case.contents.sessions() if view.session.deleted)
        prompt = next(view for view in case.contents.items(gone.ref) if view.item.kind is ItemKind.PROMPT)
        case.marks.set_tag(prompt.ref, "Notable", True)
        case.exhibits.save(extractables(case.contents, prompt.ref, every=True)[-1:])

    assert run(["export", str(tmp_path / "case.contrail"), "-o", str(tmp_path / "out.zip")]) == 0

    with zipfile.ZipFile(tmp_path / "out.zip") as package:
        assert any(b"Long gone" in package.read(name) for name in package.namelist() if name.startswith("exhibits/"))
    with Case.open([tmp_path / "case.contrail"], workers=0) as case:
        assert [mark.ref for mark in case.marks.all()] == [prompt.ref]
