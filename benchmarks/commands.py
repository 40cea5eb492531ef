"""Commands from file to file, start-up included, against a script that does their job."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import pandas as pd

from benchmarks.timing import Stage, drawn, in_turns, paragraphs

NLPAUG = """
import pandas as pd
from nlpaug.augmenter.word import RandomWordAug
texts = pd.read_csv("a.csv")["text"].tolist()
pd.Series(RandomWordAug("delete", aug_p=0.1, aug_max=None).augment(texts * 3)).to_csv("out.csv")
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


def python(*arguments) -> None:
    done = subprocess.run([sys.executable, *arguments], capture_output=True)
    # `leaks` ends with 3 if it finds any.
    assert done.returncode in (0, 3), done.stderr


def stages():
    texts = drawn("mr", 10_000)
    commands = {
        ("augment", "a.csv", "--method", "rd"): ("nlpaug", NLPAUG),
        ("leaks", "a.csv", "b.csv"): ("Nearest tf-idf row", NEAREST),
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for given, both in {"sentences": texts, "paragraphs": paragraphs(texts, 10)}.items():
            pd.DataFrame({"text": both[::2]}).to_csv("a.csv", index=False)
            pd.DataFrame({"text": both[1::2]}).to_csv("b.csv", index=False)
            for command, (peer, script) in commands.items():
                own = partial(python, "-m", "augbench", *command, "--out", "out.csv", "--force")
                (_, ours), (_, theirs) = in_turns(own, partial(python, "-c", script), rounds=2)
                size = f"{len(both) // 2:,} {given}"
                yield Stage(f"`augbench {command[0]}`", size, ours, {peer: theirs})
