"""Collects a training job's fits, and writes their outcomes and predictions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from augbench.classifiers.base import Classifier
from augbench.corpus.labels import class_names, confidence
from augbench.corpus.splits import Split
from augbench.corpus.writing import write_table
from augbench.experiment.fits import FoldModel
from augbench.experiment.outcomes import ArmPredictions, save_outcomes
from augbench.study.arms import Arm, Columns
from augbench.workflow import layout
from augbench.workflow.files import Files


class Recording:
    def __init__(self, files: Files, splits: list[Split], arms: Iterable[Arm]) -> None:
        self.files, self.splits = files, splits
        self.outcomes = defaultdict[Arm, ArmPredictions](
            ArmPredictions, {arm: ArmPredictions() for arm in arms}
        )
        self.certainty = defaultdict[Arm, list[np.ndarray]](list)

    def add(self, trained: FoldModel, classifier: Classifier) -> None:
        """An arm's fits must come in the order of the splits. `classifier` is the job's own."""
        if trained.first_half and trained.arm.classifier.id != classifier.id:
            alone = replace(trained.arm, classifier=classifier)
            self.add(trained.first_half._replace(arm=alone), classifier)
        outcome = self.outcomes[trained.arm]
        if trained.arm.is_baseline:
            outcome.believe(trained.test, trained.split.test, len(self.files.rows))
        outcome.add(trained)
        self.certainty[trained.arm].append(confidence(trained.test, outcome.test[-1]))

    def save(self, **job: str) -> None:
        save_outcomes(self.outcomes, self.files.output(layout.OUTCOMES, **job))
        write_table(self._predictions(), self.files.output(layout.PREDICTIONS, **job))

    def _predictions(self) -> pd.DataFrame:
        """A row per arm, split and test row."""
        files, splits, outcomes = self.files, self.splits, self.outcomes
        sizes, tested = [len(s.test) for s in splits], np.concatenate([s.test for s in splits])

        def named(labels: np.ndarray) -> object:
            if labels.ndim == 2:
                return class_names(labels, files.classes)
            return pd.Categorical.from_codes(labels, files.classes)

        rows = pd.DataFrame(
            {
                "repeat": np.repeat([split.repeat for split in splits], sizes).astype(np.int16),
                "fold": np.repeat([split.fold for split in splits], sizes).astype(np.int16),
                "row_id": files.rows["row_id"].to_numpy()[tested],
                "label": named(files.labels[tested]),
            }
        )
        arms = pd.DataFrame([arm.columns for arm in outcomes], columns=list(Columns._fields))
        arms = arms.astype(dict.fromkeys(("classifier", "augmenter", "sequence"), "category"))
        arms = arms.astype({"copies": np.int16, "keep": float})
        table = arms.merge(rows, how="cross")
        predicted = [files.labels[:0], *(part for own in outcomes.values() for part in own.test)]
        chances = [
            np.empty(0, np.float32),
            *(part for arm in outcomes for part in self.certainty[arm]),
        ]
        return table.assign(
            prediction=named(np.concatenate(predicted)), probability=np.concatenate(chances)
        )
