"""What a study of the user's own file will fit, and about how long that takes."""

from collections import Counter

from augbench.common.errors import counted
from augbench.common.progress import duration
from augbench.corpus.gathering import MOST_TEXTS
from augbench.corpus.rows import read_rows, read_texts
from augbench.engines.hardware import gpu_jobs
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.costs import Size, cost_of
from augbench.workflow.plan import Plan


def forecast(study: Study, dataset: str, cores: int) -> str:
    own, plan = study.datasets[dataset], Plan(study)
    assert own.path is not None
    read = read_rows(own.path, own)
    texts, unlabelled = read.frame["text"], len(read.unlabelled)
    unlabelled += len(read_texts(own.unlabelled, own, read.text)[0]) if own.unlabelled else 0
    rows = min(len(texts), own.sample or len(texts))
    size = Size(rows, texts.str.len().mean(), min(unlabelled, MOST_TEXTS))
    seconds, fits = 0.0, Counter[str]()
    for stage in layout.STAGES_OF_A_DATASET:
        for job in plan.jobs(stage, dataset):
            cost = cost_of(plan, stage, job, size)
            seconds += cost.seconds
            fits.update({job["classifier"]: cost.fits} if cost.fits else {})
    listed = ", ".join(f"{count:,} of {name}" for name, count in fits.items())
    place = counted(cores, "CPU core")
    gpu = " The GPU will shorten that." if study.device != "cpu" and gpu_jobs() else ""
    # Work divides less than evenly.
    time = duration(seconds / cores**0.7)
    return f"{dataset}: {fits.total():,} fits ({listed}), about {time} on {place}.{gpu}"
