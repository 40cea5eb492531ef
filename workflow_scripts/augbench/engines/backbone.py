"""A vector per token from an encoder model: CTranslate2 in int8 on a CPU, else torch."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from augbench.engines.base import PROBES, Engine
from augbench.engines.batching import run_batches, token_batches
from augbench.engines.pooling import unit_length
from augbench.engines.ready import INT8_TOKENS

CPU_TOKENS = 2048


def on_host(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()


class Backbone(Engine):
    auto_class = "AutoModel"
    int8_types = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
    #: One minus the mean cosine. The probes are harder than real texts: BERT in int8 is at
    #: 0.010 on them and 0.006 on real ones, and a ruined model at 0.2.
    tolerance = 0.02

    def reduced(
        self, ids: Sequence[list[int]], reduce: Callable[[Any, list[int]], Any]
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Yields batches of positions in `ids`, with `reduce` of their vectors and positions."""
        int8 = self.precision == "int8"
        # Unpadded, an int8 vector is the same to the bit whatever shares its batch.
        budget = self.token_budget(INT8_TOKENS if int8 else CPU_TOKENS)
        batches = token_batches([len(row) for row in ids], budget, padded=not int8)
        if int8:
            # Loaded before the workers start, or each would load its own.
            _ = self._int8

        def run(rows: list[int]) -> np.ndarray:
            # Reduced where they are: copying every token's vector from a GPU would take longest.
            return on_host(reduce(self.hidden([ids[row] for row in rows]), rows))

        return run_batches(run, batches, self.workers)

    def hidden(self, ids: list[list[int]]) -> Any:
        """Texts x tokens x width: numpy's array in int8, else torch's on the device."""
        if self.precision == "int8":
            return np.asarray(self._int8.forward_batch(ids).last_hidden_state)
        import torch

        tokens, mask = self.model.padded(ids, self.device)
        model = self.torch_model.base_model
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        with torch.no_grad():
            return model(tokens, attention_mask=mask).last_hidden_state.float()

    @cached_property
    def _int8(self) -> Any:
        return self.int8_model("Encoder")

    def probe(self) -> np.ndarray:
        ids = [self.model.tokenizer.encode(text).ids[: self.model.max_tokens] for text in PROBES]
        return unit_length(np.stack([on_host(self.hidden([row]))[0].mean(0) for row in ids]))

    def deviation(self, fast: np.ndarray, exact: np.ndarray) -> float:
        return 1 - float((fast * exact).sum(axis=1).mean())
