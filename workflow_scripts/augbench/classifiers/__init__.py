"""Every classifier, by name. Importing this loads neither torch nor scikit-learn."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from augbench.classifiers.base import Classifier
from augbench.classifiers.bilstm import BiLstm
from augbench.classifiers.blend import Blend
from augbench.classifiers.consensus import Consensus
from augbench.classifiers.linear import Linear
from augbench.classifiers.mlp import Mlp
from augbench.classifiers.textcnn import TextCnn
from augbench.classifiers.tfidf import Tfidf
from augbench.classifiers.tuned import Tuned
from augbench.classifiers.tuned_blend import TunedBlend
from augbench.common.settings import by_name, chosen_from

CLASSIFIERS: dict[str, type[Classifier]] = by_name(
    Blend, Tuned, TunedBlend, Tfidf, Linear, Mlp, BiLstm, TextCnn, Consensus
)
AnyClassifier = Annotated[
    SerializeAsAny[Classifier], BeforeValidator(chosen_from(CLASSIFIERS, "classifier"))
]
