"""What all engines share: a model, a device, and a precision that has been checked."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from augbench.common.errors import UserError
from augbench.engines.cpus import cores
from augbench.engines.hardware import Device, choose_device, fast_precision, gpu_holds
from augbench.engines.pretrained import Pretrained
from augbench.engines.ready import started
from augbench.engines.settings import Precision

PROBES = (
    "Where is my parcel?",
    "ok",
    "The second act drags, but the ending is worth the wait.",
    "Shares fell 3.2% on Tuesday after the company cut its forecast for the full year.",
    "can't log in since the update!! pls help",
    "I was charged twice for one order. I have written three times and nobody has answered.",
)
# A batch of this many tokens keeps a large GPU busy.
GPU_TOKENS = 65_536


class Engine:
    auto_class: ClassVar[str]
    #: The model types that CTranslate2 runs in int8.
    int8_types: ClassVar[tuple[str, ...]] = ()
    #: The most that `deviation` may be for a fast precision to be used.
    tolerance: ClassVar[float]

    def __init__(self, name: str, precision: Precision = "auto", device: Device = "auto") -> None:
        self.model = Pretrained(name)
        self.device = choose_device(device)
        self.precision = self._checked_precision() if precision == "auto" else precision

    def probe(self) -> Any:
        """The model's output for `PROBES`."""
        raise NotImplementedError

    def deviation(self, fast: Any, exact: Any) -> float:
        raise NotImplementedError

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.model.fingerprint, "precision": self.precision}

    @property
    def workers(self) -> int:
        """In int8, a worker per core beats one worker with threads, as batches are small."""
        return cores() if self.precision == "int8" else 1

    def token_budget(self, on_cpu: int) -> int:
        """The most tokens in a batch. On a GPU, as many as its free memory holds."""
        if self.device == "cpu" or self.precision == "int8":
            return on_cpu
        config = self.torch_model.config.get_text_config()
        # Roughly: every layer's keys and values, one layer's workings, and a share of the logits.
        numbers = config.hidden_size * (2 * config.num_hidden_layers + 32) + config.vocab_size // 8
        return gpu_holds(GPU_TOKENS, 4 * numbers)

    @cached_property
    def torch_model(self) -> Any:
        precision = "float32" if self.precision == "int8" else self.precision
        return self.model.load_torch(self.auto_class, self.device, precision)

    def int8_model(self, kind: str) -> Any:
        return started(kind, str(self.model.ctranslate2("int8")), self.workers)

    def _checked_precision(self) -> Any:
        """Low precision ruins some models, so each is compared once with float32."""
        fast = fast_precision(self.device, self.model.config.get("model_type") in self.int8_types)
        if fast == "float32":
            return fast

        def compare(draft: Path) -> None:
            def probed(precision: Any) -> Any:
                return type(self)(self.model.name, precision, self.device).probe()

            exact = probed("float32")
            try:
                deviation = self.deviation(probed(fast), exact)
            except UserError:
                deviation = float("inf")  # The converter does not know this variant.
            draft.write_text(json.dumps({"deviation": deviation}), encoding="utf-8")

        check = self.model.derived(f"{type(self).__name__}-{fast}.json", compare)
        return fast if json.loads(check.read_bytes())["deviation"] <= self.tolerance else "float32"
