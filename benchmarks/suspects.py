"""The list of likely wrong labels against cleanlab's, from the same probabilities."""

import numpy as np
from cleanlab.filter import find_label_issues
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from augbench.experiment.analysis.wrong_labels import wrong_labels
from benchmarks.timing import labelled, row

DATASETS = ("ag_news", "crowd", "dbpedia_14", "emotion", "mr", "sms_spam", "subj", "trec")
ROWS, FLIPPED, SEEDS = 1000, 50, 3


def lists(features, labels):
    """Ours and cleanlab's, the worst rows first."""
    model = LogisticRegression(alpha=1 / 16, solver="newton-cg")
    probabilities = cross_val_predict(model, features, labels, method="predict_proba")
    theirs = find_label_issues(
        labels, probabilities, return_indices_ranked_by="self_confidence", n_jobs=1
    )
    return wrong_labels(probabilities, labels)[0], theirs


def main() -> None:
    row(
        "Data set", "Listed when clean", "cleanlab's", "Equal length", "Planted in it", "cleanlab's"
    )
    for dataset in DATASETS:
        texts, labels = labelled(dataset, ROWS)
        features, found = TfidfVectorizer(sublinear_tf=True).fit_transform(texts), []
        for seed in range(SEEDS):
            rng, classes, noisy = np.random.default_rng(seed), labels.max() + 1, labels.copy()
            flipped = rng.choice(ROWS, FLIPPED, replace=False)
            noisy[flipped] = (noisy[flipped] + rng.integers(1, classes, FLIPPED)) % classes
            both = lists(features, noisy)
            length = min(map(len, both))
            found.append([length, *(np.isin(own[:length], flipped).sum() for own in both)])
        row(dataset, *map(len, lists(features, labels)), *np.sum(found, axis=0))


if __name__ == "__main__":
    main()
