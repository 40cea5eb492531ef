"""Results in plain words, the same in the terminal and on the page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from augbench.analysis.verdicts import HELPS, HURTS
from augbench.corpus.settings import Evaluation
from augbench.engines.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from augbench.errors import counted, some
from augbench.experiment.summary import Result, Summary
from augbench.report.findings import Findings
from augbench.study.arms import VANILLA, Arm
from augbench.study.schema import NONE, TWICE_REAL, Study

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro F1"}


class Headline(NamedTuple):
    #: For the page's colour: `helps`, `hurts`, `none` or `unclear`.
    tone: str
    answer: str
    evidence: str
    action: str


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def points(fraction: float) -> str:
    rounded = round(100 * fraction, 1)
    return f"{rounded:+.1f}".replace("-", "−") if rounded else "0.0"


def treatment(arm: Arm) -> str:
    """An arm without its classifier: `aeda ×3, keep 50%, ccl`."""
    names = {NONE: "no augmentation", TWICE_REAL: "twice the real rows"}
    parts = [names.get(arm.augmenter, f"{arm.augmenter} ×{arm.copies}")]
    parts += [f"keep {arm.keep:.0%}"] * (arm.keep < 1) + [arm.sequence] * (arm.sequence != VANILLA)
    return ", ".join(parts)


def protocol(design: Evaluation) -> str:
    if design.folds:
        return f"{design.folds}-fold cross-validation, {counted(design.repeats, 'repeat')}"
    if design.split:
        return f"the given test rows, {counted(design.repeats, 'run')}"
    sizes = f"{design.train:,} training and {design.test:,} test rows"
    return f"{sizes}, {counted(design.repeats, 'sample' if design.resample else 'run')}"


def headline(summary: Summary, useful_gain: float) -> Headline:
    tried = [result for result in summary.results if not result.arm.is_control]
    helping = [result for result in summary.results if result.verdict == HELPS]
    earned = [r for r in helping if r.credit == "augmenter" and not r.arm.is_control]
    hurting = list(dict.fromkeys(r.arm.augmenter for r in tried if r.verdict == HURTS))
    metric, action = METRIC_NAMES[summary.metric], _action(summary, bool(earned))
    if earned:
        best = max(earned, key=lambda result: result.score)
        return Headline("helps", "Augmentation helps here.", _gain(best, metric), action)
    if not tried:
        return Headline("unclear", "No augmentation was tested.", "", action)

    bound = max(result.gain_bound or 0 for result in tried)
    limit = max(math.floor(round(1000 * bound, 6)) + 1, 1) / 10
    evidence = (
        f"Any gain from augmentation is under {limit:g} point{'s' * (limit != 1)} of {metric}."
    )
    if ordered := [result for result in helping if result.credit == "sequence"]:
        best = max(ordered, key=lambda result: result.score)
        answer = "The training order helps here, but augmentation is not shown to."
        return Headline("unclear", answer, f"{_gain(best, metric)} {evidence}", action)
    if all(result.verdict == HURTS for result in tried):
        return Headline("hurts", "Augmentation hurts here.", evidence, action)
    if hurting:
        evidence += f" In some arms, {some(hurting)} made it worse."
    if bound < useful_gain:
        return Headline("none", "Augmentation does not help here.", evidence, action)
    return Headline("unclear", "Augmentation is not shown to help here.", evidence, action)


def _gain(result: Result, metric: str) -> str:
    assert result.gain_low is not None and result.gain_high is not None
    return (
        f"With {treatment(result.arm)}, {result.arm.classifier} gains {100 * result.gain:.1f} "
        f"points of {metric} (95% interval {points(result.gain_low)} to "
        f"{points(result.gain_high)})."
    )


def _action(summary: Summary, something_helps: bool) -> str:
    choice = summary.choice
    if something_helps and not summary.validated:
        return "The exported model is the plain one, as only validation rows may choose another."
    if choice == choice.baseline:
        reason = " No arm clearly beat it on validation rows." if something_helps else ""
        return f"Use the plain model.{reason}"
    if summary.result(choice).verdict == HELPS:
        return f"Use the exported model, which is trained with {treatment(choice)}."
    return (
        f"Use the exported model. It is trained with {treatment(choice)}, which led on "
        "validation rows, though its gain is not proven."
    )


def expected_score(summary: Summary) -> str:
    other = "macro_f1" if summary.metric == "accuracy" else "accuracy"
    return (
        f"{METRIC_NAMES[summary.metric]} {percent(summary.score)} (95% interval "
        f"{percent(summary.score_low)} to {percent(summary.score_high)}), "
        f"{METRIC_NAMES[other]} {percent(getattr(summary, other))}"
    )


def notes(study: Study, findings: Findings) -> list[str]:
    found, encoder = list(findings.notes), findings.settings.encoder
    encodes = any(classifier.reads == "vectors" for classifier in study.classifiers)
    if findings.language != "en" and encodes and encoder and encoder.model == DEFAULT_ENCODER:
        found.append(
            f"The encoder knows only English, and the texts' language is {findings.language!r}. "
            f"Try `encoder: {MULTILINGUAL_ENCODER}`."
        )
    if not findings.summary.validated:
        found.append(
            "With no validation rows to choose by, the first plain classifier is exported."
        )
    return found


def as_text(study: Study, found: Sequence[Findings]) -> str:
    blocks = []
    for findings in found:
        summary = findings.summary
        head = headline(summary, study.useful_gain)
        lines = [
            f"{findings.name}: {head.answer}",
            "  " + f"{head.evidence} {head.action}".strip(),
            f"  Model: {summary.choice.classifier}, {treatment(summary.choice)}. "
            f"Expect {expected_score(summary)}.",
            *(f"  Note: {note}" for note in notes(study, findings)),
        ]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)
