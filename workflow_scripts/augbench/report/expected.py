"""The tables of what to expect of each exported model, in all and by class."""

from collections.abc import Sequence

import pandas as pd

from augbench.corpus.labels import class_numbers, class_sizes
from augbench.report.findings import Findings

EXPECTED = [
    *("dataset", "metric", "score", "low", "high", "accuracy", "macro_f1", "trained_rows"),
    *("basis", "exported_rows", "majority"),
]
CLASSES = ["dataset", "label", "rows", "precision", "recall", "f1"]


def expected_table(found: Sequence[Findings]) -> pd.DataFrame:
    rows = [
        {"dataset": own.name, "exported_rows": own.expectation.exported_rows}
        | dict(own.expectation.quote)
        | own.expectation.quote.metrics
        for own in found
    ]
    return pd.DataFrame(rows, columns=EXPECTED)


def classes_table(found: Sequence[Findings]) -> pd.DataFrame:
    """A class that no test row has gets no scores."""
    rows = []
    for own in found:
        names, labels = class_numbers(own.rows["label"])
        results = zip(names, class_sizes(labels), own.expectation.quote.classes, strict=True)
        rows += [
            {"dataset": own.name, "label": name, "rows": size, **dict(result or {})}
            for name, size, result in results
        ]
    return pd.DataFrame(rows, columns=CLASSES)
