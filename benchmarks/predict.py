"""An exported `tuned` model against SetFit in its fastest documented forms, on one core.

SetFit gets that model's encoder. How well it was tuned has no bearing on the time.
"""

import os
from tempfile import TemporaryDirectory

import augbench
from augbench.engines.settings import STRONGER_ENCODER
from benchmarks.backends import asked, timings
from benchmarks.timing import Stage, drawn

STUDY = {
    "datasets": {"trec": {"sample": 60}},
    "augmenters": [],
    "classifiers": [{"name": "tuned", "epochs": 1, "least_updates": 0}],
    "encoder": STRONGER_ENCODER,
    "evaluation": {"folds": 2, "repeats": 1},
    "learning_curve": False,
}


def stages():
    sets = {"300 questions": drawn("trec", 300), "60 paragraphs": drawn("dbpedia_14", 60)}
    with TemporaryDirectory() as folder:
        result = augbench.run(STUDY, folder, progress=False)
        os.environ["OMP_NUM_THREADS"] = "1"
        before = {name: timings(result.model.predict, texts) for name, texts in sets.items()}
        prefix = result.model.card.encoder.prefix
        given = {name: [prefix + text for text in texts] for name, texts in sets.items()}
        theirs = asked("predicting", encoder=f"{result.folder}/models/trec/encoder", sets=given)
    for name, texts in sets.items():
        # Twice, as each peer has two batch sizes.
        seconds, alone = min(before[name], timings(result.model.predict, texts))
        peers = {f"SetFit, {form}": took for form, (took, _) in theirs[name].items()}
        least = min(own for _, own in theirs[name].values())
        check = f"One text alone takes {alone:.0f} ms; SetFit's best {least:.0f} ms"
        yield Stage("Serving `tuned`", name, seconds, peers, check)
