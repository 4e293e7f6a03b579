import os
import shutil
from pathlib import Path

import pytest

from contrail.case import Case
from contrail.case.temp_folder import UNSAVED, TempFolder, rescue, unsaved_work
from contrail.model.origin import ContrailError
from contrail.query import search_hits
from tests.case.work import age, crash, item, noted, reopen, start_python

HOLD = "from contrail.case.temp_folder import TempFolder; folder = TempFolder([]); input('.\\n')"


def test_a_folder_is_removed_only_once_its_process_has_died(temp):
    with start_python(HOLD, env=os.environ | {"TMPDIR": str(temp)}) as process:
        age(temp)
        TempFolder([]).remove()
        assert len(list(temp.iterdir())) == 1
        process.kill()

    TempFolder([]).remove()
    assert not list(temp.iterdir())


def test_the_folder_of_a_process_that_is_starting_is_left_alone(temp):
    (temp / "contrail-case-bare").mkdir()
    (temp / "contrail-case-unlocked").mkdir()
    (temp / "contrail-case-unlocked" / "in-use").touch()

    TempFolder([]).remove()

    assert len(list(temp.iterdir())) == 2


def test_a_case_that_was_saved_keeps_the_index_it_still_reads(root, path, temp):
    with Case.open([root], workers=0) as case:
        case.save_as(path)
        age(temp)
        TempFolder([]).remove()

        assert list(temp.iterdir())
        assert list(search_hits(case.contents, "Bluebird"))


def test_a_temporary_folder_inside_the_evidence_is_not_used(temp, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")

    folder = TempFolder([temp])
    folder.remove()

    assert folder.path.parent == tmp_path / "cache"


def test_unsaved_work_outlives_a_kill_and_its_index_does_not(root, path, temp):
    crash(root, temp)
    TempFolder([]).remove()
    [unsaved] = unsaved_work()
    assert not list(temp.glob("*/*-cache"))

    with pytest.raises(ContrailError, match="inside the evidence"):
        rescue(unsaved, root / "rescued")
    with reopen(rescue(unsaved, path)) as case:
        assert noted(case) == {"before the crash": item(case, "make").session}
    assert not list(temp.iterdir())


def test_work_that_is_open_or_was_saved_is_not_offered_for_rescue(root, path, temp):
    with Case.open([root], workers=0) as case:
        case.marks.set_note(item(case, "make"), "mine")
        age(temp)
        assert unsaved_work() == []

        case.save_as(path)
        assert not list(temp.glob("*/*.contrail"))


def test_unsaved_work_of_an_earlier_release_is_offered_for_rescue(temp):
    (temp / "contrail-case-old").mkdir()
    (temp / "contrail-case-old" / "in-use").touch()
    shutil.copyfile(Path(__file__).with_name("kept") / "format-2.contrail", temp / "contrail-case-old" / UNSAVED)
    age(temp)

    assert len(unsaved_work()) == 1
