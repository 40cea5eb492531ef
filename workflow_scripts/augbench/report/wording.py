"""Results in plain words, the same in the terminal and on the page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from augbench.classifiers.consensus import ABLATIONS, CAUSES
from augbench.classifiers.tuned import Tuned
from augbench.common.errors import counted, some
from augbench.corpus.labels import Metric
from augbench.corpus.settings import Evaluation
from augbench.engines.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, STRONGER_ENCODER
from augbench.experiment.analysis.verdicts import HELPS, HURTS, Gain
from augbench.experiment.quotes import Quote
from augbench.experiment.summary import ArmScore, Summary
from augbench.report.figures import shown_label
from augbench.report.findings import Findings
from augbench.report.leakage import gaps
from augbench.report.next_steps import more_labels, more_texts, wrong_labels
from augbench.report.numbers import metric_name, percent, points
from augbench.report.robustness import with_typing_errors
from augbench.report.serving import against_last, when_sure
from augbench.study.arms import Arm
from augbench.study.schema import Study
from augbench.transforms.augmenters.self_training import SelfTraining
from augbench.transforms.base import Cause


class Headline(NamedTuple):
    #: For the page's colour: `helps`, `hurts`, `none` or `unclear`.
    tone: str
    answer: str
    evidence: str
    action: str


def trivial_score(summary: Summary) -> str:
    """Per-label accuracy looks good for any model, so this goes wherever it does."""
    if summary.metric != "label_accuracy" or summary.quote.nothing is None:
        return ""
    return f" Predicting no label scores {percent(summary.quote.nothing)}."


def treatment(arm: Arm) -> str:
    """An arm without its classifier: `aeda ×3, keep 50%, ccl`."""
    plain = arm.classifier.ablations.get(arm.ablation or "", "no augmentation")
    parts = [transform.words() for transform in arm.transforms] or [plain]
    return ", ".join(parts + [arm.schedule.sequence] * (not arm.schedule.is_plain))


def trained_with(result: ArmScore) -> str:
    """For an arm that follows the others, what it took from them."""
    return " or ".join(map(treatment, result.taken or [result.arm]))


def protocol(design: Evaluation) -> str:
    if design.folds:
        part = f"{design.folds_run} folds of " if design.folds_run else ""
        return f"{part}{design.folds}-fold cross-validation, {counted(design.repeats, 'repeat')}"
    if design.split:
        return f"the given test rows, {counted(design.repeats, 'run')}"
    sizes = (
        f"{', '.join(f'{size:,}' for size in design.sizes)} training and {design.test:,} test rows"
    )
    return f"{sizes}, {counted(design.repeats, 'sample' if design.resample else 'run')}"


def headline(findings: Findings, useful_gain: float) -> Headline:
    head = on_augmentation(findings.summary, useful_gain)
    head = head._replace(evidence=head.evidence + _with_fewer_labels(findings.summary))
    if findings.expectation.quote.beats_majority:
        return head
    answer = f"No model is shown to beat the majority class. {head.answer}"
    action = "Do not rely on the exported model: check the labels, or label more rows."
    return Headline("hurts", answer, head.evidence, action)


def _with_fewer_labels(summary: Summary) -> str:
    """A sweep's headline is that of its largest size."""
    found = []
    for size, results in summary.smaller.items():
        helping = [r for r in results if r.credit is Cause.AUGMENTER and r.arm.is_candidate]
        if best := max(helping, key=lambda result: result.score, default=None):
            found.append(
                f" With {size:,} labels, {trained_with(best)} helps ({points(best.gain)})."
            )
    return "".join(found)


def on_augmentation(summary: Summary, useful_gain: float) -> Headline:
    tried = [result for result in summary.results if result.arm.is_candidate]
    if all(result.arm.follows_others for result in tried):
        # Class weights were all that it could take.
        tried = []
    helping = [result for result in summary.results if result.verdict == HELPS]
    earned = [r for r in helping if r.credit is Cause.AUGMENTER and r.arm.is_candidate]
    hurt = (own for r in tried if r.verdict == HURTS for own in r.taken or [r.arm])
    hurting = list(dict.fromkeys(arm.columns.augmenter for arm in hurt))
    metric, action = metric_name(summary), _action(summary, bool(earned))
    if earned:
        best = max(earned, key=lambda result: result.score)
        return Headline("helps", "Augmentation helps here.", _gain(best, metric), action)
    if not tried and summary.contrasts:
        # The exported model's, or else the one that the translation does most for.
        name = max(
            summary.contrasts,
            key=lambda n: (
                n == summary.choice.classifier.id,
                summary.contrasts[n]["translation"].gain,
            ),
        )
        tone, answer = credit(summary.contrasts[name])
        if name == summary.choice.classifier.id:
            action = (
                "Use the exported model."
                if tone == "helps"
                else "A plain textcnn would spare the translator."
            )
        return Headline(tone, answer, f"{name} {_view_gains(summary.contrasts[name])}", action)
    if weighted := [result for result in helping if result.credit is Cause.CLASS_WEIGHTS]:
        best = max(weighted, key=lambda result: result.score)
        answer = "Balancing the classes helps here, but augmentation is not shown to beat weights."
        return Headline("unclear", answer, _gain(best, metric), action)
    if not tried:
        return Headline("unclear", "No augmentation was tested.", "", action)

    bound = max(result.gain_bound or 0 for result in tried)
    limit = max(math.floor(round(1000 * bound, 6)) + 1, 1) / 10
    evidence = (
        f"Any gain from augmentation is under {limit:g} point{'s' * (limit != 1)} of {metric}."
    )
    if ordered := [result for result in helping if result.credit is Cause.SEQUENCE]:
        best = max(ordered, key=lambda result: result.score)
        answer = "The training order helps here, but augmentation is not shown to."
        return Headline("unclear", answer, f"{_gain(best, metric)} {evidence}", action)
    if all(result.verdict == HURTS for result in tried):
        return Headline("hurts", "Augmentation hurts here.", evidence, action)
    if hurting:
        evidence += f" Training with {some(hurting)} made a model worse."
    evidence += _sharper(tried)
    if bound < useful_gain:
        return Headline("none", "Augmentation does not help here.", evidence, action)
    return Headline("unclear", "Augmentation is not shown to help here.", evidence, action)


def credit(causes: dict[str, Gain]) -> tuple[str, str]:
    """A tone for the page's colour, and the answer."""
    if causes["translation"].verdict == HURTS:
        return "hurts", "The translation hurts: a second source-language branch does better."
    if causes["everything"].verdict == HURTS:
        return "hurts", "The source branch alone does better than the two together."
    if causes["translation"].verdict == HELPS:
        return "helps", "The translation helps, beyond what an ensemble gives."
    if HELPS in (causes["ensemble"].verdict, causes["everything"].verdict):
        return "unclear", "The ensemble helps, but the translation is not shown to."
    return "unclear", "Neither the translation nor the ensemble is shown to help."


def compared(cause: str) -> str:
    return " against ".join(ABLATIONS.get(arm or "", "the whole model") for arm in CAUSES[cause])


def _view_gains(causes: dict[str, Gain]) -> str:
    whole, own = causes["everything"], causes["translation"]
    return (
        f"gains {points(whole.gain)} points over the source branch alone, and "
        f"{points(own.gain)} over two source branches (95% interval {points(own.low)} to "
        f"{points(own.high)})."
    )


def views_found(summary: Summary) -> list[str]:
    """A line per consensus model."""
    return [
        f"{name}: {credit(own)[1]} It {_view_gains(own)}" for name, own in summary.contrasts.items()
    ]


def _gain(result: ArmScore, metric: str) -> str:
    assert result.gain_low is not None and result.gain_high is not None
    return (
        f"With {trained_with(result)}, {result.arm.classifier.id} gains {100 * result.gain:.1f} "
        f"points of {metric} (95% interval {points(result.gain_low)} to "
        f"{points(result.gain_high)})."
    )


def _sharper(tried: Sequence[ArmScore]) -> str:
    """Supporting evidence, which no verdict rests on."""
    found = [r for r in tried if r.brier_gain and r.brier_gain.verdict == HELPS and r.gain > 0]
    if not (best := min(found, key=lambda result: result.brier, default=None)):
        return ""
    return (
        f" Still, {trained_with(best)} clearly improves the probabilities, which hints at a gain."
    )


def _action(summary: Summary, something_helps: bool) -> str:
    choice, kept = summary.choice, treatment(summary.exported)
    if summary.overruled:
        return "Use the exported model, which is the one that the study's `export` asks for."
    if choice.is_baseline:
        reason = " No other model clearly beat it." if something_helps else ""
        return f"Use the exported model, which is trained on your rows alone.{reason}"
    if summary.result(choice).verdict == HELPS:
        return f"Use the exported model, which is trained with {kept}."
    if summary.exported.standing:
        source = "classes' names, which usually pays"
        if isinstance(summary.exported.augmenter, SelfTraining):
            source = "unlabelled texts, which pays more often than not"
        return f"Use the exported model. It also learns from your {source}."
    return f"Use the exported model. It is trained with {kept}, which led, though not beyond doubt."


def recipe(summary: Summary) -> str:
    """The exported model, for a reader who knows none of the names."""
    arm = summary.exported
    if not arm.augmenter:
        return arm.classifier.summary()
    added = arm.augmenter.summary()
    return f"{arm.classifier.summary()} `{arm.augmenter.id}` {added[:1].lower()}{added[1:]}"


def quoted(quote: Quote) -> dict[Metric, float]:
    """The exported model's scores, the verdict's metric first."""
    return {quote.metric: quote.score} | quote.metrics


def expected_score(findings: Findings) -> str:
    parts, quote = [], findings.expectation.quote
    for metric, value in quoted(quote).items():
        remarks = ", ".join(remarks_on(quote, metric))
        score = f"{metric_name(findings.summary, metric)} {percent(value)}"
        parts.append(f"{score} ({remarks})" if remarks else score)
    return ", ".join(parts)


def remarks_on(quote: Quote, metric: str) -> list[str]:
    remarks = []
    if metric == quote.metric:
        remarks.append(f"95% interval {percent(quote.low)} to {percent(quote.high)}")
    if metric == "label_accuracy" and quote.nothing is not None:
        remarks.append(f"predicting no label scores {percent(quote.nothing)}")
    return remarks


def basis(findings: Findings) -> str:
    """What the expected score was measured on, and what to hold it against."""
    expectation = findings.expectation
    quote, newest = expectation.quote, expectation.newest
    trained = f"fits on {quote.trained_rows:,} rows"
    exported = f"the exported model is trained on all {expectation.exported_rows:,}"
    if expectation.drifts:
        words = (
            f"The score is that of the newest {quote.tested_rows:,} rows, after training on older "
            f"ones. Shuffled rows give {percent(expectation.shuffled.score)}, so the data changes "
            "over time: keep labelling new rows, and train again."
        )
    else:
        tested = ", tested on the test file" if quote.basis == "test file" else ""
        words = f"The score is that of {trained}{tested}; {exported}."
        if newest:
            words += (
                f" The newest {newest.tested_rows:,} rows give {percent(newest.score)}, which is "
                "not clearly lower."
            )
            words += " The interval allows for it." * (quote.low < expectation.shuffled.low)
    majority = shown_label(findings.rows["label"].iloc[quote.majority_row])[:40]
    constant = f"Always answering the majority class, {majority!r},"
    return f"{words} {constant} scores {percent(quote.majority)}."


def leakage_found(findings: Findings) -> list[str]:
    augmented = [gap for gap in gaps(findings) if gap.arm.augment]
    tried = [gap for gap in augmented if gap.arm.is_candidate]
    if not (gap := max(tried or augmented, key=lambda gap: gap.leaky_gain, default=None)):
        return []
    return [
        f"Leak audit: augmented before the split, {gap.arm.classifier.id} with "
        f"{treatment(gap.arm)} seems to gain {points(gap.leaky_gain)} points. Its real gain is "
        f"{points(gap.gain)}."
    ]


def further_findings(findings: Findings) -> list[str]:
    """What the headline leaves out."""
    summary = findings.summary
    in_headline = len(summary.contrasts) == 1 and not any(
        r.arm.is_candidate for r in summary.results
    )
    return ([] if in_headline else views_found(summary)) + leakage_found(findings)


def encoders(study: Study, findings: Findings) -> list[str]:
    """Those that the classifiers read or tune."""
    names = []
    for model in study.classifiers_of(findings.name).values():
        own = findings.settings.encoder if model.reads == "vectors" else None
        own = model.encoder if isinstance(model, Tuned) else own
        names += [one.model for one in (own, *model.frozen_encoders()) if one]
    return list(dict.fromkeys(names))


def notes(study: Study, findings: Findings) -> list[str]:
    found, used = list(dict.fromkeys(findings.notes)), set(encoders(study, findings))
    if findings.language != "en" and used & {DEFAULT_ENCODER, STRONGER_ENCODER}:
        found.append(
            "The encoder knows only English, and the texts are not all English. "
            f"Try `encoder: {MULTILINGUAL_ENCODER}`."
        )
    return found


def as_text(study: Study, found: Sequence[Findings]) -> str:
    blocks = []
    for findings in found:
        summary = findings.summary
        head = headline(findings, study.useful_gain)
        in_use = [
            against_last(findings.expectation),
            when_sure(findings.expectation),
            with_typing_errors(summary, study.useful_gain),
        ]
        lines = [
            f"{findings.name}: {head.answer}",
            "  " + f"{head.evidence} {head.action}".strip(),
            f"  Model: {summary.choice.classifier.id}, {treatment(summary.exported)}. "
            f"Expect {expected_score(findings)}.",
            f"  {basis(findings)}",
            *(f"  {line}" for line in further_findings(findings)),
            *(f"  {line}" for line in in_use if line),
            *(
                f"  Next: {step(findings)}"
                for step in (more_labels, more_texts, wrong_labels)
                if step(findings)
            ),
            *(f"  Note: {note}" for note in notes(study, findings)),
        ]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks + [f"{reason}\n" for reason in study.missing])
