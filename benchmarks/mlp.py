"""The stacked MLP against scikit-learn's on a CPU. `benchmarks.gpu` uses the loop in torch.

All train one network on the same float32 rows for 30 epochs in batches of 32. On a CPU, each
side gets a single-threaded process per core, which is the fastest way to run either.
"""

import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from augbench.classifiers import sequences
from augbench.classifiers.base import FitRequest
from augbench.classifiers.mlp import Mlp
from augbench.corpus.pool import RowPool
from augbench.engines.cpus import cores
from benchmarks.timing import Stage, in_turns

EPOCHS, BATCH, TEST_ROWS = 30, 32, 1000


def stacked(vectors, labels, train, seeds, device="cpu"):
    count = len(labels)
    targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    pool = RowPool(
        vectors, targets, np.arange(count)[:, None], np.zeros(count), np.zeros(count, bool)
    )
    lesson = sequences.Lesson(np.zeros(train, bool), labels[:train])
    plan = partial(
        sequences.batches,
        "vanilla",
        lesson,
        sequences.Budget(BATCH, EPOCHS),
        sequences.Curriculum(),
    )
    rows, none, test = np.arange(train), np.empty(0, int), np.arange(train, count)
    fits = [
        FitRequest(rows, none, test, seed, partial(plan, np.random.default_rng(seed)))
        for seed in seeds
    ]
    results = Mlp(input_length=None).fit(pool, fits, device)
    return [(result.probabilities.argmax(axis=1) == labels[train:]).mean() for result in results]


def scikit_learn(vectors, labels, train, seeds):
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    settings = {"alpha": 0, "batch_size": BATCH, "max_iter": EPOCHS, "n_iter_no_change": EPOCHS}
    models = (MLPClassifier((64, 64), random_state=int(seed), **settings) for seed in seeds)
    fitted = (model.fit(vectors[:train], labels[:train]) for model in models)
    return [model.score(vectors[train:], labels[train:]) for model in fitted]


def torch_loop(vectors, labels, train, seeds):
    import torch
    from torch import nn

    inputs, truth, scores = torch.as_tensor(vectors).cuda(), torch.as_tensor(labels).cuda(), []
    for seed in seeds:
        torch.manual_seed(seed)
        layers = [nn.Linear(inputs.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()]
        model = nn.Sequential(*layers, nn.Linear(64, int(labels.max()) + 1)).cuda()
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(EPOCHS):
            for rows in torch.randperm(train, device="cuda").split(BATCH):
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(inputs[rows]), truth[rows]).backward()
                optimizer.step()
        scores.append((model(inputs[train:]).argmax(1) == truth[train:]).float().mean().item())
    return scores


def on_all_cores(side, *data, seeds):
    shares = np.array_split(np.array(seeds), cores())
    return np.concatenate(Parallel(cores())(delayed(side)(*data, share) for share in shares))


def clusters(rows: int, width: int, classes: int):
    """Classes that overlap, with most variance in few directions, as in sentence vectors."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    latent = 0.35 * rng.normal(size=(classes, 40))[labels] + rng.normal(size=(rows, 40))
    vectors = latent @ rng.normal(size=(40, width)) / 20 + 0.1 * rng.normal(size=(rows, width))
    return vectors.astype(np.float32), labels


def stages():
    fits = 12 * cores()
    for train, width in ((680, 384), (2000, 768)):
        data, sides = clusters(train + TEST_ROWS, width, 6), (stacked, scikit_learn)
        for side in sides:
            on_all_cores(side, *data, BATCH, seeds=range(cores()))  # Starts the processes.
        works = (partial(on_all_cores, side, *data, train, seeds=range(fits)) for side in sides)
        runs = in_turns(*works, rounds=2)
        check = "Accuracy {:.1%}; peer's {:.1%}".format(*(scores.mean() for scores, _ in runs))
        given = f"{fits} fits on {train:,} × {width}"
        yield Stage("`mlp`", given, runs[0][1], {"scikit-learn": runs[1][1]}, check)
