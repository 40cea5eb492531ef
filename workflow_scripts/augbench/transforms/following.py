from augbench.transforms.base import Transform


class BestOfOthers(Transform):
    """Stands for the transforms and schedule that cheaper classifiers found best in each split."""

    name: str = "best_arm"

    def words(self) -> str:
        return "the augmenter that led with the quicker classifiers"
