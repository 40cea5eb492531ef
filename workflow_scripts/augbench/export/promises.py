"""Works out, at export, which answers a model may accept at each accuracy."""

from collections.abc import Sequence

import numpy as np

from augbench.classifiers.weights import Weights
from augbench.corpus.labels import rows_differ
from augbench.engines.pooling import unit_length
from augbench.experiment.analysis.acceptance import Level, levels_of
from augbench.experiment.analysis.intervals import Design
from augbench.experiment.outcomes import ArmPredictions
from augbench.export.familiarity import placed, trust

MOST_LANDMARKS = 4000
#: A text is refused if it lies further out than all but this share of the training rows.
OUTLYING = 0.02


def _landmarks(vectors: Sequence[np.ndarray], units: np.ndarray) -> tuple[Weights, np.ndarray]:
    """Of some training rows: what `nearness` and `trust` need, and their own nearness."""
    arrays = {f"centre{n}": unit_length(own).mean(axis=0) for n, own in enumerate(vectors)}
    places = placed(vectors, arrays)
    # A new text has no duplicate among them either.
    nearest = np.where(units == units[:, None], -1, places @ places.T).max(axis=1)
    arrays["landmarks"] = places.astype(np.float16)
    arrays["nearness"] = np.append(np.quantile(nearest, [OUTLYING, 0.5]), nearest.std() + 1e-3)
    return Weights(arrays), nearest


def accepting(
    design: Design, outcome: ArmPredictions, rows: np.ndarray, vectors: Sequence[np.ndarray]
) -> tuple[Weights, list[Level]]:
    """Makes landmarks of `rows`, which have these vectors. Their tests give the levels."""
    known, nearest = _landmarks(vectors, design.units[rows])
    near = np.full(len(design.labels), np.nan)
    near[rows] = nearest
    tested = np.concatenate(design.parts[: len(outcome.test)])
    wrong = rows_differ(design.labels[tested], np.concatenate(outcome.test))
    if not (kept := np.isin(tested, rows)).any():
        return known, []
    found = trust(np.concatenate(outcome.sureness)[kept], near[tested[kept]], known.arrays)
    return known, levels_of(found, ~wrong[kept], len(np.unique(design.units[tested[kept]])))
