from augbench import atomic
from augbench.analysis.metrics import chosen_metric
from augbench.experiment.outcomes import Outcome
from augbench.experiment.summary import summarise
from augbench.stages.files import Files
from augbench.study import layout
from augbench.study.arms import Arm, trainings
from augbench.study.schema import Study


def run(dataset: str, study: Study) -> dict:
    files, outcomes = Files(dataset), dict[Arm, Outcome]()
    for classifier, augmenter in trainings(study, dataset):
        outcomes |= files.outcomes(classifier, augmenter)
    metric = chosen_metric(study.metric, files.labels)
    summary = summarise(outcomes, files.labels, files.splits, metric, study.useful_gain)
    atomic.write_text(files.path(layout.SUMMARY), summary.model_dump_json())
    return {}
