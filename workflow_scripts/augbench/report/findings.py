"""All that the report knows about one data set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from augbench.corpus.splits import Splits
from augbench.experiment.advice import Advice
from augbench.experiment.audit import Leaky
from augbench.experiment.expectation import Expectation
from augbench.experiment.summary import Summary
from augbench.study.arms import Arm
from augbench.study.schema import Dataset
from augbench.transforms.augmenters.base import Augmenter


@dataclass(frozen=True)
class Augmented:
    method: Augmenter
    #: Copies have `source`, a position in the rows. None for a method that makes vectors.
    copies: pd.DataFrame | None
    #: The receipt of the job that made the copies.
    receipt: dict[str, Any]
    label_drift: float | None
    #: For each setting of the loss filter, the copies kept per class in the first split.
    survivors: list[dict[str, Any]]


@dataclass(frozen=True)
class Findings:
    name: str
    settings: Dataset
    summary: Summary
    rows: pd.DataFrame
    #: As the augmenters saw them.
    texts: list[str]
    #: False for rows that those steps keep out of training.
    admitted: np.ndarray
    splits: Splits
    language: str
    augmented: list[Augmented]
    notes: list[str]
    receipts: list[dict[str, Any]]
    audit: dict[Arm, Leaky]
    #: The rows' texts in each other language.
    translations: dict[str, list[str]]
    advice: Advice
    expectation: Expectation
