"""The labels of a table that a labelling tool wrote."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from augbench.common.errors import UserError, some, unknown
from augbench.corpus.exports import settled
from augbench.corpus.exports.base import Unfit
from augbench.corpus.label_cells import Sets
from augbench.corpus.records import LABEL_NAMES, plain
from augbench.corpus.settings import Reading
from augbench.corpus.table import Table


class Annotations(NamedTuple):
    sets: Sets
    #: The rows that have no labels, by the reason.
    skipped: dict[str, list[int]]


@contextmanager
def _as_documented(table: Table) -> Iterator[None]:
    assert table.tool
    try:
        yield
    except Unfit as error:
        raise UserError(f"{table.path} {error}") from None
    except UserError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise UserError(
            f"{table.path} looks like {table.tool.name}'s export, but a record does not fit "
            f"({type(error).__name__}: {error}). Export it again."
        ) from None


def asked_question(table: Table, how: Reading) -> str | None:
    """The question that `label` names. None if it names an ordinary column, or nothing."""
    if not table.tool or how.label is None or isinstance(how.label, list):
        return None
    asked = plain(how.label)
    if asked.isdecimal() and int(asked) < len(table.fields):
        asked = plain(table.column_name(int(asked)))
    with _as_documented(table):
        questions = table.tool.questions(table.exported, asked)
    if found := [own for own in questions if plain(own) == asked]:
        return found[0]
    if questions and not table.has_named([asked]) and not asked.isdecimal():
        raise UserError(f"{table.path}: {unknown('label', how.label, questions)}")
    return None


def only_question(table: Table, taken: set[int], labelled: bool) -> str | None:
    """None if the table is no export or, where that will do, has no labels."""
    if not table.tool:
        return None
    with _as_documented(table):
        questions = table.tool.questions(table.exported, None)
    places = {name: place for place, name in enumerate(map(plain, table.names or []))}
    if len(questions) > 1 and all(own in table.exported for own in questions):
        others = set(places.values()) - {places[own] for own in questions} | taken
        if not labelled and not table.likely_labels(others):
            return None
        chosen = table.label_column(others)
        classes = set(table.fields[chosen].sample) - {""}
        # Labels that were imported with the texts stand beside those that corrected them.
        rivals = [i for i in table.free(others) if len(classes & set(table.fields[i].sample)) > 1]
        if len(rivals) > 1:
            raise UserError(
                f"{table.path} has the same labels in {table.described(rivals)}, and does not say "
                "which the annotators gave. Choose one with --label or the study's `label`."
            )
        return plain(table.column_name(chosen))
    questions = [own for own in questions if places.get(own) not in taken]
    usual = [own for own in questions if plain(own) in LABEL_NAMES] or questions
    if len(usual) > 1:
        raise UserError(
            f"{table.path} answers several questions: {some(map(repr, questions), 12)}. Choose "
            "one with --label or the study's `label`."
        )
    if not usual and labelled:
        raise UserError(f"{table.path} has no class that an annotator chose. Label some texts.")
    table.notes.extend(f"Took the label from the answers to {own!r}." for own in usual)
    return usual[0] if usual else None


def read_annotations(table: Table, question: str, texts: list[str], how: Reading) -> Annotations:
    assert table.tool
    with _as_documented(table):
        answers = table.tool.answers(table.exported, question)
        outcomes = settled(answers, table.tool.tasks(table.exported, texts), how.multi_label)
    skipped = defaultdict(list)
    for row, own in enumerate(outcomes):
        if isinstance(own, str):
            skipped[own].append(row)
    if () in outcomes:
        none = table.place(row for row, own in enumerate(outcomes) if not own)
        table.notes.append(f"Read an empty answer as none of the labels ({none}).")
    return Annotations([None if isinstance(own, str) else own for own in outcomes], skipped)
