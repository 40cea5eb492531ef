"""What typing errors cost the exported model, and whether any arm buys it back."""

from augbench.experiment.analysis.verdicts import HELPS
from augbench.experiment.summary import ArmScore, Summary
from augbench.report.numbers import metric_name, percent, points


def robust_for_free(summary: Summary, useful_gain: float) -> ArmScore | None:
    """The best arm that helps on such texts, and on clean ones surely loses no useful gain."""
    found = [
        own
        for own in summary.results
        if own.arm.is_candidate and own.noisy_gain and own.noisy_gain.verdict == HELPS
        # The one-sided lower bound mirrors the upper one.
        if 2 * own.gain - (own.gain_bound or 0) > -useful_gain
    ]
    return max(found, key=lambda own: own.noisy_score or 0, default=None)


def with_typing_errors(summary: Summary, useful_gain: float) -> str:
    """Empty if the study did not test on them, or its model has learnt nothing."""
    exported = summary.result(summary.choice)
    if exported.noisy_score is None or not summary.quote.beats_majority:
        return ""
    words = (
        f"With a typing error in every fifth word, the model's {metric_name(summary)} is "
        f"{percent(exported.noisy_score)}, against {percent(exported.score)} without."
    )
    if best := robust_for_free(summary, useful_gain):
        assert best.noisy_gain is not None and best.noisy_score is not None
        classifier, augmenter, *_ = best.arm.columns
        words += (
            f" On such texts, {augmenter} gains {points(best.noisy_gain.gain)} points for "
            f"{classifier}, at no real cost on clean ones ({points(best.gain)})."
        )
        if best.noisy_score > exported.noisy_score:
            choice = f"export: {{classifier: {classifier}, augmenter: {augmenter}}}"
            words += f" If your texts have such errors, add `{choice}` to the study."
    elif exported.score - exported.noisy_score >= useful_gain:
        tried = any(
            own.arm.augmenter and own.arm.augmenter.name == "typos" for own in summary.results
        )
        words += " To see if training on such errors helps, add `typos` to the augmenters." * (
            not tried
        )
    return words
