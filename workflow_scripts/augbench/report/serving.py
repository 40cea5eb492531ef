"""What to know before the exported model is put to work."""

from augbench.experiment.analysis.acceptance import Level
from augbench.experiment.expectation import Expectation
from augbench.export.runtime import level_for
from augbench.report.numbers import percent, points

ACCURACIES = (0.8, 0.9, 0.95, 0.99)


def trade_off(expectation: Expectation) -> dict[float, Level | None]:
    return {asked: level_for(expectation.levels, asked) for asked in ACCURACIES}


def when_sure(expectation: Expectation) -> str:
    found = {asked: own for asked, own in trade_off(expectation).items() if own}
    if not found:
        return f"The data cannot support an accuracy of {ACCURACIES[0]:.0%} for any share of rows."
    asked = max(own for own in found if own <= 0.95)
    return (
        f"At an accuracy of {asked:.0%} it can take {found[asked].share:.0%} of rows, and leave "
        f"the rest to you: predict with `--min-accuracy {asked}`."
    )


def against_last(expectation: Expectation) -> str:
    """Empty unless rows were added since an earlier model."""
    if not (own := expectation.comparison):
        return ""
    call = "better" if own.low > 0 else "worse" if own.high < 0 else "not clearly different"
    return (
        f"Against the last model, this one is {call}. Of the {own.rows:,} rows that were added "
        f"since, the last gets {percent(own.last)} right and this one {percent(own.new)} (95% "
        f"interval of its lead: {points(own.low)} to {points(own.high)}). For that test it was "
        f"trained on only {expectation.shuffled.trained_rows:,} rows, so it may be better."
    )
