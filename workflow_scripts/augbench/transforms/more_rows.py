import numpy as np

from augbench.transforms.base import Cause, Fold, Role, Transform


class TwiceReal(Transform):
    """Adds as many real rows again, to show what labelling them would bring."""

    name: str = "twice_real"

    @property
    def role(self) -> Role:
        return Role.REFERENCE

    @property
    def cause(self) -> Cause:
        return Cause.REAL_ROWS

    def words(self) -> str:
        return "twice the real rows"

    def select(self, rows: np.ndarray, fold: Fold) -> np.ndarray:
        return np.concatenate([rows, fold.reserve])
