"""The figures for a paper, drawn by Matplotlib."""

import io
import math
import warnings
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from augbench.experiment.overall import arm_names

MOST_ARMS, MOST_LINES = 20, 6
WIDTH, PANELS_A_ROW = 6.5, 3
COLOURS = {"helps": "#17753f", "hurts": "#b3322a"}
# Publishers refuse type 3 fonts. Users' names are never formulas.
STYLE: Any = {
    **{"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "svg.hashsalt": "augbench"},
    **{"axes.spines.top": False, "axes.spines.right": False, "figure.constrained_layout.use": True},
}


@rc_context(STYLE)
def gains_figure(tables: dict[str, pd.DataFrame]) -> Figure:
    """A panel for each table, with its arms' gains and intervals at the largest size."""
    shown = {title: _leading(_largest(own), MOST_ARMS) for title, own in tables.items()}
    heights = [len(own) + 2 for own in shown.values()]
    figure = Figure((WIDTH, 0.2 * sum(heights) + 0.5))
    panels = figure.subplots(len(shown), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for panel, (title, own) in zip(panels, shown.items(), strict=True):
        colours = [COLOURS.get(call, "#2f62a8") for call in own.get("verdict", [""] * len(own))]
        places = range(len(own))
        panel.hlines(places, 100 * own["gain_low"], 100 * own["gain_high"], colours)
        panel.scatter(100 * own["gain"], places, 14, colours, zorder=3)
        panel.axvline(0, color="grey", linewidth=0.8)
        panel.set_yticks(places, arm_names(own))
        panel.set(title=title, ylim=(max(len(own), 1) - 0.5, -0.5))
    panels[-1].set_xlabel("Gain over no augmentation, in points, with its 95% interval")
    return figure


@rc_context(STYLE)
def sweep_figure(tables: dict[str, pd.DataFrame]) -> Figure:
    """A panel for each table, with a line for each of the arms that gain most overall."""
    every = pd.concat(tables.values()).assign(arm=lambda own: arm_names(own))
    means = _leading(every, len(every)).groupby("arm")["gain"].mean()
    arms = means.nlargest(MOST_LINES).index
    columns = 2 if len(tables) == 4 else min(PANELS_A_ROW, len(tables))
    rows = math.ceil(len(tables) / columns)
    figure = Figure((min(WIDTH, 3.6 * columns), 2.1 * rows + 0.2 * len(arms)))
    lines = {}
    for number, (title, table) in enumerate(tables.items(), 1):
        panel, names = figure.add_subplot(rows, columns, number), pd.Series(arm_names(table))
        for place, arm in enumerate(arms):
            own = table[(names == arm).to_numpy()].sort_values("train")
            # Side by side, so that the intervals do not hide each other.
            sizes = own["train"].astype(float) * 1.04 ** (place - (len(arms) - 1) / 2)
            style: Any = {"color": f"C{place}", "marker": "osD^vP"[place], "markersize": 3.5}
            [lines[arm]] = panel.plot(sizes, 100 * own["gain"], linewidth=1, **style)
            ends = (100 * own["gain_low"], 100 * own["gain_high"])
            panel.vlines(sizes, *ends, f"C{place}", linewidth=0.8, alpha=0.6)
        panel.axhline(0, color="grey", linewidth=0.8)
        panel.set(xscale="log", title=title, xlabel="Labels", ylabel="Gain, in points")
        panel.set_xticks(ticks := sorted(set(table["train"])), [f"{size:,}" for size in ticks])
        panel.minorticks_off()
    if lines:
        figure.legend(
            lines.values(), lines, loc="outside lower center", ncols=columns, frameon=False
        )
    return figure


@rc_context(STYLE)
def as_bytes(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # A name in a script that the font lacks shows as boxes.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(
            file, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None}
        )
    return file.getvalue()


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["train"].fillna(0) == table["train"].fillna(0).max()]


def _leading(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Baselines have no gain to show."""
    return table[table["gain_low"].notna() | (table["gain"] != 0)].nlargest(count, "gain")
