import codecs
import csv

import pandas as pd
import pytest

from fewlabel.spreadsheet import write_csv


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1+1"])
def test_a_formula_stays_text_in_cells_and_column_names(tmp_path, text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain", None], dtype=dtype), "n": [1, 2, 3]})
    before = frame.copy()
    write_csv(frame, tmp_path / "a.csv")
    expected = [[f"'{text}", "n"], [f"'{text}", "1"], ["plain", "2"], ["", "3"]]
    assert cells(tmp_path / "a.csv") == expected
    pd.testing.assert_frame_equal(frame, before)


def test_negative_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"score": [-0.5, -1e-9], "label": ["-1", "+1"], "mixed": [-2, "-2.5e3"]})
    write_csv(frame, tmp_path / "a.csv")
    read = pd.read_csv(tmp_path / "a.csv")
    assert read.to_dict("list") == {"score": [-0.5, -1e-9], "label": [-1, 1], "mixed": [-2, -2500]}


def test_any_script_survives_excel_and_pandas(tmp_path):
    frame = pd.DataFrame({"类别": ["教育", "Käser", "a\r=1+1"], "n": [1, 2, 3]})
    write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(codecs.BOM_UTF8)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), frame)


def test_a_plain_table_has_no_byte_order_mark(tmp_path):
    write_csv(pd.DataFrame({"id": ["007"]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"id\r\n007\r\n"
