"""The classifiers that are networks against plain torch, with dense updates.

Both sides get the same rows, batches, sizes, optimiser and threads. `consensus` reads each text
twice, in place of a translation. The ordinary peer pads to the data set's longest text, and for
`tuned` it trains all layers. The best one pads to each batch's, and freezes what `tuned` does.
"""

from copy import deepcopy
from functools import partial

import numpy as np
import torch
import transformers
from torch import nn

from augbench.classifiers import CLASSIFIERS, halves, sequences
from augbench.classifiers.base import FitRequest
from augbench.classifiers.embeddings import started
from augbench.classifiers.vocabulary import numbered, vocabulary_of
from augbench.corpus.pool import RowPool
from augbench.engines.hardware import choose_device
from augbench.engines.settings import DEFAULT_ENCODER, STRONGER_ENCODER
from augbench.storage.downloads.models import find_model
from benchmarks.timing import Stage, halved_if_faster, in_turns, labelled

TEST_ROWS = 100
#: Data set, training rows, epochs.
CASES = {
    "tuned": [("trec", 240, 3), ("dbpedia_14", 40, 3)],
    "bilstm": [("trec", 2000, 2)],
    "textcnn": [("trec", 2000, 3), ("dbpedia_14", 500, 3)],
    "consensus": [("trec", 1000, 2)],
}


class Plain(nn.Module):
    def padded(self, texts, length):
        rows = [text + [0] * (length - len(text)) for text in texts]
        return torch.tensor(rows, device=self.output.weight.device)

    def loss(self, inputs, labels):
        return nn.functional.cross_entropy(self(inputs), labels)

    def step(self, inputs, labels):
        self.optimizer.zero_grad()
        self.loss(inputs, labels).backward()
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

    def features(self, inputs):
        vectors = [channel(nn.functional.pad(inputs, (4, 4))).mT for channel in self.channels]
        responses = (
            sum((nn.functional.conv1d(own, c.weight) for own in vectors[1:]), c(vectors[0]))
            for c in self.convolutions
        )
        return torch.cat([r.max(2)[0] for r in responses], 1).relu()

    def forward(self, inputs):
        return self.output(self.dropout(self.features(inputs)))

    def step(self, inputs, labels):
        super().step(inputs, labels)
        self.output.weight.data.renorm_(2, 0, 3)


class PlainFused(Plain):
    """The second stage of Wang et al. (2020), on two trained branches."""

    def __init__(self, branches):
        super().__init__()
        self.branches, self.output = nn.ModuleList(branches), deepcopy(branches[0].output)
        self.hidden = nn.Sequential(nn.Linear(600, 300), nn.ReLU(), nn.Dropout(0.5))
        self.output.reset_parameters()
        self.optimizer = torch.optim.Adadelta(self.parameters(), rho=0.95)

    def each(self, inputs):
        pairs = list(zip(self.branches, inputs.unbind(2), strict=True))
        features = [branch.features(own) for branch, own in pairs]
        logits = [b.output(b.dropout(f)) for b, f in zip(self.branches, features, strict=True)]
        return [*logits, self.output(self.hidden(torch.cat(features, 1)))]

    def forward(self, inputs):
        return sum(logits.softmax(1) for logits in self.each(inputs))

    def loss(self, inputs, labels):
        logits = self.each(inputs)
        *own, fused = (one.softmax(1) for one in logits)
        agreement = sum(nn.functional.binary_cross_entropy(one, fused.detach()) for one in own)
        return agreement + sum(nn.functional.cross_entropy(one, labels) for one in logits)


class PlainEncoder(Plain):
    """transformers' own classification head, with each batch cut to its longest text."""

    def __init__(self, folder, classes):
        super().__init__()
        kind = transformers.AutoModelForSequenceClassification
        self.model = kind.from_pretrained(
            folder, num_labels=int(classes), use_kernels=False
        ).train()
        self.output = self.model.classifier
        self.optimizer = torch.optim.AdamW(self.parameters(), 1e-4, fused=True)

    def freeze_half(self):
        body = self.model.base_model
        for part in (body.embeddings, body.encoder.layer[: len(body.encoder.layer) // 2]):
            part.requires_grad_(False).eval()
        self.forward = halved_if_faster()(self.forward)
        return self

    def forward(self, inputs):
        inputs = trimmed(inputs)
        return self.model(inputs, attention_mask=inputs > 0).logits.float()


def trimmed(inputs):
    """Without the padding that all rows have."""
    used = (inputs > 0).transpose(0, 1).flatten(1).any(1)
    return inputs[:, : int(used.nonzero().max()) + 1 if used.any() else 1]


def order(model, train, seed):
    lesson = sequences.Lesson(np.zeros(train, bool), np.zeros(train, int))
    budget, rng = sequences.Budget(model.batch, model.epochs), np.random.default_rng(seed)
    return sequences.batches("vanilla", lesson, budget, sequences.Curriculum(), rng)


def ours(model, texts, labels, train, seed):
    # A study's later folds would find the frozen layers' work done. This is the first one.
    halves._kept.cache_clear()
    rows, targets = np.arange(len(texts)), np.eye(labels.max() + 1, dtype=np.float32)[labels]
    features = np.column_stack([texts, texts]) if model.reads == "pairs" else texts
    pool = RowPool(features, targets, rows[:, None], rows * 0, rows < 0)
    fit = FitRequest(rows[:train], rows[:0], rows[train:], seed, partial(order, model, train, seed))
    [result] = model.fit(pool, [fit], "auto")
    return result.probabilities.argmax(axis=1)


def plain(model, texts, labels, train, seed, best=False):
    torch.manual_seed(seed)
    device, classes = choose_device("auto"), labels.max() + 1
    truth = torch.tensor(labels, device=device)
    if model.name == "tuned":
        folder = find_model(model.encoder.model if model.encoder else DEFAULT_ENCODER).folder
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        ids = tokenizer(texts.tolist(), truncation=True, max_length=256)["input_ids"]
        build = partial(PlainEncoder, folder, classes)
    else:
        words = model.tokenised(texts)
        vocabulary = vocabulary_of(words[:train])
        ids, build = numbered(words, vocabulary), partial(PlainBiLstm, len(vocabulary) + 1, classes)
        if model.name != "bilstm":
            build = partial(PlainTextCnn, started(vocabulary, {}, model.width, seed), classes)

    def trained(network, inputs):
        for batch in order(model, train, seed):
            rows = batch[batch != sequences.PADDING].tolist()
            network.step(cut(inputs[rows]), truth[rows])
        return network

    network, cut = build().to(device), trimmed if best else torch.asarray
    network = network.freeze_half() if best and model.name == "tuned" else network
    inputs = network.padded(ids, max(map(len, ids)))
    if model.name == "consensus":
        branches = [trained(branch, inputs) for branch in (network, build().to(device))]
        network, inputs = PlainFused(branches).to(device), torch.stack([inputs, inputs], 2)
    trained(network, inputs).eval()
    with torch.inference_mode():
        found = [network(cut(part)).argmax(1) for part in inputs[train:].split(model.batch)]
    return torch.cat(found).cpu().numpy()


def compare(model, texts, labels, rounds, sides=(ours, plain)):
    """Each side's shortest time, and its accuracy."""
    train = len(texts) - TEST_ROWS
    for side in sides:
        side(model.model_copy(update={"epochs": 1}), texts[:9], labels[:9], 8, 0)
    works = (partial(side, model, texts, labels, train, 0) for side in sides)
    found, seconds = zip(*in_turns(*works, rounds=rounds), strict=True)
    return seconds, [100 * (own == labels[train:]).mean() for own in found]


def stages():
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    own = {"consensus": {"view": "en"}, "tuned": {"encoder": STRONGER_ENCODER}}
    for name, cases in CASES.items():
        peers = ["torch", "torch, padded by batch"]
        peers = ["transformers", "transformers, half frozen"] if name == "tuned" else peers
        for dataset, train, epochs in cases:
            model = CLASSIFIERS[name](epochs=epochs, **own.get(name, {}))
            rows, sides = labelled(dataset, train + TEST_ROWS), (ours, partial(plain, best=True))
            [usual], [accuracy] = compare(model, *rows, 1, [plain])
            (spent, best), scores = compare(model, *rows, 2, sides)
            check = "Accuracy {:.0f}; best peer's {:.0f}, ordinary one's {:.0f}"
            check, theirs = check.format(*scores, accuracy), (usual, best)
            given = f"{train:,} of {dataset}, {epochs} epochs"
            yield Stage(f"`{name}`", given, spent, dict(zip(peers, theirs, strict=True)), check)
