from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from augbench.classifiers import CLASSIFIERS, sequences
from augbench.classifiers.base import FitRequest, cross_entropy
from augbench.classifiers.saving import save_weights
from augbench.classifiers.weights import load_weights
from augbench.corpus.labels import class_numbers
from augbench.corpus.pool import Encoded, RowPool
from tests.made import multi_label_tickets, tickets

NOTHING = np.empty(0, int)
TRAIN, VALIDATION, TEST = np.split(np.arange(150), [90, 120])


TINY_CNN = {"width": 16, "filters": 16, "windows": (1, 2), "least_updates": 60, "epochs": 5}
SMALL = {
    "bilstm": {"width": 16, "hidden": 8, "layers": 1, "learning_rate": 0.01, "least_updates": 40},
    "tuned": {"learning_rate": 0.003, "least_updates": 30, "epochs": 1, "batch": 32, "frozen": 0},
    "textcnn": TINY_CNN,
    "consensus": TINY_CNN | {"view": "de", "hidden": 16},
}


def small(name):
    return CLASSIFIERS[name](**SMALL.get(name.removesuffix("_blend"), {}))


def read_as(reads, texts, vectors):
    """The other language writes its texts backwards."""
    if reads == "both":
        return Encoded(texts.to_numpy(object), (vectors[:, :8], vectors[:, 8:] / 50 + 1))
    if reads == "vectors":
        return vectors
    pairs = np.column_stack([texts.to_numpy(object), texts.str[::-1].to_numpy(object)])
    return pairs if reads == "pairs" else pairs[:, 0]


@pytest.fixture(autouse=True)
def tiny_encoder(tiny_bert):
    SMALL["tuned"]["encoder"] = tiny_bert


def multi_label_pool(reads):
    """The last two labels are those that no row has, and that all have."""
    rows = multi_label_tickets(150)
    marks = np.pad(class_numbers(rows["label"])[1], ((0, 0), (0, 2))) | [0, 0, 0, 0, 1]
    noise = np.random.default_rng(0).normal(size=(150, 12))
    vectors = (4 * marks @ np.eye(5, 12) + noise).astype(np.float32)
    features = read_as(reads, rows["text"], vectors)
    targets = marks.astype(np.float32)
    return replace(real_pool(reads), features=features, targets=targets, multi_label=True)


def real_pool(reads, classes=3):
    labels = np.arange(150) % 3 % classes
    noise = np.random.default_rng(0).normal(size=(150, 12))
    vectors = (2 * np.eye(12)[labels] + noise + 3).astype(np.float32)
    features = read_as(reads, tickets(150)["text"], vectors)
    targets = np.eye(classes, dtype=np.float32)[labels]
    return RowPool(
        features, targets, np.arange(150)[:, None], np.zeros(150, int), np.zeros(150, bool)
    )


def fit_of(rows=TRAIN, validation=VALIDATION, seed=0, epochs=30):
    def batches():
        lesson = sequences.Lesson(np.zeros(len(rows), bool), np.zeros(len(rows), int))
        plan = partial(sequences.batches, "vanilla", lesson, sequences.Budget(16, epochs))
        return plan(sequences.Curriculum(), np.random.default_rng(seed))

    return FitRequest(rows, validation, TEST, seed, batches)


def fitted(classifier, pool, fit, device="cpu"):
    [result] = classifier.fit(pool, [fit], device)
    return result


@pytest.mark.parametrize("name", CLASSIFIERS)
class TestEveryClassifier:
    def test_it_learns_and_its_saved_weights_predict_the_same(self, name, tmp_path, device):
        classifier = small(name)
        pool = real_pool(classifier.reads)
        result = fitted(classifier, pool, fit_of(), device)
        assert (
            result.probabilities.argmax(axis=1) == pool.targets[TEST].argmax(axis=1)
        ).mean() > 0.7
        save_weights([result.weights], tmp_path / "weights")
        [weights] = load_weights(tmp_path / "weights")
        again = classifier.probabilities(weights, pool.features[TEST])
        np.testing.assert_allclose(again, result.probabilities, atol=1e-5)

    def test_it_learns_several_labels_a_row(self, name, device):
        classifier = small(name)
        pool = multi_label_pool(classifier.reads)
        result = fitted(classifier, pool, fit_of(epochs=60), device)
        right = (result.probabilities > 0.5) == pool.labels(TEST)
        assert right[:, :3].mean() > 0.85 and right[:, 3:].all()
        again = classifier.probabilities(result.weights, pool.features[TEST])
        np.testing.assert_allclose(again, result.probabilities, atol=1e-4)

    def test_a_fit_does_not_depend_on_its_neighbours(self, name):
        classifier = small(name)
        pool, other = real_pool(classifier.reads), fit_of(TRAIN[:50], VALIDATION[:7], 1, epochs=80)
        together = list(classifier.fit(pool, [other, fit_of(), other], "cpu"))[1]
        alone = fitted(classifier, pool, fit_of())
        np.testing.assert_allclose(together.probabilities, alone.probabilities, atol=1e-5)

    def test_test_rows_have_no_effect_on_the_weights(self, name):
        classifier = small(name)
        pool = real_pool(classifier.reads)
        features, targets = deepcopy(pool.features), pool.targets.copy()
        for own in (
            (features.texts, *features.vectors) if classifier.reads == "both" else [features]
        ):
            own[TEST] *= 2
        targets[TEST] = targets[TEST][::-1]
        first = fitted(classifier, pool, fit_of()).weights
        second = fitted(
            classifier, replace(pool, features=features, targets=targets), fit_of()
        ).weights
        assert first.vocabulary == second.vocabulary
        np.testing.assert_equal(first.arrays, second.arrays)

    def test_a_class_without_training_rows_is_not_predicted(self, name):
        classifier = small(name)
        fit = fit_of(TRAIN[TRAIN % 3 != 0], NOTHING)
        result = fitted(classifier, real_pool(classifier.reads), fit)
        assert set(result.probabilities.argmax(axis=1)) == {1, 2}


@pytest.mark.parametrize("name", ["tfidf", "linear", "blend"])
def test_duplicates_equal_the_baseline_and_changed_copies_share_their_rows_weight(name):
    classifier = CLASSIFIERS[name]()
    pool, twice = real_pool(classifier.reads), np.tile(np.arange(150), 2)
    baseline = fitted(classifier, pool, fit_of()).probabilities
    copy, fit = np.repeat([0, 1], 150), fit_of(np.concatenate([TRAIN, TRAIN + 150]))
    for changed, tolerance in ((copy < 0, 0), (copy > 0, 0.02)):
        doubled = RowPool(pool.features[twice], pool.targets[twice], twice[:, None], copy, changed)
        np.testing.assert_allclose(
            fitted(classifier, doubled, fit).probabilities, baseline, atol=tolerance, rtol=0
        )


def plain_features(name, pool):
    if name == "linear":
        return pool.features / np.sqrt(pool.features[TRAIN].var(axis=0).sum())
    vectorizer = TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), sublinear_tf=True)
    return vectorizer.fit(pool.features[TRAIN]).transform(pool.features)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["tfidf", "linear"])
def test_logistic_regression_equals_scikit_learns_pipeline(name, classes):
    classifier = CLASSIFIERS[name](c=[4])
    pool = real_pool(classifier.reads, classes)
    features = plain_features(name, pool)
    # For two classes scikit-learn has one logit and `linear` two, which halves its penalty.
    model = LogisticRegression(
        alpha=1 / (8 if (name, classes) == ("linear", 2) else 4), tol=1e-8, max_iter=2000
    )
    expected = model.fit(features[TRAIN], pool.targets[TRAIN].argmax(axis=1)).predict_proba(
        features[TEST]
    )
    np.testing.assert_allclose(
        fitted(classifier, pool, fit_of()).probabilities, expected, atol=3e-3
    )


@pytest.mark.parametrize("name", ["tfidf", "linear"])
def test_with_several_labels_it_equals_one_against_the_rest(name):
    classifier = CLASSIFIERS[name](c=[4])
    pool = multi_label_pool(classifier.reads)
    features = plain_features(name, pool)
    model = OneVsRestClassifier(LogisticRegression(alpha=1 / 4, tol=1e-8, max_iter=2000))
    expected = model.fit(features[TRAIN], pool.labels(TRAIN)[:, :3]).predict_proba(features[TEST])
    found = fitted(classifier, pool, fit_of()).probabilities
    np.testing.assert_allclose(found[:, :3], expected, atol=3e-3)


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_stack_equals_a_plain_torch_loop_with_soft_targets_and_partial_batches(
    device, multi_label
):
    import torch

    from augbench.classifiers.stacked import initial_weights

    pool, fit = real_pool("vectors"), fit_of(validation=NOTHING, epochs=5)
    pool = replace(pool, targets=pool.targets * 0.7 + 0.1, multi_label=multi_label)
    inputs, targets = torch.as_tensor(pool.features), torch.as_tensor(pool.targets)
    weights = [torch.tensor(w, requires_grad=True) for w in initial_weights(0, (12, 64, 64, 3))]
    a, a0, b, b0, c, c0 = weights

    def network(rows):
        return (((inputs[rows] @ a + a0).relu() @ b + b0).relu()) @ c + c0

    optimizer = torch.optim.Adam(weights)
    loss = torch.nn.BCEWithLogitsLoss() if multi_label else torch.nn.CrossEntropyLoss()
    for batch in fit.batches():
        rows = TRAIN[batch[batch != sequences.PADDING]]
        optimizer.zero_grad()
        loss(network(rows), targets[rows]).backward()
        optimizer.step()
    ours = fitted(CLASSIFIERS["mlp"](input_length=None), pool, fit, device).probabilities
    expected = network(TEST).sigmoid() if multi_label else network(TEST).softmax(1)
    np.testing.assert_allclose(ours, expected.detach(), atol=3e-4)


def test_the_checkpoint_has_the_least_validation_loss(device):
    mlp, pool = CLASSIFIERS["mlp"](epochs=10), real_pool("vectors")
    fit = replace(fit_of(epochs=200), scored=VALIDATION)
    stops = range(120, 1201, 120)
    every = mlp.fit(pool, [replace(fit, fixed=stop) for stop in stops], device)
    losses = [
        cross_entropy(result.probabilities, pool.targets[VALIDATION]).sum() for result in every
    ]
    assert fitted(mlp, pool, fit, device).chosen == stops[np.argmin(losses)] < 1200
