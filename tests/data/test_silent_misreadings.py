"""Ordinary files that could be read without an error and still give wrong numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fewlabel.data import read_corpus, read_log, read_new, read_table


def test_rows_keep_their_numbers_under_a_filter(write):
    path = write("grade,x\n1,10\n2,20\n1,30\n2,40\n")
    study = read_table(path, where="grade == 2")
    assert study.ids.tolist() == read_new(study.reader, path).ids.tolist() == ["2", "4"]
    assert any("not used as values: grade" in note for note in study.notes)


def test_number_codes_match_by_value_and_can_be_kept_to_one_column(write):
    path = write("sec,ok\n999.0,2\n2,1\n-99.00,wrong\n")
    outcomes = ["999=NA", "-99.0=NA", "OK:2=0", "ok:1=2", "wrong=1"]
    study = read_table(path, outcomes=outcomes)
    assert_array_equal(study.inputs.values, [[np.nan, 0], [2, 2], [np.nan, 1]])
    assert "dataset.outcomes replaced 4 numbers, in sec, ok." in " ".join(study.notes)


def test_pandas_index_is_no_feature(tmp_path):
    pd.DataFrame({"x": [1.0, 2.0, 4.0]}, index=[7, 2, 5]).to_parquet(tmp_path / "t.parquet")
    assert read_table(str(tmp_path / "t.parquet")).inputs.columns == ("x",)


def test_stored_numbers_ignore_the_studys_decimal_comma(write, tmp_path):
    study = read_table(write("x;y\n1,125;2\n3,5;4\n"), decimal="comma")
    pd.DataFrame({"x": [1.125, 1.5], "y": ["2,5", "4"]}).to_excel(tmp_path / "n.xlsx", index=False)
    new = read_new(study.reader, tmp_path / "n.xlsx")
    assert_array_equal(new.inputs.values, [[1.125, 2.5], [1.5, 4]])


@pytest.mark.parametrize(
    ("operator", "kept"), [("<", [1]), ("<=", [1, 2]), (">", [3]), (">=", [2, 3])]
)
def test_a_date_stands_for_its_whole_day(write, operator, kept):
    path = write("t,x\n2024-03-27 23:00,1\n2024-03-28 09:30,2\n2024-03-29 00:00,3\n")
    study = read_table(path, where=f"t {operator} 2024-03-28")
    assert study.inputs.values.ravel().tolist() == kept


def test_cutoffs_for_one_class_alone_are_warned_of(write):
    def warnings(other_cutoff):
        rows = [
            f"{s},{t},5,{s % 2},{9 if s % 2 else other_cutoff}" for s in range(4) for t in (1, 2)
        ]
        path = write("s,t,x,y,end\n" + "\n".join(rows))
        columns = {"student": "s", "order": "t", "values": "x", "label": "y", "cutoff": "end"}
        return " ".join(read_log(path, **columns, steps=2, positive="1").warnings)

    assert "give the label away" in warnings("")
    assert "give the label away" not in warnings(9)


@pytest.mark.parametrize("line", ["I like video, text, and audio.", "Text"])
def test_the_word_text_in_a_line_makes_no_header(tmp_path, line):
    lines = ["School is fun.", "Maths is hard.", line, "Hard, but useful, I think.", "The end."]
    (tmp_path / "answers.txt").write_text("\n".join(lines))
    assert read_corpus(tmp_path / "answers.txt", label=None).inputs.tolist() == lines
