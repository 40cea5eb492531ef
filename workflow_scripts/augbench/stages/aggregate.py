from augbench import atomic
from augbench.analysis.metrics import auto_metric
from augbench.corpus.dataset import class_numbers
from augbench.experiment.outcomes import Outcome, load_outcomes
from augbench.experiment.summary import summarise
from augbench.stages.files import Files
from augbench.study import layout
from augbench.study.arms import Arm, trainings
from augbench.study.schema import Study


def run(dataset: str, study: Study) -> dict:
    files, outcomes = Files(dataset), dict[Arm, Outcome]()
    for classifier, augmenter in trainings(study):
        outcomes |= load_outcomes(
            files.path(layout.OUTCOMES, classifier=classifier, augmenter=augmenter)
        )
    _, labels = class_numbers(files.rows["label"])
    metric = auto_metric(labels) if study.metric == "auto" else study.metric
    summary = summarise(outcomes, labels, files.splits, metric, study.useful_gain)
    atomic.write_text(files.path(layout.SUMMARY), summary.model_dump_json())
    return {}
