"""What a study of several data sets or sizes shows as a whole, for the page and for a paper."""

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from augbench.experiment.overall import arm_names, head_to_head, overall
from augbench.report import latex, plots

#: The page shows so many arms, and so many of those against each other.
SHOWN, PAIRED = 12, 6
POOLED = "All data sets"


@dataclass
class Bench:
    #: The leaderboard.
    board: pd.DataFrame

    @property
    def is_pooled(self) -> bool:
        return bool(self.board["dataset"].nunique() > 1)

    @cached_property
    def overall(self) -> pd.DataFrame:
        return overall(self._comparable)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return head_to_head(self._comparable)

    @cached_property
    def swept(self) -> dict[str, pd.DataFrame]:
        found = {name: own for name, own in self._datasets.items() if own["train"].nunique() > 1}
        return ({POOLED: self.overall.dropna(subset="train")} if len(found) > 1 else {}) | found

    def for_paper(self) -> dict[str, bytes]:
        """Each file's name and content."""
        tables = {"leaderboard": latex.leaderboard_table(self.board)}
        figures = {"gains": plots.gains_figure(self._datasets)}
        if self.is_pooled:
            tables["overall"] = latex.overall_table(self.overall)
            figures["overall"] = plots.gains_figure({POOLED: self.overall})
        if self.swept:
            figures["sweep"] = plots.sweep_figure(self.swept)
        files = {f"tables/{name}.tex": text.encode() for name, text in tables.items()}
        return files | {
            f"figures/{n}.pdf": plots.as_bytes(own, "pdf") for n, own in figures.items()
        }

    def sweep_pictures(self) -> list[str]:
        """One for each panel, so that they reflow. As images, they can run no script."""
        drawn = (
            plots.as_bytes(plots.sweep_figure(dict([own])), "svg") for own in self.swept.items()
        )
        return [f"data:image/svg+xml;base64,{b64encode(own).decode()}" for own in drawn]

    def rankings(self) -> list[dict]:
        """For each size, the first arms and each one's lead over the others."""
        found = []
        for size, own in self.overall.groupby("train", dropna=False):
            own = own[:SHOWN].assign(name=arm_names(own[:SHOWN]))
            names, pairs = own["name"].tolist()[:PAIRED], self.pairs
            pairs = pairs[pairs["train"].isna() if pd.isna(size) else pairs["train"] == size]
            leads = {}
            for one in pairs[pairs["arm"].isin(names) & pairs["other"].isin(names)].itertuples():
                leads[one.arm, one.other] = (one.lead, one.wins, one.losses, one.lead_low > 0)
                leads[one.other, one.arm] = (-one.lead, one.losses, one.wins, one.lead_low > 0)
            rows = own.astype(object).where(own.notna(), None).to_dict("records")
            found.append({"size": rows[0]["train"], "rows": rows, "names": names, "leads": leads})
        return found

    @cached_property
    def _datasets(self) -> dict[str, pd.DataFrame]:
        return dict(list(self.board.groupby("dataset", sort=False)))

    @cached_property
    def _comparable(self) -> pd.DataFrame:
        """Without a sweep, a data set with a size of its own counts with the rest."""
        if any(own["train"].nunique() > 1 for own in self._datasets.values()):
            return self.board
        sizes = self.board["train"]
        return self.board.assign(train=sizes.where([sizes.nunique(dropna=False) == 1] * len(sizes)))
