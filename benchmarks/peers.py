"""Trains a peer on train.csv, and writes its answers for fresh.csv. accuracy.py runs it."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

PREFIX = "query: "


def autointent(texts, labels, fresh, encoder):
    """Its preset for small machines, refitted on all rows."""
    from autointent import Dataset, Pipeline
    from autointent.configs import SentenceTransformerEmbeddingConfig

    rows = [{"utterance": t, "label": label} for t, label in zip(texts, labels, strict=True)]
    pipeline = Pipeline.from_preset("classic-light")
    how = {"model_name": encoder, "default_prompt": PREFIX, "device": "cpu"}
    pipeline.set_config(SentenceTransformerEmbeddingConfig(**how))
    pipeline.fit(Dataset.from_dict({"train": rows}), refit_after=True)
    return pipeline.predict(fresh)


def setfit(texts, labels, fresh, encoder):
    """20 iterations, and a head with C = 100, as its default one underfits."""
    import torch
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(encoder, head_params={"C": 100, "max_iter": 1000})
    quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
    settings = TrainingArguments(num_iterations=20, seed=0, **quiet)
    rows = Dataset.from_dict({"text": [PREFIX + text for text in texts], "label": labels})
    trainer = Trainer(model=model, args=settings, train_dataset=rows)
    flags = Path("/proc/cpuinfo").read_text().split() if sys.platform == "linux" else []
    # SetFit has no setting for bfloat16, which is over twice as fast where the CPU has it.
    halved = torch.autocast("cpu", torch.bfloat16, bool({"avx512_bf16", "amx_bf16"} & set(flags)))
    plain, body = model.model_body.forward, model.model_body
    body.forward = halved(plain)
    trainer.train()
    body.forward = plain
    return model.predict([PREFIX + text for text in fresh], as_numpy=True)


if __name__ == "__main__":
    train, fresh = (pd.read_csv(f"{n}.csv", dtype=str, na_filter=False) for n in ("train", "fresh"))
    classes, labels = np.unique(train["label"], return_inverse=True)
    given = (train["text"].tolist(), labels.tolist(), fresh["text"].tolist(), sys.argv[2])
    found = globals()[sys.argv[1]](*given)
    # Where it declines to answer, it gets the commonest class.
    found = [np.bincount(labels).argmax() if own is None else own for own in found]
    pd.DataFrame({"prediction": classes[found]}).to_csv(Path("out.csv"), index=False)
