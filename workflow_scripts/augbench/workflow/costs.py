"""What a job takes in time and memory, roughly. On the CPU of docs/performance.md."""

from typing import NamedTuple

from augbench.classifiers.base import Classifier, SteppedClassifier
from augbench.classifiers.tuned import Tuned
from augbench.engines.settings import MULTILINGUAL_ENCODER, STRONGER_ENCODER, EncoderSettings
from augbench.workflow.plan import Job, Plan

#: The operations a second of a core on which the seconds below hold.
USUAL_SPEED = 55e9
CHARACTERS_A_TOKEN, MOST_TOKENS = 4.5, 256
# Seconds of one core, with the default models. A network's are for each token that it reads.
STARTING, HANDLING_A_ROW, ENCODING_A_TOKEN, GENERATING_A_TOKEN = 2, 2e-4, 1.5e-4, 0.02
# The learning curve's twenty small fits take as long as this many on all rows.
CURVE_FITS = 8
# Seconds of a blend's fit, for its number of texts to the power 1.5.
BLENDING = 4e-6
# Seconds to load, save and convert the encoder of each tuned fit.
CONVERTING = 4
TRAINING_A_TOKEN = {
    "tuned": 1.3e-3,
    "tuned_blend": 1.3e-3,
    "bilstm": 1.3e-4,
    "textcnn": 4e-5,
    "consensus": 3e-4,
}


class Size(NamedTuple):
    """Of a data set as it was read."""

    rows: int
    #: In the mean text.
    characters: float
    unlabelled: int = 0

    @property
    def tokens(self) -> float:
        return min(self.characters / CHARACTERS_A_TOKEN + 2, MOST_TOKENS)


class Cost(NamedTuple):
    seconds: float
    #: How many texts it holds at once.
    texts: float
    fits: int = 0


def cost_of(plan: Plan, stage: str, job: Job, size: Size) -> Cost:
    study, method, design = plan.study, plan.method(job), plan.study.design(job["dataset"])
    copies = size.rows * max(study.copies)
    if method and method.makes == "rows":
        copies = size.unlabelled * bool(method.frozen_encoders())
    texts = size.rows + (copies if method or stage in ("export", "train_best") else 0)
    seconds, fits = STARTING + HANDLING_A_ROW * texts, 0
    if stage in ("augment", "translate"):
        by_model = stage == "translate" or bool(method and method.runs_model)
        shards = int(job.get("shard", "1of1").partition("of")[2])
        seconds += (
            by_model * GENERATING_A_TOKEN * size.tokens * (copies if method else texts) / shards
        )
    elif stage == "encode":
        recipe = plan.encoding(job["dataset"])
        passes = sum(_depth(own) for own in (recipe.encoder, *recipe.encoders) if own)
        seconds += passes * ENCODING_A_TOKEN * size.tokens * (copies if method else texts)
    elif stage in ("train", "train_best", "audit"):
        grid = plan.grid(job)
        repeats = min(grid.classifier.repeats or design.repeats, design.repeats)
        fits = repeats * design.splits_a_repeat * (1 if stage == "train_best" else len(grid.arms()))
        if method and method.frozen_encoders() and not size.unlabelled:
            fits = 0
        sizes = design.sizes or [int(size.rows * (1 - 1 / (design.folds or size.rows)))]
        twice = 1 + bool(design.refit and design.validation and grid.classifier.validates)
        each = (_fit_seconds(grid.classifier, rows, size, texts / size.rows) for rows in sizes)
        seconds, fits = seconds + twice * fits * sum(each), fits * len(sizes)
    elif stage in ("advise", "export"):
        every = list(plan.classifiers[job["dataset"]].values())
        cheap = [model for model in every if not model.costly]
        models, count = (cheap or every, CURVE_FITS) if stage == "advise" else (every, 1)
        seconds += count * max(_fit_seconds(model, size.rows, size, 1) for model in models)
        if stage == "export" and not design.folds:
            by_model = any(own.runs_model for own in plan.augmenters[job["dataset"]].values())
            seconds += by_model * GENERATING_A_TOKEN * size.tokens * copies
    return Cost(seconds, texts, fits)


def _depth(encoder: EncoderSettings | None) -> int:
    """These have twice the layers of the default one."""
    return 2 if encoder and encoder.model in (STRONGER_ENCODER, MULTILINGUAL_ENCODER) else 1


def _fit_seconds(model: Classifier, rows: int, size: Size, growth: float) -> float:
    """`growth` is the number of texts for each real row."""
    seconds = HANDLING_A_ROW * size.rows
    if model.reads == "both":
        # More rows also take more steps.
        seconds += BLENDING * (rows * growth) ** 1.5
    if isinstance(model, SteppedClassifier) and model.name in TRAINING_A_TOKEN:
        updates = model.budget_for(rows).updates
        read = updates * model.batch if updates else model.epochs * rows * growth
        depth = _depth(model.encoder) * (1 - model.frozen) if isinstance(model, Tuned) else 1
        seconds += CONVERTING * isinstance(model, Tuned)
        # A pass forwards, over all rows, is a third of a training pass.
        seconds += depth * TRAINING_A_TOKEN[model.name] * size.tokens * (read + size.rows / 3)
    return seconds
