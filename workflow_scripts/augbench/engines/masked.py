"""A masked language model's best whole words for one gap in each text."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from augbench.common.errors import UserError
from augbench.engines.backbone import Backbone
from augbench.engines.batching import in_order

# The layers from token vectors to the vocabulary, in each family of models.
HEADS = (
    ("cls",),
    ("lm_head",),
    ("predictions",),
    ("head", "decoder"),
    ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"),
)
GAPS_AT_ONCE = 256


class Gap(NamedTuple):
    before: str
    after: str


class MaskedLM(Backbone):
    auto_class = "AutoModelForMaskedLM"

    def allowing(self, acceptable: Callable[[str], bool]) -> np.ndarray:
        """A mask of the tokens that are acceptable whole words: none is special or a word's end."""
        return np.array([bool(word) and acceptable(word) for word in self.words])

    def fill(
        self, gaps: Sequence[Gap], allowed: np.ndarray, top_k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Gaps x `top_k` positions in `words` and their probabilities, the likeliest first."""
        import torch

        ids, places = zip(*map(self._masked, gaps), strict=True)

        def at_masks(hidden: Any, rows: list[int]) -> Any:
            return hidden[np.arange(len(rows)), [places[row] for row in rows]]

        hidden = torch.as_tensor(in_order(self.reduced(ids, at_masks)))
        weights, best = torch.as_tensor(allowed, device=self.device), []
        # The output layer costs as much as several others, so it runs only at the masks.
        with torch.inference_mode():
            for part in hidden.to(self.device, self.torch_model.dtype).split(GAPS_AT_ONCE):
                probabilities = self._head(part).float().softmax(1)[:, : len(allowed)]
                best.append(probabilities.mul_(weights).topk(min(top_k, len(allowed))))
        tokens = torch.cat([part.indices for part in best]).cpu().numpy()
        return tokens, torch.cat([part.values for part in best]).cpu().numpy()

    @cached_property
    def words(self) -> list[str]:
        """Each token as a word, or an empty string if it cannot start one."""
        tokenizer = self.model.tokenizer
        anchor = tokenizer.encode("a", add_special_tokens=False).ids
        start, count = len(tokenizer.decode(anchor)), tokenizer.get_vocab_size()
        decoded = [
            text[start:] for text in tokenizer.decode_batch([[*anchor, i] for i in range(count)])
        ]
        # Decoders close up the space before a punctuation mark.
        words = [
            text.strip() if text[:1] == " " or text in tuple(".,!?") else "" for text in decoded
        ]
        return ["" if word.startswith("[unused") else word for word in words]

    def _masked(self, gap: Gap) -> tuple[list[int], int]:
        """The token ids, cropped around the mask if too many, and the mask's place."""
        encoding = self.model.tokenizer.encode(gap.before + self._mask + gap.after)
        # By character, as the text itself may spell a mask.
        ids, place = encoding.ids, encoding.char_to_token(len(gap.before) + 1)
        room = self.model.max_tokens - 2
        if len(ids) - 2 <= room:
            return ids, place
        start = min(max(place - room // 2, 1), len(ids) - 1 - room)
        return [ids[0], *ids[start : start + room], ids[-1]], place - start + 1

    @cached_property
    def _mask(self) -> str:
        if not (mask := self.model.load_tokenizer().mask_token):
            raise UserError(f"{self.model.name} has no mask token. Choose a masked language model.")
        return str(mask)

    @cached_property
    def _head(self) -> Any:
        import torch

        for names in HEADS:
            if all(hasattr(self.torch_model, name) for name in names):
                return torch.nn.Sequential(*(getattr(self.torch_model, name) for name in names))
        raise UserError(f"augbench does not know the output layer of {self.model.name}.")
