"""The default model as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from augbench.classifiers.blend import Blend
from augbench.common.errors import UserError, counted
from augbench.common.settings import checked
from augbench.corpus.pool import Encoded
from augbench.corpus.splits import Split
from augbench.engines.encoder import WINDOW, Encoder
from augbench.engines.hardware import Device
from augbench.engines.ready import until_fork
from augbench.engines.settings import EncoderSettings
from augbench.experiment.fits import Trainer
from augbench.experiment.pools import Lookup, PoolBuilder, PreparedRows
from augbench.export.runtime import text_list
from augbench.study.arms import Arm
from augbench.study.recipe import Recipe
from augbench.text.language import detect_language
from augbench.transforms import AddRows
from augbench.transforms.augmenters.names import Names


class TextClassifier(ClassifierMixin, BaseEstimator):
    """The model of a quick study, `blend` with `names`, fitted without running one.

    `c` is the inverse strength of regularisation. `encoders` are hub names or folders, by default
    those for the texts' language. `names` adds a row for each class's name, and `descriptions`
    says what a class means. With `metric="macro_f1"`, `predict` favours rare classes. For several
    labels a text, give `y` as a matrix of 0 and 1.

    The training texts' vectors are kept in augbench's cache, so a search encodes each only once.
    """

    def __init__(
        self,
        c: float = 10,
        encoders: Sequence[str] | None = None,
        names: bool = True,
        descriptions: Mapping[Any, str] | None = None,
        metric: Literal["accuracy", "macro_f1"] = "accuracy",
        device: Device = "auto",
    ) -> None:
        self.c, self.encoders, self.names = c, encoders, names
        self.descriptions, self.metric, self.device = descriptions, metric, device

    def fit(self, X: Iterable[str], y: Any) -> Self:
        """`X` is a list or one column of texts."""
        texts, labels = _texts(X), self._numbered(y)
        if len(texts) != len(labels):
            raise UserError(f"There are {counted(len(texts), 'text')} but {len(labels):,} in y.")
        if self.metric not in ("accuracy", "macro_f1"):
            raise UserError(f"`metric` is accuracy or macro_f1, not {self.metric!r}.")
        blend = checked(Blend, "", c=self.c, encoders=self.encoders)
        self.blend_ = blend.with_encoder(EncoderSettings(), detect_language(texts))
        classes = list(map(str, self.classes_))
        described = {str(name): own for name, own in (self.descriptions or {}).items()}
        names = Names(descriptions=described)
        added = [AddRows(method=names)] if self.names and not names.obstacle(classes, []) else []
        rows = PreparedRows(texts, labels, classes, np.ones(len(texts), bool), lambda _: None)
        recipe = Recipe(encoders=self.blend_.frozen_encoders())
        pools = PoolBuilder(rows, recipe, lookup=Lookup(partial(Encoder, device=self.device)))
        [model] = Trainer(pools, device=self.device, metric=self.metric).train(
            [Arm(self.blend_, tuple(added))], [Split.training_on(np.arange(len(texts)))]
        )
        self.weights_, self.decision_ = model.weights, model.decided
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Texts x classes. Unlike a study's model, it is not calibrated."""
        check_is_fitted(self)
        texts, blend = _texts(X), self.blend_
        # Held apart from the estimator, which stays small and can be pickled.
        loaded = until_fork(self, lambda: cache(Encoder))
        encoders = [loaded(own, self.device) for own in blend.frozen_encoders()]
        found = [np.empty((0, len(self.classes_)), np.float32)]
        for part in (texts[start : start + WINDOW] for start in range(0, len(texts), WINDOW)):
            features = Encoded(np.array(part, object), tuple(own.encode(part) for own in encoders))
            found.append(blend.probabilities(self.weights_, features))
        return np.concatenate(found)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """A label per text, or a matrix of 0 and 1 if `y` was one."""
        probabilities = self.predict_proba(X)
        labels = self.decision_(probabilities)
        return self.classes_[labels] if labels.ndim == 1 else labels.astype(int)

    def _numbered(self, y: Any) -> np.ndarray:
        if np.ndim(y) < 2 and pd.isna(np.asarray(y, object)).any():
            raise UserError("Some texts have no label. Remove them.")
        if (kind := type_of_target(y)) == "multilabel-indicator":
            marks = np.asarray(y.toarray() if hasattr(y, "toarray") else y, bool)
            self.classes_ = np.arange(marks.shape[1])
            return marks
        self.classes_, labels = np.unique(column_or_1d(y), return_inverse=True)
        if kind not in ("binary", "multiclass") or len(self.classes_) < 2:
            raise UserError(
                f"y needs two or more classes, but it is {kind} with {len(self.classes_)}."
            )
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array, tags.classifier_tags.multi_label = False, True
        return tags


def _texts(given: Any) -> list[str]:
    """A ColumnTransformer hands on a table of one column."""
    is_column = getattr(given, "shape", ())[1:] == (1,)
    return text_list(np.asarray(given, object)[:, 0] if is_column else given)
