from augbench.experiment.outcomes import ArmPredictions
from augbench.experiment.summary import Summary, summarise
from augbench.storage import atomic
from augbench.study.arms import Arm, trainings
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.files import Files


def summary_of(files: Files, study: Study) -> Summary:
    outcomes = dict[Arm, ArmPredictions]()
    for classifier, augmenter in trainings(study, files.dataset):
        outcomes |= files.outcomes(classifier, augmenter)
    metric = files.metric(study.metric)
    return summarise(outcomes, files.labels, files.splits, metric, study.useful_gain)


def run(dataset: str, study: Study) -> dict:
    files = Files(dataset)
    atomic.write_text(files.path(layout.SUMMARY), summary_of(files, study).model_dump_json())
    return {}
