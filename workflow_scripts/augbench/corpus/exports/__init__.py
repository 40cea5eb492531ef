"""Exports of labelling tools: which tool wrote a table, and the labels that were meant."""

from collections import Counter
from collections.abc import Hashable, Sequence

from augbench.corpus.exports.argilla import Argilla, FirstArgilla, FlatArgilla
from augbench.corpus.exports.base import UNLABELLED, Answer, Columns, Tool, Vote
from augbench.corpus.exports.doccano import Doccano
from augbench.corpus.exports.label_studio import FlatLabelStudio, LabelStudio
from augbench.corpus.exports.prodigy import Prodigy
from augbench.corpus.exports.spacy import Spacy

#: Those with the clearest marks come first.
TOOLS = (
    *(LabelStudio(), Argilla(), FlatArgilla(), FirstArgilla()),
    *(Prodigy(), Spacy(), FlatLabelStudio(), Doccano()),
)
TIED, POOLED = "with a tie between annotators", "with an answer that another row of its text counts"


def tool_of(columns: Columns) -> Tool | None:
    return next((tool for tool in TOOLS if tool.wrote(columns)), None)


def settled(
    answers: list[Answer], tasks: Sequence[Hashable] | None, multi_label: bool | None
) -> list[Vote | str]:
    """Each record's labels, which most of its text's annotators gave, or why it has none."""
    if tasks is not None and len(set(tasks)) < len(tasks):
        answers, first = list(answers), dict[Hashable, list[Vote]]()
        for row, (task, own) in enumerate(zip(tasks, answers, strict=True)):
            if isinstance(own, list):
                if task in first:
                    first[task] += own
                    answers[row] = POOLED
                else:
                    first[task] = answers[row] = list(own)
    several = multi_label or any(
        len(vote) > 1 for own in answers if isinstance(own, list) for vote in own
    )

    def chosen(votes: list[Vote]) -> Vote | str:
        if len(votes) == 1 and votes[0]:
            return votes[0]
        # Among single labels, an annotator who chose none has not labelled the text.
        votes = votes if several else list(filter(None, votes))
        if len(votes) < 2:
            return votes[0] if votes else UNLABELLED
        (best, most), *others = Counter(votes).most_common(2)
        return TIED if others and others[0][1] == most else best

    return [own if isinstance(own, str) else chosen(own) for own in answers]
