"""What to do next: whether more labels would help, which look wrong, and which classes clash."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import BaseModel

from augbench.corpus.labels import Label, as_marks, class_names, rarest_label, rows_differ
from augbench.corpus.splits import TEST, Splits, take_stratified
from augbench.experiment.analysis.curves import Curve
from augbench.experiment.analysis.metrics import score
from augbench.experiment.analysis.wrong_labels import wrong_labels
from augbench.experiment.fits import Trainer
from augbench.experiment.outcomes import ArmPredictions
from augbench.storage.hashing import seed_from
from augbench.study.arms import Arm

SHARES = (0.25, 0.5)
CURVE_SPLITS = 10
CONFUSIONS, EXAMPLES = 3, 2


class Confusion(BaseModel):
    label: str
    taken_for: str
    #: Of the label's test rows.
    share: float
    #: Positions in the rows.
    examples: list[int]


class Suspect(BaseModel):
    text: str
    label: Label
    suggestion: Label


class Advice(BaseModel):
    #: A plain classifier, as is `confusions_of`.
    curve_of: str
    curve: Curve | None
    confusions_of: str
    confusions: list[Confusion]
    #: How many there are, and the first few.
    suspects: int
    first_suspects: list[Suspect]
    suspects_file: str


def learning_curve(
    trainer: Trainer, arm: Arm, whole: ArmPredictions, labels: np.ndarray, splits: Splits
) -> Curve:
    """`whole` is the arm on all its training rows, which need not be fitted again."""
    each, strata = splits.each()[: min(CURVE_SPLITS, len(whole.test))], rarest_label(labels)
    rows, predictions = [], []
    for share in SHARES:
        smaller = []
        for split in each:
            # The same luck for every share, so that the smaller set lies within the larger.
            rng = np.random.default_rng(seed_from("curve", trainer.seed, split.repeat, split.fold))
            own, luck = split.train, rng.random(len(split.train))
            count = round(share * len(own))
            taken = take_stratified(strata[own], splits.units[own], count, luck, least=1)
            smaller.append(replace(split, train=own[taken]))
        rows.append([len(split.train) for split in smaller])
        predictions.append([own.decided(own.test) for own in trainer.train([arm], smaller)])
    scores = [
        [
            score(trainer.metric, labels[s.test], found, splits.unscored).value
            for s, found in zip(each, own, strict=False)
        ]
        for own in (*predictions, whole.test)
    ]
    return Curve.through([*rows, [len(split.train) for split in each]], scores)


def suspects(
    outcomes: Sequence[ArmPredictions], labels: np.ndarray, classes: list[str], splits: Splits
) -> pd.DataFrame:
    """`position, suggestion, label_probability` of the labels that look wrong, the worst first."""
    beliefs, votes = np.zeros((len(labels), len(classes)), np.float32), np.zeros((len(labels), 1))
    for outcome in outcomes:
        # Each classifier has one vote, however many repeats it ran.
        fits = (splits.roles == TEST).reshape(-1, len(labels))[: len(outcome.test)].sum(axis=0)
        beliefs += outcome.beliefs / fits.clip(1)[:, None]
        votes[fits > 0] += 1
    tested = np.flatnonzero(votes)
    rows, belief, better = wrong_labels(beliefs[tested] / votes[tested], labels[tested])
    table = {
        "position": tested[rows],
        "suggestion": class_names(better, classes),
        "label_probability": belief.astype(float).round(4),
    }
    return pd.DataFrame(table)


def confusions(
    outcome: ArmPredictions, labels: np.ndarray, classes: list[str], splits: Splits
) -> list[Confusion]:
    """The commonest mistakes. With several labels: one is missed where another is wrongly given."""
    rows = np.concatenate([split.test for split in splits.each()[: len(outcome.test)]])
    tested, found = labels[rows], np.concatenate(outcome.test)
    wrong = rows_differ(tested, found)
    truth, claimed = (as_marks(own[wrong], len(classes)) for own in (tested, found))
    missed, added = truth & ~claimed, claimed & ~truth
    counts = missed.T.astype(np.float32) @ added
    commonest = np.argsort(-counts, axis=None, kind="stable")[:CONFUSIONS]
    return [
        Confusion(
            label=classes[label],
            taken_for=classes[other],
            share=counts[label, other] / as_marks(tested, len(classes))[:, label].sum(),
            examples=pd.Series(rows[wrong][missed[:, label] & added[:, other]])
            .value_counts()
            .index[:EXAMPLES]
            .tolist(),
        )
        for label, other in zip(*np.unravel_index(commonest, counts.shape), strict=True)
        if counts[label, other]
    ]
