from itertools import islice

import numpy as np
import pytest

from augbench.classifiers.sequences import (
    PADDING,
    SEQUENCES,
    Budget,
    Curriculum,
    Lesson,
    batches,
)
from augbench.transforms.loss_filter import survivors

RNG = np.random.default_rng(0)
LESSON = Lesson(np.arange(2000) >= 1000, np.arange(2000) % 4, RNG.random(2000))


def shown(name, lesson=LESSON, epochs=30, **curriculum):
    order = batches(name, lesson, Budget(32, epochs), Curriculum(**curriculum), RNG).ravel()
    return order[order != PADDING]


@pytest.mark.parametrize(
    ("name", "presented"),
    {
        "vanilla": 60,
        "adf": 30,
        "adm": 30,
        "ada": 30,
        "cl": 45,
        "anticl": 45,
        "randcl": 45,
        "ccl": 60,
        "mccl": 60,
    }.items(),
)
def test_rows_presented_in_thirty_epochs(name, presented):
    assert len(shown(name)) == 1000 * presented


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_budget_of_updates_is_the_same_for_every_sequence(name):
    order = batches(name, LESSON, Budget(32, 30, updates=101), Curriculum(), RNG)
    assert order.shape == (101, 32) and order.min() >= 0


@pytest.mark.parametrize(
    ("name", "phases"), {"adf": "AAARRRR", "adm": "RRAARRR", "ada": "RRRAAAA"}.items()
)
def test_phases_give_leftover_epochs_to_the_last(name, phases):
    for epoch, phase in zip(shown(name, epochs=7).reshape(7, 1000), phases, strict=True):
        assert sorted(epoch) == list(range(1000, 2000) if phase == "A" else range(1000))


@pytest.mark.parametrize(("name", "sign"), [("cl", 1), ("anticl", -1)])
def test_a_curriculum_starts_with_half_of_each_class(name, sign):
    first = np.isin(np.arange(2000), shown(name)[:15_000])
    for label in range(4):
        own, losses = LESSON.classes == label, sign * LESSON.losses
        assert (own & first).sum() == 250 and losses[own & first].max() < losses[own & ~first].min()


def test_the_cyclical_schedule():
    assert list(islice(Curriculum().shares(), 7)) == [0.25, 0.5, 1, 0.5, 0.25, 0.5, 1]
    assert list(islice(Curriculum(initial=0.3).shares(), 6)) == [0.3, 0.6, 1, 0.5, 0.3, 0.6]
    rounds = np.split(shown("ccl", epochs=3), np.cumsum([500, 1000, 2000, 1000, 500]))
    assert [len(set(rows)) for rows in rounds] == [500, 1000, 2000, 1000, 500, 1000]
    assert len(shown("ccl", count="rounds")) == 16.5 * 2000


def test_rows_are_drawn_in_proportion_to_inverse_loss():
    lesson = Lesson(np.zeros(3, bool), np.zeros(3, int), np.array([0.1, 0.4, 2.0]))
    drawn = shown("ccl", lesson, epochs=5000, initial=0.4, final=0.4)
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), [0.769, 0.192, 0.038], atol=0.015)


def test_the_filter_keeps_real_rows_and_the_lowest_losses_with_ties_by_order():
    artificial, losses = np.arange(7) >= 2, np.array([9, 9, 0.5, 0.1, 0.5, 3, 0.5])
    assert survivors(artificial, losses, 0.5).tolist() == [0, 1, 2, 3]
    assert survivors(artificial, losses, 0.75).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("count", "passes"), [("rounds", 16.5), ("passes", 30)])
def test_short_takes_the_updates_of_ccl_and_favours_no_row(count, passes):
    ends = {"ccl": [], "short": []}
    for name, own in ends.items():
        order = batches(name, LESSON, Budget(32, 30), Curriculum(count=count), RNG, ends=own)
        assert own[-1] == len(order)
    assert ends["short"] == ends["ccl"] and ends["ccl"][:3] == [16, 48, 111]
    times = np.bincount(shown("short", count=count))
    assert times.mean() == passes and np.ptp(times) <= 1
