"""What to do next, in words and as a figure."""

import math
from typing import NamedTuple

from augbench.common.errors import counted
from augbench.experiment.advice import SHARES
from augbench.experiment.analysis.verdicts import HELPS
from augbench.report.findings import Findings


class Point(NamedTuple):
    rows: int
    score: float
    #: In percent of the figure's width and height, from its top left.
    x: float
    y: float


def _about(count: float) -> str:
    """To two digits, or to one below 100."""
    digits = 2 if count >= 100 else 1
    return counted(max(int(float(f"{count:.{digits}g}")), 1), "more label")


def _labelled(findings: Findings) -> int:
    """A split trains on only part of the rows, and all of them would have to grow alike."""
    split, design = findings.splits.each()[0], findings.settings.evaluation
    return len(findings.rows) if design and design.folds else len({*split.train, *split.validation})


def more_labels(findings: Findings) -> str:
    """Empty without a learning curve."""
    curve, classifier = findings.advice.curve, findings.advice.curve_of
    if curve is None:
        return ""
    if not curve.rises:
        return f"More labels of the same kind are not shown to help {classifier}."
    labelled = _labelled(findings)
    words = (
        f"Twice the labels would give {classifier} about "
        f"{100 * curve.gain_from_doubling():.1f} points more."
    )
    own = (r for r in findings.summary.results if r.arm.classifier.id == classifier)
    best = max((r for r in own if r.arm.is_candidate), key=lambda r: r.gain, default=None)
    if best is None:
        return words
    if best.gain <= 0:
        return f"{words} No augmenter is worth any."
    share = curve.worth(best.gain)
    worth = "more than that" if math.isinf(share) else f"about {_about(share * labelled)}"
    doubt = "" if best.verdict == HELPS else ", if its gain is real"
    name = (best.taken or [best.arm])[0].columns.augmenter
    return f"{words} Its best augmenter, {name}, is worth {worth}{doubt}."


def more_texts(findings: Findings) -> str:
    """What unlabelled texts might bring, if there are none. See docs/performance.md."""
    if any(receipt.get("unlabelled") for receipt in findings.receipts):
        return ""
    if not findings.summary.exported.classifier.standing:
        return ""
    return (
        "Texts without labels may help too, with `--unlabelled FILE`. On other data with 100 "
        "labels, 2,000 of them changed the score by −2.5 to +3 points."
    )


def wrong_labels(findings: Findings) -> str:
    if not findings.advice.suspects:
        return ""
    return (
        f"Models that never saw them disagree with {counted(findings.advice.suspects, 'row')}. "
        f"The likeliest wrong labels come first in {findings.advice.suspects_file}. Fill in "
        "`correction` or mark `reviewed` there, and run again."
    )


def curve_points(findings: Findings) -> list[Point]:
    """The measured points and, if the curve rises, its guess for twice the rows."""
    curve = findings.advice.curve
    assert curve is not None
    labels = [round(share * _labelled(findings)) for share in (*SHARES, 1)]
    pairs = list(zip(labels, curve.scores, strict=True))
    if curve.rises:
        pairs.append((2 * labels[-1], curve.scores[-1] + curve.gain_from_doubling()))
    top = max(score for _, score in pairs)
    span = max(top - min(score for _, score in pairs), 0.05)
    return [
        Point(rows, score, 8 + 28 * place, round(22 + 56 * (top - score) / span, 1))
        for place, (rows, score) in enumerate(pairs)
    ]
