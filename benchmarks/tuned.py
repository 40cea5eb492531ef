"""`tuned` against SetFit with 20 iterations: the same encoder, rows and cores.

Needs `pip install setfit`. Arguments such as `trec:200` choose the cases. All of them take about
three hours of one core, nearly all of it SetFit's. Seconds are CPU time, so with OMP_NUM_THREADS=1
several cases can run side by side.
"""

import sys
import tempfile
import time

import numpy as np

from augbench.classifiers.tuned import Tuned
from augbench.corpus.labels import class_numbers
from augbench.corpus.splits import Split, take_stratified
from augbench.corpus.units import find_units
from augbench.engines.settings import DEFAULT_ENCODER
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import PoolBuilder, PreparedRows
from augbench.storage.downloads.models import find_model
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from benchmarks.timing import row, rows_of

# These are for reporting. Choose settings on other data sets, such as mr and emotion.
CASES = [
    *(f"{name}:200" for name in ("trec", "banking77", "cr", "sst1", "subj", "enisear")),
    *("trec:1000", "banking77:1000"),
]
TEST_ROWS = 2000


def sampled(dataset: str, count: int, seed: int = 0):
    """Distinct texts and their labels, and the positions to train and to test on."""
    frame = rows_of(dataset)
    frame = frame.iloc[np.unique(find_units(frame["text"].tolist()), return_index=True)[1]]
    labels, rng = class_numbers(frame["label"])[1], np.random.default_rng(seed)
    taken = take_stratified(labels, np.arange(len(labels)), count, rng.random(len(labels)), least=2)
    test = rng.permutation(np.flatnonzero(~taken))[:TEST_ROWS]
    return frame["text"].to_numpy(object), labels, np.flatnonzero(taken), test


def ours(texts, labels, classes, model=None):
    """Trains, and returns a function that predicts."""
    model, rows = model or Tuned(), np.arange(len(texts))
    prepared = PreparedRows(texts.tolist(), labels, list(map(str, range(classes))), rows >= 0, None)
    trainer = Trainer(PoolBuilder(prepared, Recipe()))
    [trained] = trainer.train([Arm(model)], [Split.training_on(rows)])
    return lambda new: model.probabilities(trained.weights, new).argmax(axis=1)


def setfit(texts, labels, classes):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(str(find_model(DEFAULT_ENCODER).folder))
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = TrainingArguments(output_dir=folder, num_iterations=20, seed=0, **quiet)
        rows = Dataset.from_dict({"text": texts.tolist(), "label": labels.tolist()})
        Trainer(model=model, args=settings, train_dataset=rows).train()
    return lambda new: model.predict(new.tolist(), as_numpy=True)


def main() -> None:
    # Neither side's imports are timed.
    __import__("setfit")
    row("Data set", "Rows", "Accuracy", "SetFit's", "Gain", "Seconds", "SetFit's", "Ratio")
    for dataset, count in (case.split(":") for case in sys.argv[1:] or CASES):
        texts, labels, train, test = sampled(dataset, int(count))
        scores, seconds = [], []
        for side in (ours, setfit):
            started = time.process_time()
            predict = side(texts[train], labels[train], labels.max() + 1)
            seconds.append(time.process_time() - started)
            scores.append(100 * (predict(texts[test]) == labels[test]).mean())
        found = (*scores, scores[0] - scores[1], *seconds, seconds[1] / seconds[0])
        row(dataset, count, *(f"{value:.1f}" for value in found))


if __name__ == "__main__":
    main()
