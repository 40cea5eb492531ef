"""Data and tiny models that the tests make for themselves."""

import csv
import json
import random
import shutil
import string
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import yaml

from augbench.storage.downloads.gensim_environment import gensim_python

FORMATS = Path(__file__).parent / "formats"
TOPICS = {
    "shipping": "parcel courier delivery package address box late lost",
    "billing": "invoice refund charge payment price card money fee",
    "access": "password login account screen code phone locked reset",
}
FILLER = "the my is a with please help today again and about new big problem quick"
WORDS = sorted({word for words in (*TOPICS.values(), FILLER) for word in words.split()})


def tickets(count=90, seed=0):
    """Rows of `text, label` whose words give the label away most of the time."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        label = list(TOPICS)[number % 3]
        words = rng.sample(TOPICS[label].split(), 2) + rng.sample(FILLER.split(), 4)
        words.append(rng.choice(WORDS))
        rng.shuffle(words)
        rows.append((" ".join(words).capitalize() + rng.choice(".?!"), label))
    return pd.DataFrame(rows, columns=["text", "label"])


def multi_label_tickets(count, seed=0):
    """Rows with two words of each of their topics, of which they may have any number."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        labels = sorted(topic for topic in TOPICS if rng.random() < 0.4)
        words = [word for label in labels for word in rng.sample(TOPICS[label].split(), 2)]
        words += rng.sample(FILLER.split(), 4)
        rows.append((" ".join(rng.sample(words, len(words))), labels))
    return pd.DataFrame(rows, columns=["text", "label"])


def write_csv(path, rows, **options):
    with path.open("w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        csv.writer(file, **options).writerows(rows)
    return path


def write_study(folder, name="study.yaml", **settings):
    (folder / name).write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    return folder / name


def augbench(*arguments, cwd=None, fails=False, traceback=False):
    """Runs the command in a new process, and returns all that it printed."""
    command = [sys.executable, "-m", "augbench", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    printed = done.stdout + done.stderr
    assert (done.returncode != 0) == fails, printed
    assert traceback or "Traceback" not in printed, printed
    return printed


class ChatServer(ThreadingHTTPServer):
    """On loopback. Follows its `script` of status, headers and body; then it repeats the prompt's
    first text, with two words that depend on the seed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.url, self.asked, self.script = f"http://127.0.0.1:{self.server_port}/v1", [], []


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(asked | {"path": self.path, "key": self.headers["Authorization"]})
        text = asked["messages"][0]["content"].split("\n\n")[1].removeprefix("Text: ")
        usual = completion(" ".join([text, *random.Random(asked.get("seed")).sample(WORDS, 2)]))
        status, headers, body = (self.server.script and self.server.script.pop(0)) or usual
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def completion(text, reason="stop"):
    return 200, {}, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


def receipts(results):
    """Each finished job's time stamp and receipt, by its name."""
    return {
        file.relative_to(results / "receipts").with_suffix("").as_posix(): (
            file.stat().st_mtime_ns,
            json.loads(file.read_bytes()),
        )
        for file in (results / "receipts").rglob("*.json")
    }


def wordpiece_tokenizer():
    from transformers import BertTokenizer

    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.punctuation, "•", "not"]
    tokens = dict.fromkeys([*tokens, *characters, *(f"##{c}" for c in characters)])
    return BertTokenizer(
        {token: number for number, token in enumerate(tokens)}, model_max_length=64
    )


def save_tiny(folder, model_class, config_class, tokenizer, **settings):
    """A randomly initialised model of any architecture, saved as transformers does."""
    import torch
    import transformers

    config = getattr(transformers, config_class)(vocab_size=len(tokenizer), **settings)
    torch.manual_seed(0)
    getattr(transformers, model_class)(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


TINY_BERT = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "max_position_embeddings": 64,
}


def with_modules(model, folder, pooling):
    """A copy of a tiny BERT with sentence-transformers' modules. Its Dense one has width 8."""
    import numpy as np
    from safetensors.numpy import save_file

    shutil.copytree(model, folder)
    dense = {"activation_function": "torch.nn.Tanh"}
    modules = {"Pooling": pooling, "Dense": dense, "Normalize": {}}
    listed = [{"type": f"sentence_transformers.models.{m}", "path": f"1_{m}"} for m in modules]
    (folder / "modules.json").write_text(json.dumps(listed))
    for name, settings in modules.items():
        (folder / f"1_{name}").mkdir()
        (folder / f"1_{name}" / "config.json").write_text(json.dumps(settings))
    weight = np.random.default_rng(0).normal(size=(8, 32)).astype(np.float32)
    save_file({"linear.weight": weight}, folder / "1_Dense" / "model.safetensors")
    return folder


def byte_tokenizer(kind):
    """Byte-level BPE, as GPT-2 and RoBERTa have, with a token for each of `WORDS`."""
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    special = (
        ["<s>", "<pad>", "</s>", "<unk>", "<mask>"] if "Roberta" in kind else ["<|endoftext|>"]
    )
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        [f" {word}" for word in WORDS] * 2, 600, show_progress=False, special_tokens=special
    )
    model = json.loads(trained.to_str())["model"]
    return getattr(transformers, kind)(model["vocab"], [tuple(merge) for merge in model["merges"]])


def save_marian(folder):
    """Laid out as OPUS-MT's models are: two SentencePiece files, and padding as the last token."""
    import sentencepiece
    from transformers import MarianTokenizer

    for side in ("source", "target"):
        with (folder / f"{side}.spm").open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(tickets(200)["text"]),
                model_writer=file,
                vocab_size=90,
                minloglevel=2,
            )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "source.spm"))
    tokens = ["</s>", "<unk>", *map(pieces.id_to_piece, range(3, 90)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    tokenizer = MarianTokenizer(
        *(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    )
    sizes = {
        f"{side}_{key}": n
        for side in ("encoder", "decoder")
        for key, n in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
    }
    ids = {
        "eos_token_id": 0,
        "pad_token_id": len(tokens) - 1,
        "decoder_start_token_id": len(tokens) - 1,
    }
    settings = {
        "d_model": 32,
        "max_position_embeddings": 64,
        "init_std": 0.2,
        "activation_function": "swish",
    }
    return save_tiny(folder, "MarianMTModel", "MarianConfig", tokenizer, **sizes, **ids, **settings)


def save_vectors(path, words=(*WORDS, "Parcel", "big_box", "v2"), **options):
    with_gensim(
        f"vectors = KeyedVectors(16); words = {list(words)!r}\n"
        "vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 16)))\n"
        f"vectors.save_word2vec_format({str(path)!r}, **{options!r})"
    )
    return path


def gensims_neighbours(path, words, count, **options):
    printed = with_gensim(
        f"vectors = KeyedVectors.load_word2vec_format({str(path)!r}, **{options!r})\n"
        f"print(json.dumps([vectors.most_similar(word, topn={count}) for word in {words!r}]))"
    )
    found = zip(words, json.loads(printed), strict=True)
    return {word: [other for other, _ in near] for word, near in found}


def with_gensim(script):
    """What the script prints in gensim's own environment."""
    script = f"import json, numpy as np\nfrom gensim.models import KeyedVectors\n{script}"
    return subprocess.check_output([gensim_python(), "-I", "-"], input=script, text=True)
