"""Chooses an arm by its Brier score, and by what is known to gain on most data sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from augbench.experiment.analysis.intervals import Design, Scores
from augbench.experiment.outcomes import ArmPredictions
from augbench.study.arms import Arm

# By how many standard errors an arm must lead one that has standing, and any other.
CLEAR_LEAD, LEAD = 2, 1
RESAMPLES = 200


class Contest:
    """The arms that can be exported, on the splits that all of them ran on.

    The favourite has the highest standing, or else is the best plain classifier. It is taken
    unless another clearly leads it, as a few hundred rows are noisier than most differences.
    """

    def __init__(self, outcomes: Mapping[Arm, ArmPredictions], design: Design) -> None:
        self.arms = [arm for arm in outcomes if arm.can_be_exported]
        self.design = design.first(min(len(outcomes[arm].brier) for arm in self.arms))
        splits = len(self.design.parts)
        self.losses = [self.design.means(outcomes[arm].brier[:splits]) for arm in self.arms]
        self.means = np.array([own.per_split.mean() for own in self.losses], float)
        ranks = [
            (
                arm.classifier.standing,
                min(own.standing for own in outcomes[arm].taken or [arm]),
                arm.is_baseline,
            )
            for arm in self.arms
        ]
        top = max(ranks)
        self.favoured = np.flatnonzero([rank == top for rank in ranks])
        self.lead = CLEAR_LEAD if any(top[:2]) else LEAD
        self._errors = cache(self._errors_against)

    def winner(self, means: np.ndarray | None = None) -> Arm:
        means = (self.means if means is None else means).round(9)
        favourite = int(self.favoured[means[self.favoured].argmin()])
        leads = means[favourite] - means > self.lead * self._errors(favourite)
        return self.arms[np.where(leads, means, np.inf).argmin() if leads.any() else favourite]

    def resampled(self) -> Iterator[tuple[Arm, np.ndarray]]:
        """The winner on each bootstrap sample of the units, and weights for the units left out.

        A score on those is free of the winner's luck (Tsamardinos et al. 2018).
        """
        influence, rng = np.stack([own.influence for own in self.losses]), np.random.default_rng(0)
        for _ in range(RESAMPLES if self.arms[1:] else 0):
            drawn = rng.poisson(size=influence.shape[1]).astype(np.float32)
            # Scores are taken as linear in the units' weights, which have a mean of 1.
            yield self.winner(self.means + influence @ (drawn - 1)), np.e * (drawn == 0)

    def _errors_against(self, favourite: int) -> np.ndarray:
        return np.array(
            [np.linalg.norm((own - self.losses[favourite]).errors) for own in self.losses]
        )


def best_augmented(
    outcomes: Mapping[Arm, ArmPredictions], design: Design, unseen: int | None = None
) -> Arm:
    """One with standing, unless clearly beaten. Else the best, however slight its lead.

    The test rows of the split `unseen` have no say.
    """
    favourite = max(outcomes, key=lambda arm: (arm.standing, arm.classifier.standing))
    barred = design.parts[unseen] if unseen is not None else []
    allowed = [~np.isin(rows, barred) for rows in design.parts]
    parts = _kept(design.parts, allowed)
    if not parts:
        # All splits have the same test rows.
        checked = {arm: own.validation_losses[unseen or 0] for arm, own in outcomes.items()}
        checked = {arm: loss for arm, loss in checked.items() if not np.isnan(loss)}
        return (
            favourite
            if favourite.standing
            else min(checked, key=checked.__getitem__, default=favourite)
        )
    design = replace(design, parts=parts)
    losses = {arm: design.means(_kept(own.brier, allowed)) for arm, own in outcomes.items()}

    def leads(own: Scores) -> bool:
        lead = design.estimate(losses[favourite] - own)
        return lead.mean > CLEAR_LEAD * lead.error * bool(favourite.standing)

    ahead = [arm for arm, own in losses.items() if leads(own)]
    return min(ahead, key=lambda arm: losses[arm].per_split.mean(), default=favourite)


def _kept(parts: Sequence[np.ndarray], masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [part[mask] for part, mask in zip(parts, masks, strict=True) if mask.any()]
