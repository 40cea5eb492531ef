"""Pools the arms' results over a study's data sets, each in its own metric."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from augbench.study.arms import Columns

ARM = list(Columns._fields)
OVERALL = [*ARM, "train", "gain", "gain_low", "gain_high", "rank", "wins", "losses", "datasets"]
HEAD_TO_HEAD = ["train", "arm", "other", "lead", "lead_low", "lead_high", "wins", "losses"]


def overall(board: pd.DataFrame) -> pd.DataFrame:
    """From the leaderboard: a row per arm and size, the best mean rank first."""
    board = board.assign(
        rank=board.groupby(["dataset", "train"], dropna=False)["score"].rank(ascending=False),
        variance=((board["gain_high"] - board["gain_low"]) / (2 * ndtri(0.975))) ** 2,
        wins=board["gain"] > 0,
        losses=board["gain"] < 0,
    )
    how: Mapping[str, tuple[str, str]] = {
        **{name: (name, "mean") for name in ("gain", "rank", "variance")},
        **{name: (name, "sum") for name in ("wins", "losses")},
        **{"datasets": ("gain", "size"), "spread": ("gain", "var")},
    }
    table = board.groupby([*ARM, "train"], dropna=False, sort=False).agg(**how).reset_index()
    # A few data sets can agree by chance, more closely than their own errors allow.
    margin = _margin(np.maximum(table["spread"], table["variance"]), table["datasets"])
    table = table.assign(gain_low=table["gain"] - margin, gain_high=table["gain"] + margin)
    return table.sort_values(["train", "rank"], kind="stable")[OVERALL]


def head_to_head(board: pd.DataFrame) -> pd.DataFrame:
    """Each two arms of a size, on the data sets that both ran on. `arm` is the one that leads."""
    tables = []
    for size, own in board.assign(arm=arm_names(board)).groupby("train", dropna=False):
        scores = own.pivot(index="arm", columns="dataset", values="score")
        first, second = np.triu_indices(len(scores), 1)
        leads = pd.DataFrame(scores.to_numpy()[first] - scores.to_numpy()[second])
        behind = (leads.mean(axis=1) < 0).to_numpy()
        leads = leads.mul(np.where(behind, -1, 1), axis=0)
        lead, margin = leads.mean(axis=1), _margin(leads.var(axis=1), leads.count(axis=1))
        pair = (np.where(behind, second, first), np.where(behind, first, second))
        columns = (size, *(scores.index[one] for one in pair), lead, lead - margin, lead + margin)
        counts = ((leads > 0).sum(axis=1), (leads < 0).sum(axis=1))
        tables.append(pd.DataFrame(dict(zip(HEAD_TO_HEAD, (*columns, *counts), strict=True))))
    return pd.concat(tables).dropna(subset="lead").round(6)


def arm_names(table: pd.DataFrame) -> list[str]:
    return [Columns(*row).name for row in table[ARM].itertuples(index=False)]


def _margin(variance: pd.Series, count: pd.Series) -> pd.Series:
    """Of a 95% interval that takes the data sets for a sample. NaN with only one."""
    return stdtrit(count - 1, 0.975) * np.sqrt(variance / count)
