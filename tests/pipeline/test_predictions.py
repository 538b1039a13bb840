from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from fewlabel.embedders import DirectEmbedder
from fewlabel.errors import FewlabelError
from fewlabel.models import SVMClassifier
from fewlabel.pipeline import adjust_to_prevalence, threshold_for_sensitivity


def test_predictions_equal_a_script_written_by_hand(fit, study, new_file, new_pupils):
    pool = study.inputs.values[60:]
    mean, spread = pool.mean(axis=0), pool.std(axis=0)
    peer = LogisticRegression(tol=1e-8)
    peer.fit((study.inputs.values[:60] - mean) / spread, study.labels[:60])
    complete = new_pupils.dropna().set_index("pupil")
    expected = peer.predict_proba((np.log(complete.to_numpy()) - mean) / spread)[:, 1]

    frame = fit(pool=np.arange(60, 150)).predict_file(new_file)
    assert list(frame) == ["id", "label", "probability"]
    assert frame["id"].tolist() == new_pupils["pupil"].tolist()
    rows = frame.set_index("id").loc[complete.index]
    assert rows["probability"].to_numpy() == pytest.approx(expected, abs=1e-6)
    assert rows["label"].tolist() == np.where(expected > 0.5, "at risk", "typical").tolist()
    assert any("1 missing value" in note for note in frame.attrs["notes"])


def test_a_frame_or_a_file_in_another_form_gives_the_same(fit, new_file, new_pupils, tmp_path):
    pipeline = fit()
    expected = pipeline.predict_file(new_file)
    shuffled = new_pupils.iloc[:, ::-1].rename(columns=str.upper).assign(school="Zürich")
    shuffled.to_csv(tmp_path / "other.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    with_commas = replace(pipeline, reader=pipeline.reader | {"decimal": "comma"})
    for frame in (
        pipeline.predict_file(tmp_path / "other.csv", encoding="cp1252"),
        pipeline.predict(shuffled),
        pipeline.predict(new_pupils.set_index("pupil")),
        with_commas.predict(new_pupils),
    ):
        assert_frame_equal(frame, expected)


def test_bad_rows_are_explained(fit, new_pupils, new_file):
    pipeline = fit()
    with pytest.raises(FewlabelError, match="The frame has no column 'add2'"):
        pipeline.predict(new_pupils.drop(columns="add2"))
    with pytest.raises(FewlabelError, match="Two columns are named 'add1'"):
        pipeline.predict(new_pupils.rename(columns={"add2": "add1"}))
    with pytest.raises(FewlabelError, match="no rows"):
        pipeline.predict([])
    with pytest.raises(FewlabelError, match="steps cannot be changed"):
        pipeline.predict_file(new_file, steps=2)


def test_fitting_leaves_the_given_estimators_alone_and_needs_both_classes(fit):
    embedder = DirectEmbedder()
    fit(embedder=embedder)
    assert not hasattr(embedder, "n_features_in_")
    with pytest.raises(FewlabelError, match="2 positive, 0 negative"):
        fit(labelled=[0, 3])
    with pytest.raises(FewlabelError, match="1 unlabeled"):
        fit(labelled=[0, 1, 100])


def test_a_model_with_only_margins_gets_probabilities(fit, new_file):
    probability = fit(RidgeClassifier()).predict_file(new_file)["probability"]
    assert probability.between(0, 1, inclusive="neither").all()
    assert probability[::3].mean() > 0.5 > probability[1::3].mean()


def test_adjusting_the_prevalence_is_bayes_rule():
    x = np.linspace(-4, 4, 9)

    def posterior(prior):
        return prior * norm.pdf(x, 1) / (prior * norm.pdf(x, 1) + (1 - prior) * norm.pdf(x))

    assert adjust_to_prevalence(posterior(0.4), 0.4, 0.05) == pytest.approx(posterior(0.05))
    assert adjust_to_prevalence([0, 1], 0.4, 0.05).tolist() == [0, 1]


def test_a_prevalence_at_prediction_replaces_the_saved_one(fit, new_file):
    plain, adjusted = fit(), fit(prevalence=0.05)
    expected = adjust_to_prevalence(plain.predict_file(new_file)["probability"], 1 / 3, 0.05)
    frame = adjusted.predict_file(new_file)
    assert frame["probability"].tolist() == pytest.approx(expected.tolist())
    assert ((frame["label"] == "at risk") == (expected > 0.5)).all()
    assert_frame_equal(*(p.predict_file(new_file, prevalence=0.2) for p in (plain, adjusted)))


@pytest.mark.parametrize("target", [0.001, 0.55, 0.9, 1])
@pytest.mark.parametrize("digits", [1, 8])
def test_the_threshold_is_the_highest_that_reaches_the_sensitivity(target, digits):
    probability, y = np.random.default_rng(0).random(300).round(digits), np.arange(300) < 100
    cut = threshold_for_sensitivity(probability, y, target)
    assert (probability[y] >= cut).mean() >= target > (probability[y] > cut).mean()


@pytest.mark.parametrize("model", [None, SVMClassifier()], ids=["lr", "svm"])
def test_a_sensitivity_flags_the_same_rows_at_any_prevalence(fit, study, model):
    pipeline, rows, y = fit(model), study.inputs[:60], study.labels[:60]
    score = pipeline.model.decision_function(pipeline.features.transform(rows))
    pipeline = pipeline.with_sensitivity(0.9, y, pipeline.predict(rows)["probability"], score)
    flagged = pipeline.predict(rows)["label"] == "at risk"
    assert flagged[y == 1].mean() == pipeline.threshold.sensitivity == 0.9
    assert (~flagged[y == 0]).mean() == pytest.approx(pipeline.threshold.specificity)
    for prevalence in (0.001, 0.9):
        assert flagged.equals(pipeline.predict(rows, prevalence=prevalence)["label"] == "at risk")

    frame = pipeline.predict(rows, prevalence=0.1, threshold=0.3)
    assert (frame["label"] == "at risk").equals(frame["probability"] >= 0.3)


def test_an_svm_whose_probabilities_run_backwards_never_flags_the_lowest_margins(fit, study):
    # On labels that are noise, about every other fit runs backwards.
    for seed in range(20):
        noise = replace(study, labels=np.random.default_rng(seed).permutation(150) // 140)
        pipeline = fit(SVMClassifier(), dataset=noise)
        if pipeline.runs_backwards:
            break
    X = pipeline.features.transform(study.inputs)
    margin, backwards = pipeline.model.decision_function(X), pipeline.model.predict_proba(X)[:, 1]

    frame = pipeline.with_sensitivity(0.9, noise.labels, backwards, margin).predict(study)
    flagged = frame["label"] == "at risk"
    assert margin[flagged].min() > margin[~flagged].max()
    assert (frame["probability"] == noise.labels.mean()).all()
    assert any("training share" in note for note in frame.attrs["notes"])


@pytest.mark.parametrize("share", [0, 5, -0.1, np.nan, "0.1", True])
def test_what_is_not_a_share_is_refused(fit, study, share):
    pipeline = fit()
    for attempt in (
        lambda: fit(prevalence=share),
        lambda: pipeline.predict(study, prevalence=share),
        lambda: pipeline.predict(study, threshold=share),
        lambda: threshold_for_sensitivity(pd.Series([0.5]), [1], share),
    ):
        with pytest.raises(FewlabelError, match="must be above 0"):
            attempt()
