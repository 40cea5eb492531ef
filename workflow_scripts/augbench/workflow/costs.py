"""What a job takes in time and memory, roughly. On the AVX2 CPU of docs/performance.md."""

from typing import NamedTuple

from augbench.classifiers.base import SteppedClassifier
from augbench.study.arms import arms_of
from augbench.study.schema import BEST_ARM, NONE, Study

CHARACTERS_A_TOKEN, MOST_TOKENS = 4.5, 256
# Seconds of one core, with the default models. A network's are for each token that it reads.
STARTING, HANDLING_A_ROW, ENCODING_A_TOKEN, GENERATING_A_TOKEN = 2, 2e-4, 1.5e-4, 0.02
# The learning curve's twenty small fits take as long as this many on all rows.
CURVE_FITS = 8
TRAINING_A_TOKEN = {"tuned": 1.3e-3, "bilstm": 1.3e-4, "textcnn": 4e-5, "consensus": 3e-4}


class Size(NamedTuple):
    """Of a data set as it was read."""

    rows: int
    #: In the mean text.
    characters: float

    @property
    def tokens(self) -> float:
        return min(self.characters / CHARACTERS_A_TOKEN + 2, MOST_TOKENS)


class Cost(NamedTuple):
    seconds: float
    #: How many texts it holds at once.
    texts: float
    fits: int = 0


def cost_of(study: Study, stage: str, job: dict[str, str], size: Size) -> Cost:
    dataset = job["dataset"]
    method = study.augmenters_of(dataset).get(job.get("augmenter", ""))
    copies = size.rows * max(study.copies)
    texts = size.rows + (copies if method or stage in ("export", "train_best") else 0)
    seconds, fits = STARTING + HANDLING_A_ROW * texts, 0
    if stage in ("augment", "translate"):
        by_model = stage == "translate" or bool(method and method.runs_model)
        shards = int(job.get("shard", "1of1").partition("of")[2])
        seconds += (
            by_model * GENERATING_A_TOKEN * size.tokens * (copies if method else texts) / shards
        )
    elif stage == "encode":
        seconds += ENCODING_A_TOKEN * size.tokens * (copies if method else texts)
    elif stage in ("train", "train_best", "audit"):
        design, classifier = study.design(dataset), job["classifier"]
        repeats = min(study.classifiers_of()[classifier].repeats or design.repeats, design.repeats)
        augmenter = BEST_ARM if stage == "train_best" else job.get("augmenter", NONE)
        fits = repeats * design.splits_a_repeat * len(arms_of(study, classifier, augmenter))
        learning = design.train or size.rows * (1 - 1 / (design.folds or size.rows))
        rows = int(learning * (1 - design.validation))
        seconds += fits * _fit_seconds(study, classifier, rows, size, texts / size.rows)
    elif stage in ("advise", "export"):
        models = study.classifiers_of()
        cheap = [name for name, model in models.items() if not model.costly]
        names, count = (cheap or models, CURVE_FITS) if stage == "advise" else (models, 1)
        seconds += count * max(_fit_seconds(study, name, size.rows, size, 1) for name in names)
    return Cost(seconds, texts, fits)


def _fit_seconds(study: Study, classifier: str, rows: int, size: Size, growth: float) -> float:
    """`growth` is the number of texts for each real row."""
    model, seconds = study.classifiers_of()[classifier], HANDLING_A_ROW * size.rows
    if isinstance(model, SteppedClassifier) and model.name in TRAINING_A_TOKEN:
        updates = model.budget_for(rows).updates
        read = updates * model.batch if updates else model.epochs * rows * growth
        # A pass forwards, over all rows, is a third of a training pass.
        seconds += TRAINING_A_TOKEN[model.name] * size.tokens * (read + size.rows / 3)
    return seconds
