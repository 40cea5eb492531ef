from augbench.experiment.summary import summarise
from augbench.storage import atomic
from augbench.study.grids import grids
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(files: Files, study: Study) -> dict:
    outcomes, metric = files.outcomes(grids(study, files.dataset)), files.metric(study.metric)
    summary = summarise(outcomes, files.labels, files.splits, metric, study.useful_gain)
    atomic.write_text(files.output(layout.SUMMARY), summary.model_dump_json())
    return {}
