import pandas as pd

from augbench.corpus.language import needs_english
from augbench.corpus.steps import AnyStep, run_steps
from augbench.corpus.writing import write_table
from augbench.errors import UserError, counted
from augbench.stages.files import Files
from augbench.study import layout


def run(dataset: str, steps: list[AnyStep]) -> dict:
    files = Files(dataset)
    for step in steps:
        if step.needs_english and files.language != "en":
            raise UserError(
                f"{dataset}: {needs_english(step.name, files.language)} Remove the step, or set "
                "`language: en` if they are English."
            )
    texts, admitted, _ = run_steps(steps, files.rows["text"].tolist())
    write_table(pd.DataFrame({"text": texts, "admitted": admitted}), files.path(layout.TEXTS))
    short = int((~admitted).sum())
    note = f"min_length keeps {counted(short, 'row')} out of training; they are still tested on."
    return {"notes": [note] if short else []}
