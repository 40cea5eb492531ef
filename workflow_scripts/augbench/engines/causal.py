"""Continues texts with a causal language model.

transformers' `generate` draws all rows from one random stream, sorts the vocabulary for every
token, and copies its cache at every step. This loop avoids the three, and the prompts that are
cut from one text share a single pass over it.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from augbench.engines.base import PROBES, Engine
from augbench.engines.batching import run_batches, token_batches
from augbench.engines.pretrained import Pretrained

# Prompt and new tokens in a batch. On a CPU, a batch then takes up to 15 s with GPT-2.
TOKEN_BUDGET = {"cpu": 7200, "cuda": 65_536}


class Prompt(NamedTuple):
    #: A whole text's tokens, of which the prompt is the first `length`.
    tokens: tuple[int, ...]
    length: int
    #: The most tokens to add. With `length`, it must fit the model.
    new: int
    seed: int


class CausalLM(Engine):
    auto_class = "AutoModelForCausalLM"
    #: In nats a token.
    tolerance = 0.05

    def continuations(
        self, prompts: Sequence[Prompt], top_p: float, temperature: float
    ) -> Iterator[tuple[list[int], list[list[int]]]]:
        """Yields positions in `prompts` with their new tokens. Temperature 0 is greedy."""
        families = [
            list(own) for _, own in groupby(range(len(prompts)), lambda i: prompts[i].tokens)
        ]
        sizes = [
            len(own) * (max(prompts[i].length for i in own) + max(prompts[i].new for i in own))
            for own in families
        ]
        batches = token_batches(sizes, TOKEN_BUDGET[self.device])

        def run(rows: list[int]) -> list[list[int]]:
            return self._continue([prompts[row] for row in rows], top_p, temperature)

        # Longest continuations first, so that finished rows drop off the end of the batch.
        rows = ([row for family in batch for row in families[family]] for batch in batches)
        return run_batches(run, (sorted(own, key=lambda row: -prompts[row].new) for own in rows))

    def _continue(self, prompts: list[Prompt], top_p: float, temperature: float) -> list[list[int]]:
        import torch

        from augbench.engines.decoding import Decoding, sample

        streams = [np.random.default_rng(prompt.seed) for prompt in prompts]
        made: list[list[int]] = [[] for _ in prompts]
        ended = [False] * len(prompts)
        with torch.inference_mode():
            decoding = Decoding(self._network, self.model, prompts)
            for step in range(1, prompts[0].new + 1):
                tokens = sample(self._logits(decoding.hidden), streams, top_p, temperature)
                for row, token in enumerate(tokens.tolist()):
                    ended[row] = ended[row] or token in self._ends
                    if not ended[row]:
                        made[row].append(token)
                        ended[row] = step == prompts[row].new
                if all(ended):
                    break
                decoding.advance(tokens[: len(ended) - ended[::-1].index(False)])
        return made

    def _logits(self, hidden: Any) -> Any:
        return self._output(hidden.float())

    @cached_property
    def _output(self) -> Any:
        """In float32: GPT-2's logits are near -100, where bfloat16 counts in halves."""
        from augbench.engines.packing import packed

        # Copied, as its weights are usually the input embeddings too.
        return packed(deepcopy(self.torch_model.get_output_embeddings()).float())

    @cached_property
    def _network(self) -> Any:
        from augbench.engines.packing import packed

        return packed(self.torch_model.base_model)

    @cached_property
    def _ends(self) -> set[int]:
        # An instruction model's end of turn may be named only in the second.
        configs = (self.model.config, self.model.files.json("generation_config.json"))
        ends = (own["eos_token_id"] for own in configs if own.get("eos_token_id") is not None)
        return {int(token) for own in ends for token in np.ravel(own)}

    @cached_property
    def torch_model(self) -> Any:
        return self.model.load_torch(
            self.auto_class, self.device, self.precision, **_fused(self.model)
        )

    def probe(self) -> np.ndarray:
        """Each token's log-probability."""
        import torch

        found = []
        for text in PROBES:
            ids = self.model.tokenizer.encode(text).ids[: self.model.max_tokens]
            with torch.inference_mode():
                hidden = self._network(torch.tensor([ids], device=self.device))[0][0]
                found += self._logits(hidden).log_softmax(1)[range(len(ids) - 1), ids[1:]].tolist()
        return np.array(found)

    def deviation(self, fast: np.ndarray, exact: np.ndarray) -> float:
        return float(np.abs(fast - exact).mean())


def _fused(model: Pretrained) -> dict[str, str]:
    """GPT-2's activation is written as eight operations; torch has the same formula as one."""
    slow = model.config.get("activation_function") == "gelu_new"
    return {"activation_function": "gelu_pytorch_tanh"} if slow else {}
