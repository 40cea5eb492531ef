"""Each command from file to file, start-up included, against a script that does its job.

`run` has benchmarks/study.py.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd

from augbench.engines.settings import DEFAULT_ENCODER
from augbench.storage import paths
from augbench.storage.downloads.models import find_model
from benchmarks.timing import drawn, paragraphs, row, timed

NLPAUG = """
import pandas as pd
from nlpaug.augmenter.word import RandomWordAug
texts = pd.read_csv("a.csv")["text"].tolist()
pd.Series(RandomWordAug("delete", aug_p=0.1, aug_max=None).augment(texts * 3)).to_csv("out.csv")
"""
LOGISTIC = """
import sys, pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
body, rows = SentenceTransformer(sys.argv[1]), pd.read_csv("a.csv")
vectors = body.encode(rows["text"].tolist())
head = LogisticRegression().fit(vectors[:12], [*range(6)] * 2)
rows.assign(prediction=head.predict(vectors)).to_csv("out.csv")
"""
NEAREST = """
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
train, test = pd.read_csv("a.csv"), pd.read_csv("b.csv")
words = TfidfVectorizer()
index = NearestNeighbors(n_neighbors=1, metric="cosine").fit(words.fit_transform(train["text"]))
test[index.kneighbors(words.transform(test["text"]))[0][:, 0] < 0.2].to_csv("out.csv")
"""
STUDY = "{datasets: {trec: {sample: 300}}, augmenters: [], classifiers: [linear]}"


def seconds(*arguments, repeats=1) -> float:
    run = partial(subprocess.run, [sys.executable, *arguments], capture_output=True)
    done, spent = timed(run, repeats)
    # `leaks` ends with 3 if it finds any.
    assert done.returncode in (0, 3), done.stderr
    return spent


def compare(command, given, baseline, *script, repeats=1) -> None:
    ours = seconds("-m", "augbench", *command, repeats=repeats)
    theirs = seconds("-c", *script, repeats=repeats)
    row(f"`{command[0]}`", given, f"{ours:.2f}", baseline, f"{theirs:.2f}", f"{theirs / ours:.2f}")


def main() -> None:
    encoder, out = find_model(DEFAULT_ENCODER).folder, ("--out", "out.csv")
    row("Command", "Input", "Seconds", "Baseline", "Its seconds", "Ratio")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("study.yaml").write_text(STUDY)
        seconds("-m", "augbench", "run", "study.yaml")
        plugin = paths.WORKFLOW / "examples" / "typos.py"
        for command in (
            ["--help"],
            ["list"],
            ["cache"],
            ["fetch", "study.yaml"],
            ["check", plugin],
        ):
            compare(command, "", "`import pandas`", "import pandas", repeats=3)
        texts = drawn("mr", 10_000)
        for given, both in {"sentences": texts, "paragraphs": paragraphs(texts, 10)}.items():
            pd.DataFrame({"text": both[::2]}).to_csv("a.csv", index=False)
            pd.DataFrame({"text": both[1::2]}).to_csv("b.csv", index=False)
            given = f"{len(both) // 2:,} {given}"
            compare(["augment", "a.csv", "--method", "rd", *out], given, "nlpaug", NLPAUG)
            predict = ["predict", "results/models/trec", "a.csv", *out]
            compare(predict, given, "sentence-transformers", LOGISTIC, encoder)
            compare(["leaks", "a.csv", "b.csv", *out], given, "Nearest tf-idf row", NEAREST)


if __name__ == "__main__":
    main()
