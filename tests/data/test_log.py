import json

import numpy as np
import pandas as pd
import pytest

from fewlabel.data import read_log, read_new
from fewlabel.errors import FewlabelError

NAN = np.nan
LOG = """who,game,n,day,sec,result,q
007,add,2,2024-03-02,20,wrong,q2
007,add,1,2024-03-01,10,right,q1
007,Add,10,2024-03-10,30,STUDY,q3
007,sub,1,2024-03-04,40,right,q4
008,add,1,2024-03-01,,right,q2
008,add,2,2024-03-05,60,right,q1
"""
SETTINGS = {"student": "who", "task": "game", "order": "n", "values": ["sec"], "steps": 2}


@pytest.fixture
def read(write):
    return lambda text=LOG, **settings: read_log(write(text), **{**SETTINGS, **settings})


def assert_values(data, expected):
    np.testing.assert_array_equal(data.inputs.values, expected)


def test_steps_are_numbered_before_missing_values_are_handled(read):
    data = read()
    assert data.inputs.columns == ("add: sec[1]", "sub: sec[1]", "add: sec[2]", "sub: sec[2]")
    assert data.ids.tolist() == ["007", "008"]
    assert_values(data, [[10, 40, 20, NAN], [NAN, NAN, 60, NAN]])
    assert read(order="day").digest == data.digest


def test_no_task_no_order_and_skipped_attempts(read):
    assert_values(read(task=None, order="day"), [[10, 20], [NAN, 60]])
    assert_values(read(task=None, order=None), [[20, 10], [NAN, 60]])
    assert_values(read(tasks=["ADD"], skip=1), [[20, 30], [60, NAN]])


def test_several_values_with_outcomes_and_their_own_transforms(read):
    data = read(
        tasks="add",
        values=["sec", "result"],
        transform=["log", "none"],
        outcomes=["RIGHT=1", "wrong=0"],
    )
    assert_values(data, [[np.log(10), 1, np.log(20), 0], [NAN, 1, np.log(60), 1]])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["result != study"], [10, 20, 40]),
        (["result == wrong|STUDY"], [20, 30, NAN]),
        (["result = 'right'", "game==add"], [10, NAN, NAN]),
        (["sec >= 20", "sec < 40"], [20, 30, NAN]),
        (["day > 2024-03-02"], [40, 30, NAN]),
        ("sec != NA", [10, 20, 40]),
    ],
)
def test_filters_come_before_the_numbering(read, where, expected):
    data = read(task=None, order="day", steps=3, where=where)
    np.testing.assert_array_equal(data.inputs.values[0], expected)
    assert "left out" in data.notes[1]


def test_a_filter_that_matches_nothing_is_pointed_out_once(read, write):
    study = read(where="result != STUDDY")
    assert "spelled right" in study.warnings[0]
    assert read_new(study.reader, write(LOG)).warnings == ()


def test_each_student_has_a_cutoff_of_their_own(read, write):
    labels = write("who;dx;tested\n007;yes;04.03.2024\n008;no;\n", "labels.csv")
    settings = {"task": None, "order": "day", "steps": 3}
    data = read(**settings, labels=labels, label="dx", positive="yes", cutoff="tested")
    assert_values(data, [[10, 20, NAN], [NAN, 60, NAN]])
    assert "The cut-offs of 1 student left out 2 rows." in data.notes
    assert_values(read(**settings, cutoff="2024-03-06"), [[10, 20, 40], [NAN, 60, NAN]])
    assert_values(read(tasks="add", cutoff="2024-03-02", time="day"), [[10, NAN]])


def test_ties_keep_the_files_order_and_are_reported(read):
    data = read("who,game,n,sec\n" + "".join(f"a,g,1,{n}\n" for n in range(40)), steps=40)
    assert_values(data, [range(40)])
    assert "order repeats within a student's task in 39 rows" in data.warnings[0]


def test_a_row_of_two_skills_counts_for_both_and_an_attempt_once(read):
    text = "who,game,n,sec\na,k10~~k2,1,5\na,k2,1,5\na,k2,2,6\na,,3,7\na,k10~~k10,4,8\n"
    data = read(text, task_separator="~~", attempt="n")
    assert data.inputs.columns[:2] == ("k2: sec[1]", "k10: sec[1]")
    assert_values(data, [[5, 5, 6, 8]])
    assert "Left out 1 row with no task." in data.notes


def test_rows_without_a_student_or_an_order_are_counted(read):
    data = read(LOG + ",add,1,,1,,\n008,add,,,1,,\n")
    assert data.digest == read().digest
    assert "1 row with no student" in data.warnings[0]
    assert "1 row with no order" in data.warnings[1]
    assert "row 9, column 'n'" in data.warnings[1]


def test_labels_in_the_log_itself_must_agree(read):
    text = "who,game,n,sec,dx\na,g,1,1,\na,g,2,1,Yes\nb,g,1,1,No\nb,g,2,1,no\n"
    assert read(text, label="dx", positive="yes").labels.tolist() == [1, 0]
    with pytest.raises(FewlabelError, match="student 'b' has two labels"):
        read(text + "b,g,3,1,Yes\n", label="dx", positive="yes")


@pytest.mark.parametrize("seed", range(5))
def test_random_logs_equal_a_pandas_pivot(write, seed):
    rng = np.random.default_rng(seed)
    sizes = {"who": 12, "game": 3, "n": 15, "q": 6}
    log = pd.DataFrame({name: rng.integers(size, size=300) for name, size in sizes.items()})
    log["sec"] = rng.random(300)
    path = write(log.to_csv(index=False))
    data = read_log(path, **{**SETTINGS, "steps": 6}, skip=2, item="q", where="q != 0")

    log = log[log.q != 0].sort_values("n", kind="stable")
    log["step"] = log.groupby(["who", "game"]).cumcount() - 2
    wide = log[log.step.between(0, 5)].pivot(index="who", columns=["step", "game"])
    layout = {
        "index": data.ids.astype(int),
        "columns": pd.MultiIndex.from_product([range(6), range(3)]),
    }
    assert_values(data, wide["sec"].reindex(**layout))
    questions = np.array([*(float(name.split(":")[0]) for name in data.inputs.item_names), NAN])
    np.testing.assert_array_equal(questions[data.inputs.items], wide["q"].reindex(**layout))


def test_a_new_log_gets_the_studys_tasks(read, write):
    study = read(item="q")
    text = "SEC;Q;N;Game;Who\n1,5;q9;1;SUB;x\n9;q1;1;multiply;x\n9;q1;1;multiply;y\n"
    new = read_new(json.loads(json.dumps(study.reader)), write(text, "new.csv"))
    assert new.inputs.columns == study.inputs.columns
    assert_values(new, [[NAN, 1.5, NAN, NAN]])
    assert "Left out 2 rows with no task or another task (multiply)." in new.notes
    assert "Dropped 1 student with no values. Ids: y." in new.notes


def test_a_pool_file_shares_its_questions_with_the_study(read, write):
    pool = write("who,game,n,sec,q\nx,add,1,1,q9\nx,add,2,2,Q1\n", "pool.csv")
    inputs = read(item="q", unlabeled=pool).inputs
    assert inputs.items[2, 2] == inputs.items[0, 0]
    assert (inputs.item_names[inputs.items[2, 0]], inputs.items[2, 1]) == ("q9: sec", -1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"student": "pupil"}, r"no column 'pupil' \(dataset.student\).*who, game, n, day"),
        ({"values": ["result"]}, "row 2, column 'result': 'wrong' is not a number.*outcomes"),
        ({"values": []}, "dataset.values"),
        ({"order": "q"}, "row 2, column 'q': 'q2' is neither a number nor a date"),
        ({"tasks": ["ad"]}, "no row of the task 'ad'.*Did you mean 'add'"),
        ({"where": "result"}, "is not a filter"),
        ({"where": "n > 1 and sec < 5"}, "is not a filter"),
        ({"where": "result == rigth"}, "No row .* is left.*Did you mean 'right'"),
        ({"where": "day < 5"}, "both must be numbers, or both dates"),
        ({"cutoff": "tested"}, r"no column 'tested' \(dataset.cutoff\)"),
        ({"cutoff": "2020-01-01", "time": "day"}, "No row .* before dataset.cutoff"),
        ({"skip": 5}, "No student is left"),
        ({"skip": -1}, "whole number"),
        ({"steps": 5000}, "beyond the limits.*dataset.tasks"),
        ({"label": "sec", "positive": "10"}, "lists the label"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(read, settings, message):
    with pytest.raises(FewlabelError, match=message):
        read(**settings)
