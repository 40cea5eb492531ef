"""What a study of the user's own file will fit, and about how long that takes."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from augbench.common.errors import counted
from augbench.common.progress import duration
from augbench.corpus.gathering import MOST_TEXTS
from augbench.corpus.rows import read_rows, read_texts
from augbench.engines.hardware import gpu_jobs
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.costs import USUAL_SPEED, Size, cost_of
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
    taken = duration(seconds / cores**0.7 * USUAL_SPEED / core_speed(cores))
    return f"{dataset}: {fits.total():,} fits ({listed}), about {taken} on {place}.{gpu}"


def core_speed(cores: int, seconds: float = 0.5) -> float:
    """Operations a second on each of a few busy cores, in a product like a transformer's."""
    tokens, weight = np.ones((256, 384), np.float32), np.ones((384, 1536), np.float32)

    def measure(_: int) -> float:
        started, products = time.perf_counter(), 0
        while (spent := time.perf_counter() - started) < seconds:
            tokens @ weight
            products += 1
        return 2 * len(tokens) * weight.size * products / spent

    with threadpool_limits(1), ThreadPoolExecutor(count := min(cores, 4)) as threads:
        return sum(threads.map(measure, range(count))) / count
