"""What a study of the user's own file will fit, and about how long that takes."""

from augbench.classifiers.tuned import Tuned
from augbench.corpus.rows import read_rows
from augbench.engines.hardware import choose_device
from augbench.errors import counted
from augbench.progress import duration
from augbench.study.arms import arms_of, trainings
from augbench.study.schema import Study

# Seconds of one core with the default encoder; docs/performance.md has the hardware.
TUNING_A_TOKEN, ENCODING_A_TOKEN, FITTING_A_ROW, STARTING_A_JOB = 1.3e-3, 2e-4, 2e-4, 4
TOKENS_A_WORD, MOST_TOKENS = 1.3, 256


def forecast(study: Study, dataset: str, cores: int) -> str:
    own, design = study.datasets[dataset], study.design(dataset)
    assert own.path is not None
    texts = read_rows(own.path, own).frame["text"]
    rows = min(len(texts), own.sample or len(texts))
    tokens = (texts.str.split().str.len() * TOKENS_A_WORD + 2).clip(upper=MOST_TOKENS).mean()
    learning = design.train or rows * (1 - 1 / (design.folds or rows))
    copies = max(study.copies) * len(study.augmenters)
    seconds, fits = ENCODING_A_TOKEN * tokens * rows * (1 + copies), dict[str, int]()
    for classifier, augmenter in trainings(study, dataset):
        model = study.classifiers_of(dataset)[classifier]
        splits = min(model.repeats or design.repeats, design.repeats) * design.splits_a_repeat
        count = splits * len(arms_of(study, classifier, augmenter))
        if isinstance(model, Tuned):
            sizes = [learning * (1 - design.validation)] * count + [rows] * (classifier not in fits)
            texts_read = sum(
                model.batch * (model.budget_for(int(size)).updates or 0) + rows / 3
                for size in sizes
            )
            seconds += TUNING_A_TOKEN * tokens * texts_read
        seconds += STARTING_A_JOB + FITTING_A_ROW * rows * count
        fits[classifier] = fits.get(classifier, 0) + count
    listed = ", ".join(f"{count:,} of {name}" for name, count in fits.items())
    place = counted(cores, "CPU core")
    gpu = " The GPU will shorten that." if choose_device(study.device) == "cuda" else ""
    # Work divides less than evenly.
    time = duration(seconds / cores**0.85)
    return f"{dataset}: {sum(fits.values()):,} fits ({listed}), about {time} on {place}.{gpu}"
