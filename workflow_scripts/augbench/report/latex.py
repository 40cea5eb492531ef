"""The tables for a paper. They need LaTeX's booktabs and, beyond a page, longtable."""

from collections.abc import Sequence

import pandas as pd

from augbench.experiment.overall import arm_names

ROWS_A_PAGE = 40
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$"}
    # After a row's end, LaTeX would take these for options.
    | {"[": "{[}", "*": "{*}"}
)


def escaped(text: object) -> str:
    return " ".join(str(text).split()).translate(_ESCAPES)


def leaderboard_table(board: pd.DataFrame) -> str:
    columns = {
        "Data set": list(map(escaped, board["dataset"])),
        **_arms(board),
        "Score": [f"{100 * score:.1f}" for score in board["score"]],
        **_gains(board),
        "Verdict": board["verdict"].tolist(),
    }
    return _table(columns, ("Data set", "Method", "Verdict"))


def overall_table(table: pd.DataFrame) -> str:
    tallies = [f"{own.wins}--{own.losses}" for own in table.itertuples()]
    ranks = [f"{rank:.1f}" for rank in table["rank"]]
    columns = {**_arms(table), **_gains(table), "Mean rank": ranks, "Wins--losses": tallies}
    return _table(columns, ("Method",))


def _arms(table: pd.DataFrame) -> dict[str, list[str]]:
    sizes = ["" if pd.isna(size) else f"{size:,}" for size in table["train"].tolist()]
    return ({"Labels": sizes} if any(sizes) else {}) | {"Method": [*map(escaped, arm_names(table))]}


def _gains(table: pd.DataFrame) -> dict[str, list[str]]:
    def signed(value: float) -> str:
        return f"{round(100 * value, 1) + 0:+.1f}"

    rows = list(table.itertuples())
    return {
        "Gain": [
            f"${signed(own.gain)}$" * bool(own.gain or pd.notna(own.gain_low)) for own in rows
        ],
        r"95\% interval": [
            "" if pd.isna(own.gain_low) else f"$[{signed(own.gain_low)}, {signed(own.gain_high)}]$"
            for own in rows
        ],
    }


def _table(columns: dict[str, list[str]], left: Sequence[str]) -> str:
    rows = [" & ".join(row) + r" \\" for row in (columns, *zip(*columns.values(), strict=True))]
    kind = "longtable" if len(rows) > ROWS_A_PAGE else "tabular"
    sides = "".join("l" if name in left else "r" for name in columns)
    top = [rf"\begin{{{kind}}}{{{sides}}}", r"\toprule", rows[0], r"\midrule"]
    top += [r"\endhead"] * (kind == "longtable")
    return "\n".join([*top, *rows[1:], r"\bottomrule", rf"\end{{{kind}}}", ""])
