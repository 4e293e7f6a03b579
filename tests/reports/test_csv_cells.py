import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrail.reports.csv_cells import safe_cell, write_rows


def written(*rows):
    stream = io.BytesIO()
    assert write_rows(stream, ["Text"], rows) == len(rows)
    return stream.getvalue()


def read(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-rf", "@SUM(A1)", "  =1", "\t=1", "＝1"])
def test_a_formula_becomes_text(text):
    assert safe_cell(text) == "'" + text


def test_cells_that_a_semicolon_locale_would_split_off_are_guarded_too():
    assert safe_cell("a;=1\n@b") == "a;'=1\n'@b"


@pytest.mark.parametrize("text", ["", "a=b", "git push --force; ls", "2026-10-14"])
def test_ordinary_text_is_untouched(text):
    assert safe_cell(text) == text


def test_excel_gets_one_byte_order_mark_and_numbers_stay_numbers():
    assert written(["é"], [-1]) == "\ufeffText\r\né\r\n-1\r\n".encode()


def test_a_huge_text_fits_in_a_spreadsheet_cell():
    cell = read(written(["\x00" * 100_000]))[1][0]
    assert len(cell) < 32_767
    assert cell.endswith("…")


@given(st.text(st.sampled_from('=+-@;," \t\r\n\x00a\ud800')))
def test_any_text_is_one_cell_and_no_formula(text):
    _, (cell, end) = read(written([text, "end"]))
    assert end == "end"
    assert not re.search(r"(^|;)\s*[=+\-@]", cell)
