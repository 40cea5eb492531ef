"""The BiLSTM and the TextCNN against plain torch: padded to the longest text, with dense updates.

Both sides get the same rows, batches, sizes, optimiser and threads.
"""

import sys
from functools import partial

import numpy as np
import torch
from torch import nn

from augbench import sequences
from augbench.classifiers.base import Fit, Pool
from augbench.classifiers.bilstm import BiLstm
from augbench.classifiers.embeddings import started
from augbench.classifiers.textcnn import TextCnn
from augbench.classifiers.vocabulary import numbered, vocabulary_of
from augbench.engines.hardware import choose_device
from benchmarks.timing import labelled, row, timed

TEST_ROWS = 1000
#: Classifier, data set, training rows, epochs.
CASES = {
    "bilstm": [("trec", 2000, 12), ("mr", 2000, 5)],
    "textcnn": [("trec", 2000, 6), ("mr", 2000, 10)],
}


class Plain(nn.Module):
    def padded(self, texts, length):
        rows = [text + [0] * (length - len(text)) for text in texts]
        return torch.tensor(rows, device=self.output.weight.device)

    def step(self, inputs, labels):
        self.optimizer.zero_grad()
        nn.functional.cross_entropy(self(inputs), labels).backward()
        self.optimizer.step()


class PlainBiLstm(Plain):
    def __init__(self, words, classes):
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(words, 128), nn.Dropout1d(0.2)
        self.lstm = nn.LSTM(128, 128, 2, bidirectional=True, batch_first=True)
        self.output = nn.Linear(512, classes)
        # In augbench's order, so that the same seed gives the same weights.
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-7, fused=True)

    def forward(self, inputs):
        states = self.lstm(self.dropout(self.embedding(inputs).mT).mT)[0]
        lengths = ((inputs > 0) * torch.arange(1, inputs.shape[1] + 1).to(inputs)).amax(1).clamp(1)
        real = (torch.arange(inputs.shape[1]).to(inputs) < lengths[:, None])[..., None]
        mean = (states * real).sum(1) / lengths[:, None]
        return self.output(torch.cat([mean, states.masked_fill(~real, -1).amax(1)], 1))


class PlainTextCnn(Plain):
    def __init__(self, table, classes, variant="rand", filters=100, dropout=0.5):
        super().__init__()
        frozen = {"static": [True], "multichannel": [True, False]}.get(variant, [False])
        self.channels = nn.ModuleList(
            nn.Embedding.from_pretrained(torch.tensor(table), own, padding_idx=0) for own in frozen
        )
        self.convolutions = nn.ModuleList(nn.Conv1d(table.shape[1], filters, w) for w in (3, 4, 5))
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(3 * filters, classes)
        self.optimizer = torch.optim.Adadelta(self.parameters(), rho=0.95)

    def forward(self, inputs):
        vectors = [channel(nn.functional.pad(inputs, (4, 4))).mT for channel in self.channels]
        responses = (
            sum((nn.functional.conv1d(own, c.weight) for own in vectors[1:]), c(vectors[0]))
            for c in self.convolutions
        )
        return self.output(self.dropout(torch.cat([r.max(2)[0] for r in responses], 1).relu()))

    def step(self, inputs, labels):
        super().step(inputs, labels)
        self.output.weight.data.renorm_(2, 0, 3)


def order(model, train):
    lesson = sequences.Lesson(np.zeros(train, bool), np.zeros(train, int))
    budget, rng = sequences.Budget(model.batch, model.epochs), np.random.default_rng(0)
    return sequences.batches("vanilla", lesson, budget, sequences.Curriculum(), rng)


def ours(model, texts, labels, train):
    rows, targets = np.arange(len(texts)), np.eye(labels.max() + 1, dtype=np.float32)[labels]
    pool = Pool(texts, targets, rows[:, None], rows * 0, rows < 0)
    fit = Fit(rows[:train], rows[:0], rows[train:], 0, partial(order, model, train))
    [result] = model.fit(pool, [fit], "auto")
    return result.probabilities.argmax(axis=1)


def plain(model, texts, labels, train):
    torch.manual_seed(0)
    words, classes = model.tokenised(texts), labels.max() + 1
    vocabulary = vocabulary_of(words[:train])
    with torch.device(choose_device("auto")):
        if model.name == "bilstm":
            network = PlainBiLstm(len(vocabulary) + 1, classes)
        else:
            network = PlainTextCnn(started(vocabulary, {}, model.width, 0), classes)
        truth = torch.tensor(labels)
    inputs = network.padded(numbered(words, vocabulary), max(map(len, words)))
    for batch in order(model, train):
        rows = batch[batch != sequences.PADDING].tolist()
        network.step(inputs[rows], truth[rows])
    with torch.inference_mode():
        found = [network.eval()(part).argmax(1) for part in inputs[train:].split(model.batch)]
    return torch.cat(found).cpu().numpy()


def main() -> None:
    row(
        "Classifier",
        "Rows",
        "Words, mean and most",
        "augbench, s",
        "Plain, s",
        "Ratio",
        "Accuracy",
        "Plain's",
    )
    for name in sys.argv[1:] or CASES:
        for dataset, train, epochs in CASES[name]:
            model = {"bilstm": BiLstm, "textcnn": TextCnn}[name](epochs=epochs)
            texts, labels = labelled(dataset, train + TEST_ROWS)
            lengths, seconds, accuracies = list(map(len, model.tokenised(texts))), [], []
            for side in (ours, plain):
                side(model.model_copy(update={"epochs": 1}), texts[:9], labels[:9], 8)
                predicted, took = timed(partial(side, model, texts, labels, train))
                seconds.append(took)
                accuracies.append(f"{100 * (predicted == labels[train:]).mean():.1f}")
            shown = (f"{value:.1f}" for value in (*seconds, seconds[1] / seconds[0]))
            sizes = f"{np.mean(lengths):.0f} and {max(lengths)}"
            row(name, f"{train:,} of {dataset}, {epochs} epochs", sizes, *shown, *accuracies)


if __name__ == "__main__":
    main()
