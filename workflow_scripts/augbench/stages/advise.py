"""Works out what to do next, from the plain classifiers."""

from collections.abc import Iterator

from augbench import atomic
from augbench.corpus.splits import Split
from augbench.corpus.writing import write_table
from augbench.experiment.advice import Advice, confusions, learning_curve, suspects
from augbench.experiment.fits import Trained, Trainer
from augbench.experiment.pools import TooFewClasses, grounds
from augbench.stages.files import Files
from augbench.study import layout
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.study.schema import NONE, Study

# Classifiers within this much of the best plain one vote on the labels.
NEAR_BEST = 0.05
SHOWN = 6


def run(dataset: str, study: Study) -> dict:
    files, models = Files(dataset), study.classifiers_of(dataset)
    scores = {name: files.summary.result(Arm(name)).score for name in models}
    outcomes = {name: files.outcomes(name, NONE)[Arm(name)] for name in models}
    best = max(scores, key=scores.__getitem__)
    voters = [outcomes[name] for name in models if scores[name] >= scores[best] - NEAR_BEST]
    known = (files.labels, files.classes, files.splits)
    doubtful = suspects(voters, *known)
    rows = files.rows.loc[doubtful.pop("position"), ["row_id", "text", "label"]]
    rows = rows.set_axis(doubtful.index).join(doubtful)
    write_table(rows, files.path(layout.SUSPECTS))

    # A curve of `tuned` would take as long as the study did.
    cheap = max(scores, key=lambda name: (not models[name].costly, scores[name]))
    recipe = Recipe.for_classifier(study, dataset, NONE, models[cheap])

    def fit(splits: list[Split]) -> Iterator[Trained]:
        for ground in grounds(files.material(recipe), recipe, files.encoder(recipe), splits):
            settings = (study.curriculum, study.seed, study.device)
            trainer = Trainer(models[cheap], ground, *settings, threshold=study.threshold)
            yield from trainer.train([Arm(cheap)])

    curve, notes, metric = None, [], files.summary.metric
    try:
        if study.learning_curve:
            curve = learning_curve(
                fit, outcomes[cheap], files.labels, files.splits, metric, study.seed
            )
    except TooFewClasses:
        notes = ["Preprocessing leaves too few rows for a learning curve."]
    advice = Advice(
        curve_of=cheap,
        confusions_of=best,
        curve=curve,
        confusions=confusions(outcomes[best], *known),
        suspects=len(rows),
        first_suspects=rows[:SHOWN].to_dict("records"),
    )
    atomic.write_text(files.path(layout.ADVICE), advice.model_dump_json())
    return {"notes": notes}
