"""The apostrophe that keeps a cell of CSV from being computed, and how it is taken off again."""

import re

from augbench.corpus.records import Block, Field, Records, plain

NUMBER = r"(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
#: A mention is no formula, and a number is computed to itself.
FORMULA = rf"\s*(?:=|[-+](?!(?:{NUMBER})?\Z)|@.*[(|])"
#: Wider than what is marked today, since 0.3.0 marked every mention.
MARKED = r"'+\s*[-=+@]"
#: A text that only looks marked gets a mark too, so that it comes back as it was.
needs_mark = re.compile(f"{FORMULA}|{MARKED}", re.DOTALL).match
_is_marked = re.compile(MARKED).match
#: Two of these show that augbench wrote a file. In any other, an apostrophe is the user's.
OWN_COLUMNS = {
    *("source_id", "copy", "changed", "prediction", "probability"),
    *("suggestion", "label_probability", "reviewed", "correction", "train_text", "test_text"),
}


def unmarked(records: Records) -> Records:
    def clean(cells: list[str]) -> list[str]:
        return [cell[1:] if cell[:1] == "'" and _is_marked(cell) else cell for cell in cells]

    if records.names and len(OWN_COLUMNS.intersection(map(plain, records.names))) > 1:
        records.names = clean(records.names)
        records.blocks = (
            Block(lines, [Field(clean(own.values)) for own in fields])
            for lines, fields in records.blocks
        )
    return records
