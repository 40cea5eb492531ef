"""Every paper, by the name that a study gives as its `paper`."""

from augbench.papers.base import Paper
from augbench.papers.haralabopoulos2021.tables import Haralabopoulos2021
from augbench.papers.kesgin2024.tables import Kesgin2024
from augbench.papers.wang2020.tables import Wang2020

PAPERS: dict[str, type[Paper]] = {
    paper.__name__.lower(): paper for paper in (Haralabopoulos2021, Kesgin2024, Wang2020)
}
