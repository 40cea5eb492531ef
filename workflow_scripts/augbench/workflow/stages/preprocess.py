import pandas as pd

from augbench.common.errors import UserError, counted
from augbench.corpus.writing import write_table
from augbench.text.language import MIXED, english_only, has_english, needs_english
from augbench.text.misspelling import misspelt
from augbench.text.steps import AnyStep, for_language, run_steps
from augbench.workflow import layout
from augbench.workflow.files import Files


def run(files: Files, steps: list[AnyStep], noisy: bool) -> dict:
    for step in steps:
        if step.needs_english and not has_english(files.language):
            raise UserError(
                f"{files.dataset}: {needs_english(step.name, files.language)} Remove the step, "
                "or set `language: en` if they are English."
            )
    raw = files.rows["text"].tolist()
    own = for_language(steps, files.language)
    texts, admitted, _ = run_steps(own, raw)
    table = pd.DataFrame({"text": texts, "admitted": admitted})
    if noisy:
        table["noisy"] = run_steps(own, list(map(misspelt, raw)))[0]
    write_table(table, files.output(layout.TEXTS))
    notes = [
        english_only(s.name, raw) for s in steps if s.needs_english and files.language == MIXED
    ]
    if short := int((~admitted).sum()):
        notes.append(
            f"min_length keeps {counted(short, 'row')} out of training; they are still tested on."
        )
    return {"notes": notes}
