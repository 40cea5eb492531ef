"""fastText's lines: any word that starts with `__label__` is a label, wherever it stands."""

import re

from augbench.corpus.formats.delimited import SEPARATORS, Dialect, has_header
from augbench.corpus.formats.grid import Row, in_blocks
from augbench.corpus.formats.source import Source
from augbench.corpus.records import Records, Request

# A comma after a label is left by the scripts that turn CSV into this format.
LABEL = re.compile(r"__(?<!\S__)(?i:label)__([^\s,]+(?:,[^\s,]+)*)(?:\s*,(?!\S))?\s*")


def is_fasttext(source: Source, request: Request) -> bool:
    head = source.head
    marked = [line for line in head if LABEL.search(line)]
    # In `__label__a,some text` the mark is only part of a cell.
    in_cells = sum(bool(re.match(r"\S*[,;|]\S", line)) for line in marked if line[:2] == "__")
    if 2 * (len(marked) - in_cells) <= len(head) and not any(map(LABEL.match, marked)):
        return False
    headed = any(has_header(head[:1], Dialect(mark), request) for mark in SEPARATORS)
    return not headed and 2 * in_cells <= len(marked)


def read_fasttext(source: Source, request: Request) -> Records:
    def row(number: int, line: str) -> Row:
        parts = LABEL.split(line)
        labels = parts[1::2]
        return number, [
            labels[0] if len(labels) == 1 else labels or None,
            "".join(parts[::2]).strip(),
        ]

    rows = (row(number, line) for number, line in source.numbered())
    return Records(["label", "text"], in_blocks(rows, request), tool="fastText")
