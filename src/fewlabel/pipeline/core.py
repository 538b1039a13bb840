"""A fitted pipeline, and what it predicts."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewlabel.data import Dataset, Snapshots, read_new
from fewlabel.data.remarks import counted
from fewlabel.errors import FewlabelError, suggest
from fewlabel.models.splits import predict_rows
from fewlabel.pipeline.decisions import (
    Threshold,
    adjust_to_prevalence,
    check_share,
    threshold_for_sensitivity,
)
from fewlabel.pipeline.facts import Facts, installed_versions

STEPS = ("features", "embedder", "model")
BACKWARDS = (
    "In the training rows' own folds, higher margins did not go with more positives, so every row "
    "gets the training share as its probability. More labels may mend that."
)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Fitted features, embedder and model, with the settings that read a new file.

    Get one from `fit_pipeline` or `load_pipeline`.

    Attributes
    ----------
    reader : the study's `Dataset.reader`
    classes : the names of the negative and the positive class
    prevalence : the share of positives that probabilities are adjusted to, if any
    threshold : from `with_sensitivity`. Without one, a probability above one half is flagged.
    """

    features: Any
    embedder: Any
    model: Any
    reader: dict[str, Any]
    classes: tuple[str, ...]
    facts: Facts
    prevalence: float | None = None
    threshold: Threshold | None = None

    def __post_init__(self) -> None:
        check_share("fit.prevalence", self.prevalence)
        if len(self.classes) != 2:
            raise FewlabelError(f"A pipeline has two classes, not {self.classes}.")

    @property
    def training_prevalence(self) -> float:
        return self.facts.n_positive / (self.facts.n_positive + self.facts.n_negative)

    @property
    def runs_backwards(self) -> bool:
        """Whether Platt scaling would give higher margins lower probabilities."""
        return bool(getattr(getattr(self.model, "best_estimator_", self.model), "slope_", 1) < 0)

    def with_sensitivity(
        self, target: float, y: ArrayLike, probability: ArrayLike, score: ArrayLike
    ) -> "Pipeline":
        """A copy that flags about `target` of the positives.

        Parameters
        ----------
        y, probability, score : (m,) labels in {0, 1} and the predictions that cross-validation
            made for them while they were held out, not adjusted to any prevalence
        """
        # Platt's slope swings from split to split, even in sign, while the margin keeps its scale.
        by_score = hasattr(self.model, "slope_") or self.runs_backwards
        values, positive = np.asarray(score if by_score else probability), np.asarray(y) == 1
        cut = threshold_for_sensitivity(values, y, target)
        flagged = values >= cut
        rates = float(flagged[positive].mean()), float(1 - flagged[~positive].mean())
        on: Any = "score" if by_score else "probability"
        return replace(self, threshold=Threshold(cut, on, float(target), *rates))

    def predict_file(
        self,
        path: str | Path,
        /,
        *,
        prevalence: float | None = None,
        threshold: float | None = None,
        **reader_overrides: Any,
    ) -> pd.DataFrame:
        """Read a file as the study's was read, and `predict`.

        Other keywords say where the file differs, as in `encoding="gb18030"`.
        """
        _check_overrides(prevalence, threshold)
        settings = [key for key in self.reader if key not in ("kind", "label")]
        if unknown := [key for key in reader_overrides if key not in settings]:
            raise FewlabelError(
                f"dataset.{unknown[0]} is no setting of this model's reader. "
                + suggest(unknown[0], settings)
            )
        dataset = read_new(self.reader, path, **reader_overrides)
        return self.predict(dataset, prevalence=prevalence, threshold=threshold)

    def predict(
        self, rows: Any, *, prevalence: float | None = None, threshold: float | None = None
    ) -> pd.DataFrame:
        """Predict each row, whatever the others hold.

        Parameters
        ----------
        rows : a `Dataset`, its `inputs`, a list of texts, or a frame laid out like the raw file
        prevalence : adjust probabilities to this share of positives, in place of the saved one
        threshold : flag rows from this probability, as adjusted, in place of the saved rule

        Returns
        -------
        A frame of id, label, probability and, for a GP, uncertainty: the predictive standard
        deviation of the ±1 label. `attrs["notes"]` lists what was read, imputed and dropped.
        A dropped student or an empty text keeps its row, with nothing in it but the id.
        """
        _check_overrides(prevalence, threshold)
        if isinstance(rows, pd.DataFrame):
            rows = _read_frame(self.reader, rows)
        inputs: Any
        if isinstance(rows, Dataset):
            inputs, ids, notes = rows.inputs, rows.ids, [*rows.notes, *rows.warnings]
            ids_read = ids if rows.ids_read is None else rows.ids_read
        else:
            inputs = [rows] if isinstance(rows, str) else rows
            if not isinstance(inputs, Snapshots):
                inputs = np.asarray(inputs, dtype=object)
            ids, notes = np.arange(1, len(inputs) + 1).astype(str), []
            ids_read = ids
        if not len(ids_read):
            raise FewlabelError("There are no rows to predict.")

        usable = _has_content(inputs)
        inputs, ids = inputs[usable], ids[usable]
        if len(inputs):
            frame = self._predict_inputs(inputs, prevalence, threshold, notes)
        else:
            numbers = ["probability", "uncertainty"][: 1 + self._has_uncertainty]
            frame = pd.DataFrame(columns=numbers, dtype=float)
            frame.insert(0, "label", pd.Series(dtype=object))
        frame = frame.set_axis(pd.Index(ids)).reindex(ids_read).reset_index(names="id")
        if n_blank := len(ids_read) - len(ids):
            notes.append(f"Left the label and probability of {counted(n_blank, 'row')} empty.")
        frame.attrs["notes"] = list(dict.fromkeys(notes + self._cautions()))
        return frame

    @property
    def _has_uncertainty(self) -> bool:
        return hasattr(self.model, "predict_distribution")

    def _predict_inputs(
        self, inputs: Any, prevalence: float | None, threshold: float | None, notes: list[str]
    ) -> pd.DataFrame:
        """The columns after the id. Remarks are added to `notes`."""
        outputs = predict_rows(self.model, self.embedder.transform(self.features.transform(inputs)))
        if self.runs_backwards:
            outputs["probability"] = np.full(len(inputs), self.training_prevalence)
            notes.append(BACKWARDS)
        probability = outputs["probability"]
        if prevalence := prevalence or self.prevalence:
            probability = adjust_to_prevalence(probability, self.training_prevalence, prevalence)
        if threshold is not None:
            flagged = probability >= threshold
        elif self.threshold:
            flagged = outputs[self.threshold.on] >= self.threshold.value
        else:
            flagged = probability > 0.5

        labels = np.array(self.classes, dtype=object)[flagged.astype(int)]
        frame = pd.DataFrame({"label": labels, "probability": probability})
        if "variance" in outputs:
            frame["uncertainty"] = np.sqrt(outputs["variance"])
        if hasattr(self.features, "notes"):
            notes += self.features.notes(inputs)
        return frame

    def save(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write a folder that `load_pipeline` and MLflow can load, with its model card.

        `overwrite` replaces an earlier pipeline. A folder that holds anything else is refused.
        """
        from fewlabel.pipeline.folder import save_pipeline

        return save_pipeline(self, folder, overwrite)

    def _cautions(self) -> list[str]:
        cautions = [
            f"The model was saved with {name} {saved}, and this is {installed}. "
            "Predictions may differ: fit it again to be sure."
            for name, installed in installed_versions().items()
            if name != "skops" and (saved := self.facts.versions.get(name)) != installed
        ]
        if self.facts.simulated:
            cautions.append(
                "The model was fitted on simulated data, and says nothing of real rows."
            )
        return cautions


def _check_overrides(prevalence: float | None, threshold: float | None) -> None:
    check_share("The prevalence", prevalence)
    check_share("The threshold", threshold, may_be_one=True)


def _has_content(inputs: Snapshots | np.ndarray) -> np.ndarray:
    """A prediction from no value or no text would be the model's default, and not about the row."""
    if isinstance(inputs, Snapshots):
        return ~np.isnan(inputs.values).all(axis=1)
    return np.array([not isinstance(text, str) or bool(text.strip()) for text in inputs], bool)


def _read_frame(reader: dict[str, Any], frame: pd.DataFrame) -> Dataset:
    """Pass a frame through the file reader, so that both give the same rows."""

    def as_text(column: pd.Series) -> pd.Series:
        text = column.astype("string")
        if not pd.api.types.is_float_dtype(column):
            return text
        # One gap makes pandas hold a column of ids or task numbers as floats.
        text = text.str.removesuffix(".0")
        return text.str.replace(".", ",") if reader.get("decimal") == "comma" else text

    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    if frame.columns.has_duplicates:
        raise FewlabelError(
            f"Two columns are named '{frame.columns[frame.columns.duplicated()][0]}'."
        )
    cells = pd.DataFrame({str(name): as_text(column) for name, column in frame.items()})
    if reader.get("kind") != "log" and reader.get("id") is None:
        # Without ids, rows are told by their place, so the reader must not skip an empty one.
        cells["row of the frame"] = "kept"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "frame.parquet"
        cells.to_parquet(path, index=False)
        try:
            dataset = read_new(reader, path)
        except FewlabelError as error:
            raise FewlabelError(str(error).replace(str(path), "The frame")) from None
    notes = tuple(note.replace(path.name, "the frame") for note in dataset.notes)
    return replace(dataset, notes=notes)
