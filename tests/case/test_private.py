import os

from contrail.case import Case, search
from contrail.case.private import PrivateFolder
from tests.case.work import start_python

HOLD = "from contrail.case.private import PrivateFolder; folder = PrivateFolder([]); input('.\\n')"


def age(temp):
    for path in (*temp.glob("*"), *temp.glob("*/*")):
        os.utime(path, (1_000_000_000, 1_000_000_000))


def test_a_folder_is_removed_only_once_its_process_has_died(temp):
    with start_python(HOLD, env=os.environ | {"TMPDIR": str(temp)}) as process:
        age(temp)
        PrivateFolder([]).remove()
        assert len(list(temp.iterdir())) == 1
        process.kill()

    PrivateFolder([]).remove()
    assert not list(temp.iterdir())


def test_the_folder_of_a_process_that_is_starting_is_left_alone(temp):
    (temp / "contrail-case-bare").mkdir()
    (temp / "contrail-case-unlocked").mkdir()
    (temp / "contrail-case-unlocked" / "in-use").touch()

    PrivateFolder([]).remove()

    assert len(list(temp.iterdir())) == 2


def test_a_case_that_was_saved_keeps_the_index_it_still_reads(root, path, temp):
    with Case.open([root], workers=0) as case:
        case.save_as(path)
        age(temp)
        PrivateFolder([]).remove()

        assert list(temp.iterdir())
        assert list(search(case.contents, "Bluebird"))


def test_a_temporary_folder_inside_the_evidence_is_not_used(temp, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")

    folder = PrivateFolder([temp])
    folder.remove()

    assert folder.path.parent == tmp_path / "cache"
