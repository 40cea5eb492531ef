"""Pretrained German word vectors, from a multilingual sentence encoder.

Each word is encoded on its own, and the vectors are cut to their 300 principal components. This
stands in for word2vec on Wikipedia, and reads no label.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from sklearn.decomposition import PCA

from augbench.engines.encoder import Encoder
from augbench.engines.settings import EncoderSettings, View
from augbench.engines.views import translated
from augbench.storage import atomic
from augbench.text.segmenting import tokens
from benchmarks.timing import rows_of

ENCODER, WIDTH = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 300


def write_vectors(datasets: Iterable[str], view: View, file: Path) -> None:
    """For every word of the data sets' translations, in word2vec's text format."""
    texts = [text for name in datasets for text in rows_of(name)["text"]]
    texts += [text for name in datasets for text in rows_of(name, "test")["text"]]
    counts = Counter(word for text in translated(texts, view, "auto")[0] for word in tokens(text))
    words = [word for word, _ in counts.most_common()]
    table = Encoder(EncoderSettings(model=ENCODER)).stored(words)
    table = PCA(WIDTH, random_state=0).fit_transform(table)
    lines = (
        " ".join([word, *map("{:.4f}".format, row)]) for word, row in zip(words, table, strict=True)
    )
    atomic.write_text(file, "\n".join([f"{len(words)} {WIDTH}", *lines, ""]))
