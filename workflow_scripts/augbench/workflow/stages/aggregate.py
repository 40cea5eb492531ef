from augbench.experiment.analysis.intervals import Design
from augbench.experiment.summary import judge, summarise
from augbench.storage import atomic
from augbench.study.grids import grids
from augbench.study.schema import Study
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(files: Files, study: Study) -> dict:
    every, metric = grids(study, files.dataset), files.metric(study.metric)
    summary = summarise(
        files.outcomes(every), files.labels, files.splits, metric, study.useful_gain, study.export
    )
    design = Design.of(files.labels, files.splits)
    for size in sorted(files.splits.smaller):
        summary.smaller[size] = judge(
            files.outcomes(every, size), design, metric, study.useful_gain
        )
    atomic.write_text(files.output(layout.SUMMARY), summary.model_dump_json())
    return {}
