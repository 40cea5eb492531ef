"""Lines that are no table: a label before or after each text, or a pattern of the user's."""

import regex

from augbench.common.errors import UserError
from augbench.corpus.formats.delimited import SEPARATORS, Dialect, has_header, regularity
from augbench.corpus.formats.grid import Row, in_blocks
from augbench.corpus.formats.source import Source
from augbench.corpus.records import Records, Request

#: As many research corpora have it.
NUMBER_FIRST = r"(?P<label>\d+)(?: (?P<text>.*))?"
#: As the Financial PhraseBank has it.
AT_LAST = r"(?P<text>.*)@(?P<label>[\w-]+(?: [\w-]+){0,2})\s*"


def read_patterned(source: Source, request: Request, pattern: str | None = None) -> Records:
    compiled = regex.compile(pattern or request.how.pattern or "")
    groups = list(compiled.groupindex.values())
    if not groups:
        raise UserError(f"The pattern {compiled.pattern} needs a named group: (?P<text>.*).")

    def row(number: int, line: str) -> Row:
        if not (match := compiled.fullmatch(line)):
            raise UserError(
                f"{source.path}, line {number}: does not match the pattern {compiled.pattern}"
            )
        return number, [match[group] or "" for group in groups]

    rows = (row(number, line) for number, line in source.numbered())
    return Records(list(compiled.groupindex), in_blocks(rows, request))


def read_labelled_lines(source: Source, request: Request) -> Records | None:
    """None unless each line has a label at one end."""
    head = source.head
    if not request.whole_lines and _starts_with_numbers(head):
        pattern, place = NUMBER_FIRST, "the number before each text"
    elif _ends_with_labels(source, request):
        pattern, place = AT_LAST, "the word after each line's last @"
    else:
        return None
    records = read_patterned(source, request, pattern)
    records.notes.append(f"Read {place} as its label. To keep it, add --separator none.")
    return records


def _labels(head: list[str], pattern: str) -> list[str]:
    return [match["label"] for line in head if (match := regex.fullmatch(pattern, line))]


def _starts_with_numbers(head: list[str]) -> bool:
    """Whether each line has a recurring number before its first space, and is no table's row."""
    labels = _labels(head, NUMBER_FIRST)
    if not head or len(labels) < len(head) or 2 * len(set(labels)) > len(head):
        return False
    return all(regularity(Dialect(mark).widths(head)) < 0.9 for mark in SEPARATORS)


def _ends_with_labels(source: Source, request: Request) -> bool:
    head = source.head
    labels = _labels(head, AT_LAST)
    if len(labels) < max(2, 0.9 * len(head)) or len(set(labels)) > max(5, len(head) / 2):
        return False
    if any(has_header(head, Dialect(mark), request) for mark in SEPARATORS):
        return False
    # After a space or a separator, it is more likely a mention.
    return 2 * len(_labels(head, r".*[^\s,;|]@(?P<label>[\w -]+)\s*")) > len(head)
