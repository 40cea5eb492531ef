"""Collects a training job's fits, and writes their outcomes and predictions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from augbench.classifiers.base import Classifier
from augbench.corpus.labels import Metric, class_names, confidence
from augbench.corpus.splits import WHOLE
from augbench.corpus.writing import parquet_writer
from augbench.experiment.fits import FoldModel
from augbench.experiment.outcomes import Collector, save_outcomes
from augbench.storage import atomic
from augbench.study.arms import Arm
from augbench.workflow import layout
from augbench.workflow.files import Files

_NAME = pa.dictionary(pa.int16(), pa.string())
# Predictions are written once they take about this many bytes.
BYTES_AT_ONCE = 30_000_000


@contextmanager
def recording(
    files: Files, classifier: Classifier, metric: Metric, augmenter: str | None = None
) -> Iterator["Recording"]:
    """`classifier` is the job's own. Nothing is written unless all fits succeed."""
    job, schema = {"augmenter": augmenter} if augmenter else {}, _schema(files.labels.ndim == 2)
    with (
        atomic.replacing(files.output(layout.PREDICTIONS, **job)) as draft,
        parquet_writer(draft, schema, classes=json.dumps(files.classes)) as writer,
    ):
        yield (record := Recording(files, classifier, metric, writer))
        record.flush()
    outcomes = {
        size: {arm: collector.finished() for arm, collector in own.items()}
        for size, own in record.collectors.items()
    }
    save_outcomes(outcomes, files.output(layout.OUTCOMES, **job))


class Recording:
    def __init__(self, files: Files, classifier: Classifier, metric: Metric, writer: Any) -> None:
        self.files, self.classifier, self.metric, self.writer = files, classifier, metric, writer
        self.collectors = {size: dict[Arm, Collector]() for size in files.splits.by_size()}
        self._tables: list[pa.Table] = []
        self._bytes, self.largest = 0, files.receipt("read")["train"]

    def add(self, trained: FoldModel, size: int, taken: Arm | None = None) -> None:
        """An arm's fits must come in the order of the splits. See `ArmPredictions.taken`."""
        arm, collectors = trained.arm, self.collectors[size]
        if trained.first_half and arm.classifier.id != self.classifier.id:
            alone = replace(arm, classifier=self.classifier)
            self.add(trained.first_half._replace(arm=alone), size, taken)
        if arm not in collectors:
            collectors[arm] = Collector(self.files.labels, self.metric)
        predicted = collectors[arm].add(trained)
        collectors[arm].found.taken += [replace(taken, classifier=arm.classifier)] if taken else []
        self._tables.append(self._table(trained, predicted, size))
        self._bytes += self._tables[-1].nbytes
        if self._bytes > BYTES_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if self._tables:
            self.writer.write_table(pa.concat_tables(self._tables))
        self._tables, self._bytes = [], 0

    def _table(self, trained: FoldModel, predicted: np.ndarray, size: int) -> pa.Table:
        files, split, schema = self.files, trained.split, self.writer.schema
        same = trained.arm.columns._asdict() | {"repeat": split.repeat, "fold": split.fold}
        same["train"] = self.largest if size == WHOLE else size
        ends = np.arange(len(predicted) + 1) * len(files.classes)
        chances = trained.test.astype(np.float32)
        columns = {name: [value] * len(predicted) for name, value in same.items()} | {
            "row_id": files.rows["row_id"].to_numpy()[split.test],
            "label": class_names(files.labels[split.test], files.classes).tolist(),
            "prediction": class_names(predicted, files.classes).tolist(),
            "probability": confidence(chances, predicted).tolist(),
            "probabilities": pa.ListArray.from_arrays(ends.astype(np.int32), chances.ravel()),
        }
        return pa.table(columns, schema)


def _schema(multi_label: bool) -> pa.Schema:
    """A row per arm, split and test row."""
    label = pa.list_(pa.string()) if multi_label else _NAME
    return pa.schema(
        {
            **{"classifier": _NAME, "augmenter": _NAME, "copies": pa.int16(), "keep": pa.float64()},
            **{"sequence": _NAME, "repeat": pa.int16(), "fold": pa.int16(), "row_id": pa.int64()},
            **{"label": label, "prediction": label},
            "probability": pa.list_(pa.float64()) if multi_label else pa.float32(),
            "probabilities": pa.list_(pa.float32()),
            "train": pa.int32(),
        }
    )
