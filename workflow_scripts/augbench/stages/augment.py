from augbench.augmenters import AnyAugmenter
from augbench.augmenters.base import TextAugmenter
from augbench.augmenters.generation import augment_rows
from augbench.corpus.language import needs_english
from augbench.corpus.steps import AnyStep
from augbench.corpus.writing import write_table
from augbench.engines.hardware import Device
from augbench.stages.files import Files
from augbench.study import layout


def run(
    dataset: str,
    augmenter: str,
    method: AnyAugmenter,
    copies: int,
    steps: list[AnyStep],
    seed: int,
    device: Device,
) -> dict:
    assert isinstance(method, TextAugmenter)
    files, notes = Files(dataset), []
    wanted = files.splits.ever_learnt_from() & files.texts["admitted"].to_numpy()
    if method.needs_english and files.language != "en":
        notes.append(f"Left out {augmenter}: {needs_english(method.name, files.language)}")
        wanted[:] = False
    rows = files.rows.assign(text=files.texts["text"])[wanted]
    again = [step.apply for step in steps if step.applies_to_copies]
    made = augment_rows(method, rows, copies, seed, device, finish=again)
    if wanted.any() and method.name != "duplicate" and not made.frame["changed"].any():
        notes.append(f"Left out {augmenter}: it changed no row.")
    write_table(made.frame, files.path(layout.AUGMENTED, augmenter=augmenter))
    cost = made.seconds and 1000 * made.seconds / len(made.frame)
    return {
        "computed": made.computed,
        "counts": made.counts(),
        "seconds_per_1000": cost,
        "notes": notes,
    }
