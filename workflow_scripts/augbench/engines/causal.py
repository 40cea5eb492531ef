"""Continues texts with a causal language model.

transformers' `generate` draws all rows from one random stream, sorts the vocabulary for every
token, and copies its cache at every step. This loop avoids the three, and the prompts that are
cut from one text share a single pass over it. Models that it does not suit go through `generate`.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from augbench.engines.base import PROBES, Engine
from augbench.engines.batching import run_batches, token_batches
from augbench.engines.pretrained import Pretrained
from augbench.engines.prompts import Prompt

# Prompt and new tokens in a batch, which then takes up to 15 s with GPT-2.
CPU_TOKENS = 7200
#: The model types whose every layer attends to plain keys and values, and whose logits are their
#: output layer's. Others keep recurrent states, or scale or cap their logits.
PLAIN_TYPES = ("gpt2", "gpt_neox", "llama", "mistral", "olmo2", "phi", "qwen2", "qwen3", "smollm3")


class CausalLM(Engine):
    auto_class = "AutoModelForCausalLM"
    #: In nats a token.
    tolerance = 0.05

    @property
    def is_plain(self) -> bool:
        config = self.model.config
        slides = config.get("sliding_window") and config.get("use_sliding_window", True)
        return config.get("model_type") in PLAIN_TYPES and not slides

    @property
    def identity(self) -> dict[str, Any]:
        """Until release 0.3, all models took the own loop, which gave some the wrong tokens."""
        return super().identity | ({} if self.is_plain else {"loop": "generate"})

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
        batches = token_batches(sizes, self.token_budget(CPU_TOKENS))

        def run(rows: list[int]) -> list[list[int]]:
            proceed = self._continue if self.is_plain else self._generate
            return proceed([prompts[row] for row in rows], top_p, temperature)

        # Longest continuations first, so that finished rows drop off the end of the batch.
        rows = ([row for family in batch for row in families[family]] for batch in batches)
        return run_batches(run, (sorted(own, key=lambda row: -prompts[row].new) for own in rows))

    def _generate(self, prompts: list[Prompt], top_p: float, temperature: float) -> list[list[int]]:
        from augbench.engines.sampling import generated

        # All rows go on until the last one ends, which must not take any past the model's limit.
        longest = max(p.length for p in prompts) + max(p.new for p in prompts)
        if longest > self.model.max_tokens and (middle := len(prompts) // 2):
            halves = (prompts[:middle], prompts[middle:])
            return [new for half in halves for new in self._generate(half, top_p, temperature)]
        return generated(self.torch_model, prompts, self._ends, top_p, temperature)

    def _continue(self, prompts: list[Prompt], top_p: float, temperature: float) -> list[list[int]]:
        import torch

        from augbench.engines.decoding import Decoding
        from augbench.engines.sampling import sample

        streams = [np.random.default_rng(prompt.seed) for prompt in prompts]
        made: list[list[int]] = [[] for _ in prompts]
        ended = [False] * len(prompts)
        with torch.inference_mode():
            decoding = Decoding(self.torch_model.base_model, self.model, prompts)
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
        output = self.torch_model.get_output_embeddings()
        # Copied, as its weights are usually the input embeddings too.
        return output if self.precision == "float32" else deepcopy(output).float()

    @cached_property
    def _ends(self) -> set[int]:
        # An instruction model's end of turn may be named only in the second.
        config, generation = self.model.config, self.model.files.json("generation_config.json")
        configs = (config, generation, config.get("text_config", {}))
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

        found, network = [], self.torch_model.base_model if self.is_plain else self.torch_model
        for text in PROBES:
            ids = self.model.tokenizer.encode(text).ids[: self.model.max_tokens]
            with torch.inference_mode():
                tokens = torch.tensor([ids], device=self.device)
                output = network(tokens)[0][0]
                logits = self._logits(output) if self.is_plain else output.float()
                found += logits.log_softmax(1)[range(len(ids) - 1), ids[1:]].tolist()
        return np.array(found)

    def deviation(self, fast: np.ndarray, exact: np.ndarray) -> float:
        return float(np.abs(fast - exact).mean())


def _fused(model: Pretrained) -> dict[str, str]:
    """GPT-2's activation is written as eight operations; torch has the same formula as one."""
    slow = model.config.get("activation_function") == "gelu_new"
    return {"activation_function": "gelu_pytorch_tanh"} if slow else {}
